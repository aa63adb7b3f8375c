"""A state of a conversation, and everything that a user, a person or a back end could do next."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import chain, islice

from heelwork.authoring.branches import Branch, taken
from heelwork.authoring.dialogues import Dialogue, timestamp
from heelwork.authoring.explorer.combinations import Combinations, Picks
from heelwork.authoring.explorer.cones import Cones
from heelwork.authoring.explorer.domains import Domains
from heelwork.authoring.explorer.nearby import Nearby
from heelwork.authoring.explorer.pools import verdict
from heelwork.authoring.stubs import outcome_of
from heelwork.authoring.transcript import Exchange, Sending
from heelwork.authoring.variants import reached_checks
from heelwork.engine import exits, list_checks
from heelwork.engine import step as engine
from heelwork.engine.commands import Command, Decision, Event, Request
from heelwork.engine.effects import Done, Failed, Outcome, Refused
from heelwork.engine.journal import Due
from heelwork.engine.output.result import TurnResult
from heelwork.engine.step import Report
from heelwork.engine.turn import Turn
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import Values
from heelwork.flow.model import AGREED, DUPLICATE, Field, Rules
from heelwork.flow.paths import is_within, without
from heelwork.flow.step_kinds import Action, Http, Person, Receiving, Wait, Widget
from heelwork.payloads import Json, same
from heelwork.presentation.replies import reply_to
from heelwork.presentation.standing import Standing
from heelwork.service.arguments import read_call

_SESSION = "explored"


@dataclass(frozen=True)
class Position:
    """At a reply, or in the middle of a turn, with a step due."""

    moved: Due | TurnResult
    host: Picks
    past: tuple[Exchange, ...]
    sent: dict[str, Json]
    ran: tuple[Sending, ...] = ()
    taken: frozenset[Branch] = frozenset()
    """Since the conversation began."""
    jumps: frozenset[str] = frozenset()
    """The edges that have forgotten something in this turn, while it lasts. Taking one again fails the flow."""
    boundaries: bool = False
    """Whether these count as branches."""

    def after(self, moved: Due | TurnResult, **changes: Json) -> "Position":
        state = replace(self, moved=moved, **changes)
        known = len(self.turn.walks) if isinstance(self.moved, Due) and moved is not self.moved else 0
        went = self.taken.union(*(taken(each, boundaries=self.boundaries) for each in state.turn.walks[known:]))
        return replace(state, taken=went, jumps=frozenset(moved.turn.jumps if isinstance(moved, Due) else ()))

    @property
    def turn(self) -> Turn | TurnResult:
        return self.moved.turn if isinstance(self.moved, Due) else self.moved

    @property
    def walk(self) -> Walk:
        return self.turn.walk

    @property
    def is_over(self) -> bool:
        return isinstance(self.moved, TurnResult) and self.moved.status in ("complete", "error")

    @property
    def has_just_left(self) -> bool:
        return "exit" in self.sent and not self.ran

    @cached_property
    def exchanges(self) -> tuple[Exchange, ...]:
        if isinstance(self.moved, Due):
            return self.past
        # The user gets no reply to an event or a decision: a dialogue sees only where the session then stands.
        unseen = ("cleared", "rejected") if self.sent.keys() & {"event", "decide"} else ()
        return (*self.past, Exchange(self.sent, without(reply_to(Standing(self.moved)), unseen), self.ran))


class Moves:
    def __init__(self, flow: Flow, domains: Domains, cones: Cones, now: float, boundaries: bool) -> None:
        self.flow, self.domains, self.cones, self.now = flow, domains, cones, now
        self._boundaries = boundaries

    @classmethod
    def of(cls, flow: Flow, dialogues: Sequence[Dialogue], *, boundaries: bool = False) -> "Moves":
        """The dialogues lend their values as samples. `boundaries` is for generating dialogues: see `branches`."""
        now = timestamp("", flow)
        domains = Domains(flow, datetime.fromtimestamp(now, flow.zone).date(), dialogues)
        return cls(flow, domains, Cones(flow, domains), now, boundaries)

    def starts(self) -> Iterator[Position]:
        """With what is not asked for before it is read: the host's values, defaults, early answers and lists."""
        asked_on = set(self.flow.another.values())
        fields = [field for field in self.flow.order if field.origin == "host" or self._is_volunteered(field)]
        fields += [field for field in self.flow.lists if field.path not in asked_on and not field.has_rows]
        for picks in Combinations(self.cones, fields, {}, self._at_start):
            given = {path: value for path, value in picks.items() if value is not None}
            host = {field.path: given.pop(field.path) for field in self.flow.hosted if field.path in given}
            for field in self.flow.lists:
                given = self._items(field, given.pop(field.path, 0)) | given
            yield from filter(None, [self.start(given, host)])

    def start(self, given: Picks, host: Picks) -> Position | None:
        call = read_call({"action": "start", "stateUpdates": given})
        try:
            session = engine.new_session(self.flow, _SESSION, self.now, call, host=host)
            moved = engine.step(self.flow, session, Request(call), self.now)
        except CallError:
            return None
        return Position(moved, host, (), {"start": given}, boundaries=self._boundaries).after(moved)

    def after(self, state: Position) -> Iterator[Position]:
        """The first is the one that is most likely to lead on."""
        if isinstance(due := state.moved, Due):
            return (self.record(state, due, each) for each in self._outcomes(state.walk, due.effect.step))
        turns = () if state.is_over else chain(self._turns(state.walk, state.exchanges), self._exits(state.walk))
        return filter(None, (self.play(state, sent) for sent in turns))

    def corrections(self, state: Position, field: Field) -> list[Json]:
        """The other values to try for a field that has been answered."""
        picks = self._picks(state.walk, [field], state.exchanges)
        values = (each[field.path] for each in picks)
        return [
            value for value in values if value is not None and not same(value, state.walk.state.answers[field.path])
        ]

    def _exits(self, walked: Walk) -> Iterator[dict[str, Json]]:
        """For generated dialogues also beside an answer, which the exit's steps may get in no other way."""
        names = [name for name, exit in exits.open_to(walked).items() if exit and not walked.session.exit]
        turns: list[dict[str, Json]] = [{"continue": {}}]
        turns += islice(self._answers(walked, ()), 1) if names and self._boundaries else ()
        return (sent | {"exit": name} for sent in turns for name in names)

    def _decisions(self, walked: Walk, step: Person) -> Iterator[dict[str, Json]]:
        agreed = [outcome for outcome in AGREED if outcome in step.offers]
        outcomes = agreed if self.domains.is_decisive(step.sets[0].name) else agreed[:1]
        for picks in self._picks(walked, step.sets[1:]):
            record = {"record": picks[step.sets[1].path]} if picks else {}
            yield from ({"decide": outcome, **record} for outcome in outcomes)
        if "refused" in step.offers:
            yield {"decide": "refused"}

    def _turns(self, walked: Walk, past: Sequence[Exchange]) -> Iterator[dict[str, Json]]:
        match step := walked.step:
            case _ if broken := [field for field in walked.questions() if list_checks.broken(walked, field)]:
                yield from _mending(walked, broken[0])
            case _ if walked.questions():
                yield from self._answers(walked, past)
            case Widget():
                yield from ({"continue": picks} for picks in self._picks(walked, step.sets, past))
            case Person():
                yield from self._decisions(walked, step)
            case Wait():
                # The same data again would be taken for a late copy.
                own = {"eventId": len(past)} if any("event" in each.sent for each in past) else {}
                yield from ({"event": step.event, "with": own | answer} for answer in self._results(walked, step))
        if step and step.patience and walked.is_shown() and walked.edge_from(step, step.lapse):
            yield {"later": step.patience, "continue": {}}

    def _answers(self, walked: Walk, past: Sequence[Exchange]) -> Iterator[dict[str, Json]]:
        fields = [field for field in walked.questions() if field.origin == "answer" and not walked.is_exhausted(field)]
        for picks in self._picks(walked, fields, past) if fields else ():
            skipped = [path for path, value in picks.items() if value is None]
            sent = {"continue": {path: value for path, value in picks.items() if value is not None}}
            yield sent | {"skip": skipped} if skipped else sent
        for field in fields:
            if field.spec.attempts:
                yield from _wrong_answers(walked, field)

    def _outcomes(self, walked: Walk, step: Action) -> Iterator[Outcome]:
        # A user who is not remembered goes through the sub-flow, which can give all that a memory could.
        yield from map(Done, [{}] if step.is_implied else self._results(walked, step))
        failures: list[Outcome] = [Failed("could not reach its back end", definite=True)]
        if isinstance(step, Http):
            statuses = [*(int(name) for name in step.edges if name.isdecimal()), *range(400, 408), *range(500, 509)]
            failures = [Failed.of_status(status) for status in statuses]
        for name in step.edges:
            if name == DUPLICATE:
                yield outcome_of({"$fails": DUPLICATE})
            if name == "refused":
                yield Refused(next((part.name.rpartition(":")[2] for part in step.uses), step.id), "Refused.")
            for failure in failures:
                if isinstance(failure, Failed) and name == next(filter(step.edges.__contains__, failure.edges), None):
                    yield failure
                    break

    def _results(self, walked: Walk, step: Receiving) -> Iterator[Json]:
        for picks in self._picks(walked, step.sets):
            yield {".".join(step.picks[path]): value for path, value in picks.items() if value is not None}

    def _picks(self, walked: Walk, fields: Sequence[Field], past: Sequence[Exchange] = ()) -> Iterable[Picks]:
        def candidates(field: Field, values: Values) -> list[Json]:
            if list_path := walked.flow.another.get(field.path):
                return [False, True][
                    : 1 + (values[list_path] < self.domains.lengths(walked.flow.fields[list_path])[-1])
                ]
            rules = walked.state.rules.get(field.path)
            options = walked.state.wording.options(field, rules) if rules and rules.choices else None
            offered = None if options is None else [option.value for option in options]
            used = [each.sent["continue"][field.path] for each in past if field.path in each.sent.get("continue", ())]
            found = self.domains.candidates(field, [rules] if rules else _every_rule(field), values, offered, used)
            return found + [None] * bool(_may_lack(field) or (field.when and not found and not rules))

        return Combinations(self.cones, fields, walked.state.values, candidates)

    def _is_volunteered(self, field: Field) -> bool:
        is_unasked = not field.askers or any(map(_has_default, _every_rule(field)))
        is_early = field.path in self.flow.read_early and not field.owner
        is_used = self._boundaries and not (field.askers or field.owner or _has_default(field.rules))
        return (
            field.origin == "answer" and (is_unasked or is_early) and (is_used or self.domains.is_decisive(field.name))
        )

    def _at_start(self, field: Field, values: Values) -> list[Json]:
        if field.origin == "list":
            return [0, *(length for length in self.domains.lengths(field) if length > field.rules.default)]
        found = self.domains.candidates(field, _every_rule(field), values)
        if field.origin != "host":
            return [None, *found]
        return found + [None] * (field.spec.optional or field.rules.default is not None)

    def _items(self, field: Field, count: int) -> Picks:
        """One value of an item opens it."""
        leaves = [each for each in self.flow.fields.values() if each.owner == field.path and each.origin == "answer"]
        leaf = min(leaves, key=lambda each: (bool(each.when), self.domains.is_decisive(each.name)), default=None)
        if leaf is None or not count:
            return {}
        if self.domains.is_decisive(leaf.name):
            self.domains.inexact.add(leaf.name)
        values = self.domains.candidates(leaf, _every_rule(leaf), {})[:1]
        return {f"{field.path}.{n}{leaf.path[len(field.path) + 2 :]}": value for n in range(count) for value in values}

    def play(self, state: Position, sent: dict[str, Json]) -> Position | None:
        walked, now = state.walk, state.turn.now + sent.get("later", 0)
        session = walked.session
        command: Command
        if "decide" in sent:
            command = Decision(session.pause_id, sent["decide"], [walked.role], sent.get("record"))
        elif "event" in sent:
            command = Event(sent["event"], sent["with"])
        else:
            action = "reset" if "reset" in sent else "continue"
            arguments = {"action": action, "sessionId": _SESSION, "stateUpdates": sent[action]}
            call = read_call(arguments | {"skip": sent.get("skip"), "exit": sent.get("exit")})
            # The same words again would be taken for a retry, and a widget that no call brought for unseen.
            if session.last_call == call.digest() or (session.pause and session.pause.is_unseen):
                call, sent = call._replace(pause_id=session.pause_id), sent | {"pause": "current"}
            command = Request(call, session.pause_id)
        try:
            moved = engine.step(self.flow, session, command, now, walked)
        except CallError:
            return None
        return state.after(moved, past=state.exchanges, sent=sent, ran=())

    def record(self, state: Position, due: Due, outcome: Outcome) -> Position:
        """An outcome stands for all of a run's attempts, as a dialogue's stub does."""
        last = outcome._replace(passing=False) if isinstance(outcome, Failed) else outcome
        moved = engine.step(self.flow, due.session, Report(due, last), due.turn.now)
        ran = () if due.effect.step.is_implied else (Sending.of(due.effect, outcome),)
        return state.after(moved, ran=state.ran + ran)


