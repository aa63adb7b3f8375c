"""Where a session stands, and what the turn that left it there did.

Each part is worked out when it is read, so a turn pays only for what its door shows.
"""

from typing import Literal

from heelwork.engine import exits
from heelwork.engine.commands import Command
from heelwork.engine.output.result import TurnResult
from heelwork.engine.session import Refusal
from heelwork.engine.turn import Ran
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.model import DUPLICATE, Field, Selection, Step
from heelwork.flow.paths import nest, without, without_item
from heelwork.flow.step_kinds import Action, Confirm, Showing, Widget
from heelwork.payloads import Json, copied
from heelwork.presentation.causes import Cleared, explain
from heelwork.presentation.inputs import Input
from heelwork.values.fields import as_given
from heelwork.values.wording import Row

Kind = Literal["questions", "summary", "widget", "waiting", "complete", "stalled"]


class Standing:
    __slots__ = ("_session", "_walk", "flow", "result", "session_id", "wording")

    def __init__(self, result: TurnResult) -> None:
        self.result = result
        """The engine's own account. It is for the library: a door reads the rest."""
        self._walk = walk = result.walk
        self._session, self.session_id = walk.session, walk.session.id
        self.flow, self.wording = walk.flow, walk.state.wording

    # The pause, or the ending.

    @property
    def kind(self) -> Kind:
        if self._session.ending:
            return "complete"
        if self.result.failure:
            return "stalled"
        if self._walk.questions():
            return "questions"
        if isinstance(self._walk.step, Widget):
            return "summary" if isinstance(self._walk.step, Confirm) else "widget"
        return "waiting"

    @property
    def status(self) -> str:
        """As a reply has it."""
        return self.result.status

    @property
    def failure(self) -> CallError | None:
        return self.result.failure

    @property
    def pause_id(self) -> str:
        return self._session.pause_id

    @property
    def step(self) -> Step | None:
        """The step that it rests at. None if that has left the flow, or if a person's refusal has ended it."""
        if ending := self._session.ending:
            return None if ending.is_closed else self.flow.step.get(ending.step)
        return self._walk.step

    @property
    def outcome(self) -> str:
        return self._session.ending.outcome if self._session.ending else ""

    @property
    def role(self) -> str:
        """Whom it waits for: a person's role, or `service`."""
        return (self._walk.role or "service") if self.kind == "waiting" else ""

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        step = self._walk.step
        return 1 if self._session.ending or not step else round(step.index / len(self.flow.steps), 2)

    @property
    def text(self) -> str:
        """What the step says, above any rows."""
        kind, step, say = self.kind, self.step, self.wording.language.say
        if self._session.ending and self._session.ending.is_closed:
            return say("This was not approved.") if self._session.ending.step else say("This was cancelled.")
        if self.outcome == DUPLICATE and isinstance(step, Action):
            return say("This has already been done.")
        if step and step.text and kind not in ("questions", "stalled"):
            return self.wording.say(step.text)
        if kind == "waiting":
            return say("A person will look at this.") if self._walk.role else say("We are waiting for an answer.")
        return ""

    @property
    def notice(self) -> str:
        """What the edges said that led here."""
        rest = self._session.ending or self._session.pause
        return rest.notice if rest and not self.failure else ""

    @property
    def reason(self) -> str:
        """Why a field that has a value is asked again."""
        return self._session.pause.reason if self._session.pause else ""

    @property
    def shown(self) -> Selection:
        """What a widget or an ending shows to the session's caller."""
        step = self.step
        return (
            step.show if isinstance(step, Showing) and self.kind in ("summary", "widget", "complete") else Selection()
        )

    @property
    def rows(self) -> list[Row]:
        return self.wording.rows(self.shown)

    @property
    def inputs(self) -> list[Input]:
        """What the pause asks for: its questions, or its widget's answer."""
        walk = self._walk
        if self._session.ending or self.result.failure:
            return []
        fields = walk.questions() or (walk.step.sets if isinstance(walk.step, Widget) else ())
        return [Input(walk, field) for field in fields]

    @property
    def is_declined(self) -> bool:
        """Whether the widget has an answer that does not let the flow go on, such as a no to a summary."""
        return self._walk.used_up is not None and self._walk.used_up is self._walk.step

    @property
    def can_decline(self) -> bool:
        """Whether a no to the summary leads somewhere. Otherwise it only asks what to change."""
        return self.step is not None and self._walk.edge_from(self.step, "declined") is not None

    @property
    def exits(self) -> dict[str, str]:
        """The label of each exit that the session could take now, by its name."""
        language = self.wording.language
        return {
            name: language.of(exit.namespace.flow).say(exit.label) if exit else language.say("Cancel")
            for name, exit in exits.open_to(self._walk).items()
        }

    def settles(self, answer: Json) -> bool:
        """Whether this answer to the widget would let the flow go on."""
        return isinstance(self._walk.step, Widget) and self._walk.settles(self._walk.step, answer)

    @property
    def objections(self) -> dict[str, str]:
        """By path, why a value was not taken, where the user has yet to hear it or to answer again."""
        session, pause = self._session, self._session.pause
        found = {pause.field: pause.reason} if pause and pause.field else {}
        for key, dispute in session.disputes.items():
            if not dispute.is_told and (path := session.facts.path(key)):
                found[path] = dispute.message
        for refusal in self.result.refused:
            found[refusal.field] = refusal.message
        return found

    # The answers.

    def input(self, field: Field) -> Input:
        return Input(self._walk, field)

    @property
    def answers(self) -> list[Input]:
        """The conversation so far, as today's answers imply it."""
        asked = dict.fromkeys(field for step in self.flow.steps for field in step.asks if field.origin != "list")
        return [each for each in map(self.input, asked) if each.is_answered and each.path not in self.flow.another]

    @property
    def correctable(self) -> list[Input]:
        """Every field that a call could give a value now: answered, at its default, or still to be asked."""
        return [each for each in map(self.input, self.flow.fields.values()) if each.can_correct]

    @property
    def given(self) -> dict[str, Json]:
        """The answers as they are stored, in force or held, but for the private ones. None is a skipped question."""
        return {path: as_given(value) for path, value in without(self._walk.state.answers, self.flow.private).items()}

    @property
    def state(self) -> dict[str, Json]:
        """The values in force, nested, but for the private ones."""
        return dict(copied(nest(without(self.flow.everything.pick(self._walk.state.values), self.flow.private))))

    # The turn. A session that was only read has had none.

    @property
    def command(self) -> Command | None:
        return self.result.command

    @property
    def runs(self) -> tuple[Ran, ...]:
        return self.result.runs

    @property
    def refused(self) -> tuple[Refusal, ...]:
        """Each one's `code` is its cause."""
        return self.result.refused

    @property
    def cleared(self) -> list[Cleared]:
        return [explain(self.result, path) for path in self.result.cleared]

    @property
    def move(self) -> tuple[str, str]:
        """The names of the steps that it rested at before the turn, and after. A new session was at none."""
        before, after = self.result.before, self._walk
        return _resting_at(before), _resting_at(after)


def _resting_at(walk: Walk) -> str:
    if rest := walk.session.ending or walk.session.pause:
        return without_item(rest.step)
    return walk.step.name if walk.session.serial and walk.step else ""
