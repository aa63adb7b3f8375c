"""Completes a session."""

from msgspec.structs import replace

from heelwork.engine import outbox
from heelwork.engine.session import Ending
from heelwork.engine.turn import Turn


def end(turn: Turn, ending: Ending) -> None:
    state, facts = turn.walk.state, turn.session.facts
    answers, in_force = facts.by_path(facts.answers), state.in_force()
    values = {path: value for path, value in in_force.items() if answers.get(path) is not value}
    values |= {path: None for path in answers if path in state.flow.fields and path not in in_force}
    turn.update(pause=None, ending=replace(ending, values=values), disputes={})
    turn.session = outbox.announce(turn.session, outbox.COMPLETED, turn.now, ending.step, ending.outcome)