def _mending(walked: Walk, field: Field) -> Iterator[dict[str, Json]]:
    """The smallest correction of its items that was found to take a list past the rule that it breaks."""
    rules = [check.that for check in reached_checks(walked, field)]
    nearby = Nearby(walked, rules, lambda each: each.origin == "answer" and is_within(each.path, field.path))
    mended = (changes for changes, values in nearby.search() if all(each.evaluate(values) for each in rules))
    return ({"reset": changes} for changes in islice(mended, 1))


def _wrong_answers(walked: Walk, field: Field) -> Iterator[dict[str, Json]]:
    text, rules = f"wrong {walked.session.tally.get(field.path, 0) + 1}", walked.state.rules[field.path]
    wrong = [value for value in (text, [[text]]) if verdict(field, rules, value) is False]
    yield from ({"continue": {field.path: value}} for value in wrong[:1])


def _every_rule(field: Field) -> tuple[Rules, ...]:
    return field.cases if any(case.when is None for case in field.cases) else (*field.cases, field.rules)


def _may_lack(field: Field) -> bool:
    """Whether the flow goes on without a value for it."""
    falls_back = field.origin == "result" and any(map(_has_default, _every_rule(field)))
    return falls_back or (field.spec.optional and field.origin != "widget")


def _has_default(rules: Rules) -> bool:
    return rules.default is not None or rules.default_from is not None
