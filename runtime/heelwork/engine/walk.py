"""The walk: from the top of the flow, over a session's facts and journal, to the first step that they do not satisfy.

Invariants:
- It changes no session, so the same record always stands at the same step.
- A result or a consent is in force only if this walk passed its step, with the digest that it was recorded under.
- Once a `once` step has been sent, the walk begins there, with every value read on the way locked.
- So it does at an exit that was taken, unless a `once` step has been sent since.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import ClassVar

from heelwork.engine import days, digests
from heelwork.engine.facts import Consent
from heelwork.engine.lookahead import ahead
from heelwork.engine.results import UnfitResult, checked, host_fault
from heelwork.engine.rules import Findings, State
from heelwork.engine.session import Attempted, Received, Refusal, Run, Session, TakenExit
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import AGREED, LOCALE, Check, Edge, Field, Step
from heelwork.flow.paths import without
from heelwork.flow.step_kinds import Action, Ask, Person, Wait, Widget
from heelwork.payloads import Json, digest, unstated

Move = bool | Edge
"""True goes on to the next step, and False stops here."""

_NO_FINDINGS = Findings()
_serial = attrgetter("serial")


def walk(flow: Flow, session: Session, now: float | None = None, first: "Walk | None" = None) -> "Walk":
    """Where a session stands. `first` is a walk that has been made already.

    Only with `now` do results go out of date, by their age or by new code.
    """
    walked = first or Walk(flow, session, now, _NO_FINDINGS)
    while findings := walked.late_findings():
        walked = Walk(flow, session, now, findings)
    if session.ending:
        # A completed session keeps its values, whatever the flow has become.
        values = walked.state.answers | session.ending.values
        walked.state.values.update({path: values.get(path) for path in walked.flow.fields})
    return walked


def sized(flow: Flow, session: Session) -> Flow:
    return flow.sized(session.facts.by_path(session.facts.answers)) if flow.lists else flow


class Walk:
    def __init__(self, flow: Flow, session: Session, now: float | None, findings: Findings) -> None:
        self.flow = flow = sized(flow, session)
        self.session, self.now = session, now
        self.step: Step | None = None
        """Where it stopped."""
        self.digest = ""
        """Of what that step uses."""
        self.edge: Edge | None = None
        """An edge from that step which must forget something before the walk can go on."""
        self.trail: list[tuple[Step, Move | None]] = []
        """Each step whose turn came, and how it was left; None if its condition did not hold."""
        self.consents: dict[str, Consent] = {}
        """Those that it passed, by key."""
        self.used_up: Step | None = None
        """The widget at which it stopped, if that has an answer which leaves `until` false."""
        self.cause = ""
        """The run of the last side effect reached, if it was sent: what an event would be an answer to."""
        self.passed: frozenset[str] = frozenset()
        """The names of the runs, and the digests of the events, that it went past."""
        self.passed_over: dict[str, int] = {}
        """For each field, how many of the steps that ask for it were skipped."""
        self.sent = {key: run for key, run in session.runs.items() if run.locks is not None}
        locking: list[Run | TakenExit] = [*self.sent.values()]
        if session.exit:
            locking = sorted([*locking, session.exit], key=_serial)
        locks = {path: value for each in locking for path, value in (each.locks or {}).items()}
        self.state = self.state_at_stop = State(flow, session, locks, findings)
        self.start = 0
        self.fault = self._begin()
        """Why the flow cannot go on."""
        if not self.fault:
            self.go(self.start)

    def _begin(self) -> str:
        flow = self.flow
        if (self.sent or self.session.exit) and (fault := self._find_start()):
            return fault
        if flow.hosted and (fault := host_fault(self.state)):
            return fault
        for step in flow.steps[: self.start]:
            if step.after <= self.start:
                self._pass_over(step.index, step.index + 1)
        return ""

    def _find_start(self) -> str:
        flow, exit = self.flow, self.session.exit
        sent = {step.index: run for step in flow.actions if (run := self.sent.get(self.key(step)))}
        self.start = max(sent, default=0)
        if len(sent) < len(self.sent):
            return "A step that this session has already sent is no longer in the flow, so nothing more is sent."
        if exit and exit.name not in flow.exits:
            return f"The exit '{exit.name}', which this session has taken, is no longer in the flow."
        if exit:
            since = [index for index, run in sent.items() if run.serial > exit.serial]
            self.start = max([flow.exits[exit.name].target, *since])
        return ""

    def go(self, index: int) -> None:
        steps, session = self.flow.steps, self.session
        while index < len(steps):
            step = steps[index]
            if session.days:
                self.state.values.update(days.clock(session, days.of_step(session, step, self.state.values)))
            holds = self._holds(step) if step.guard else True
            if holds is not True:
                self.trail.append((step, None))
                self._pass_over(index, step.after, for_good=holds is False)
                index = step.after
                continue
            move = (not step.needs or self._may_begin(step)) and self._RULES[step.kind](self, step)
            self.trail.append((step, move))
            if move is False or (move is not True and self._must_forget(move)):
                self._stop(step, move or None)
                return
            self._close(step)
            index += 1
            if move is not True:
                self._pass_over(index, move.target)
                index = move.target
        self.fault = "The flow ran past its last step without reaching an end."

    def _stop(self, step: Step, edge: Edge | None) -> None:
        """Also finds the questions beyond the step that are certain to be skipped."""
        self.step, self.edge = step, edge
        if self.flow.can_skip:
            self.state, passed_over = self.state.copy(self.session), self.passed_over.copy()
            for each, is_possible in ahead(self.flow, step, self.state.values):
                if not is_possible:
                    self._skip_questions(each, passed_over)

    def _holds(self, step: Step) -> Json:
        """A result that no step has set so far is unset. An answer that is still to come leaves it UNDECIDED."""
        assert step.guard
        if self.sent and self.key(step) in self.sent:
            return True
        values, fields = self.state.values, self.flow.fields
        if (holds := step.guard.evaluate(values)) is not UNDECIDED:
            return holds
        unset = [path for path in step.guard.reads if values[path] is UNDECIDED and fields[path].setters]
        return step.guard.evaluate(values | dict.fromkeys(unset))

    def _may_begin(self, step: Step) -> bool:
        values = self.state.values
        for needed, when in step.needs.items():
            is_waived = when and when.evaluate(values) is False
            if not is_waived and values[self.flow.step[needed].sets[0].path] not in AGREED:
                self.fault = f"Step '{step.id}' needs a person to agree at '{needed}', and nobody has."
        return not self.fault

    # One rule for each kind of step.

    def _ask(self, step: Ask) -> Move:
        fields, self.digest = self.open_fields(step), ""
        if step.edges:
            if any(map(self.is_exhausted, fields)):
                if not (edge := self.edge_from(step, "attempts")):
                    self.fault = "Too many answers were refused, so this session cannot go on."
                return edge or False
            if any(self.state.wording.options(field, self.state.rules[field.path]) == [] for field in fields):
                return self.edge_from(step, "empty") or False
        return not fields

    def _act(self, step: Action) -> Move:
        self.digest = digests.of_step(self.session, step, self.state.values)
        run = self.run_of(step)
        if step.has_effect:
            self.cause = run.name if run else ""
        if run is None or run.result is None:
            failure = self.session.failures.get(self.key(step))
            return (failure and self._counts(step, failure) and self.edge_from(step, failure.edge)) or False
        if step.has_effect:
            self.passed |= {run.name}
        return self._produce(step, run.result)

    def _wait(self, step: Wait) -> Move:
        self.digest = self.cause or digest(self.locks())
        if event := self.event_of(step):
            self.passed |= {event.digest}
            return self._produce(step, event.result)
        return self._lapsed(step)

    def _lapsed(self, step: Step) -> Move:
        failure = self.session.failures.get(self.key(step))
        return (failure and failure.inputs == self.digest and self.edge_from(step, failure.edge)) or False

    def _show(self, step: Widget) -> Move:
        state = self.state
        if any(field.when and field.when.evaluate(state.values) is False for field in step.sets):
            return True
        self.digest = digests.of_step(self.session, step, state.values)
        if (consent := self.session.facts.consents.get(key := self.key(step))) is None:
            return self._unanswered(step)
        for field in step.sets:
            state.produce(field, consent.values.get(self.session.facts.key(field.path)))
            if field.path in state.unfit:
                return False
        move: Move = True
        if step.until and step.until.evaluate(state.values) is not True:
            move = self.edge_from(step, "declined") or False
        if not move:
            self.used_up = step
        elif consent.shown == self.digest and self.is_worded(step, consent.wording):
            self.consents[key] = consent
            return move
        return self._unanswered(step)

    def _unanswered(self, step: Widget) -> Move:
        for field in step.sets:
            self.state.withdraw(field)
        return False

    def _decide(self, step: Person) -> Move:
        self.digest = digests.of_step(self.session, step, self.state.values)
        consent = self.session.facts.consents.get(key := self.key(step))
        if consent is None or consent.shown != self.digest or self.changed_since_decision(step):
            return self._lapsed(step)
        if (outcome := consent.values.get(self.session.facts.key(step.sets[0].path))) is None:
            return False
        self.consents[key] = consent
        self._produce(step, consent.values)
        return outcome in AGREED or self.edge_from(step, "refused") or False

    def _pass(self, step: Step) -> Move:
        """Values go into a sub-flow, or out of it. They must fit their new fields, as a back end's results must."""
        fields, state = self.flow.fields, self.state
        given = {fields[path]: value for path, value in step.passes.pick(state.values).items() if not unstated(value)}
        try:
            for path, value in checked(given, state, {}).items():
                state.produce(fields[path], value)
        except UnfitResult as error:
            self.fault = f"Step '{step.id}' cannot pass a value on: {error}"
            return False
        return next(filter(None, (self.edge_from(step, name) for name in step.edges)), True)

    _RULES: ClassVar[dict[str, Callable[..., Move]]] = {
        "ask": _ask,
        "action": _act,
        "wait": _wait,
        "widget": _show,
        "person": _decide,
        "passing": _pass,
        "goto": lambda self, step: self.edge_from(step, "goto") or True,
        "group": lambda self, step: True,
        "end": lambda self, step: False,
    }

    def _produce(self, step: Step, result: dict[str, Json]) -> Move:
        for field in step.sets:
            if (key := self.session.facts.key(field.path)) in result:
                self.state.produce(field, result[key])
        return True

    def _must_forget(self, edge: Edge) -> bool:
        if edge.back or any(path in self.state.answers and path not in self.state.locked for path in edge.paths):
            return True
        keys = {self.key(self.flow.step[id]) for id in edge.steps} - self.sent.keys()
        return not keys.isdisjoint([*self.session.runs, *self.session.failures, *self.session.events, *self.consents])

    def _pass_over(self, start: int, end: int, *, for_good: bool = True) -> None:
        for step in self.flow.steps[start:end]:
            self._close(step)
            if for_good:
                self._skip_questions(step, self.passed_over)

    def _close(self, step: Step) -> None:
        for field in step.sets:
            if field.setters[-1] is step:
                self.state.close(field)

    def _skip_questions(self, step: Step, passed_over: dict[str, int]) -> None:
        for field in step.asks:
            passed_over[field.path] = passed_over.get(field.path, 0) + 1
            if passed_over[field.path] == field.askers:
                self.state.skip(field)

    def late_findings(self) -> Findings | None:
        """What to begin another walk with, if this one rests on an answer or a default that turned out not to count."""
        state, known = self.state, self.state.findings
        if early := (state.skipped & self.flow.read_early) - known.skipped:
            return known._replace(skipped=known.skipped | early)
        broken = [(field, check) for field in self.flow.checked if (check := state.broken_check(field))]
        answers = [
            Refusal(path, "invalid", state.wording.say(check.message))
            for field, check in broken
            for path in self._answerable(field, check)
        ]
        if answers:
            return known._replace(failed_checks={**known.failed_checks, **self._blamed(answers)})
        defaults = [field.path for field, _ in broken if field.origin == "answer"]
        return known._replace(failed_defaults=known.failed_defaults | {defaults[0]}) if defaults else None

    def _answerable(self, field: Field, check: Check) -> list[str]:
        """A result or a host's value cannot give way, so its check refuses a new answer that it reads."""
        if field.writable:
            return [field.path] if self.state.is_answer(field) else []
        read = sorted(self.flow.with_sources(check.that.reads).intersection(self.state.given))
        return [path for path in read if self.flow.fields[path].origin == "answer" and path not in self.state.unfit]

    def _blamed(self, failed: list[Refusal]) -> dict[str, Refusal]:
        """Only one of those that could be breaking each other's checks, and a new answer before an earlier one."""
        given, rules = self.state.given, self.state.rules
        new = [each for each in failed if each.field in given]
        alone = [each for each in new if all(check.that.reads <= {each.field} for check in rules[each.field].checks)]
        return {each.field: each for each in alone or (new or failed)[:1]}

    # What the rest of the engine asks of a walk.

    def on(self, session: Session) -> "Walk":
        """This walk, for a session that stands where it stopped."""
        walked = Walk.__new__(Walk)
        walked.__dict__ = self.__dict__ | {"session": session, "state": self.state.on(session)}
        return walked

    def key(self, step: Step) -> str:
        return self.session.facts.step_key(step)

    @property
    def role(self) -> str:
        return self.step.role if self.step else ""

    def is_shown(self) -> bool:
        """Whether the session's last pause was at this step, with what it would show now."""
        step, pause = self.step, self.session.pause
        if not (step and pause) or pause.field:
            return False
        is_same = (pause.step, pause.shown, pause.role) == (step.id, self.digest, step.role)
        return is_same and self.is_worded(step, pause.wording)

    def is_worded(self, step: Step, wording: str) -> bool:
        """Whether the step still has the text that was shown, which a flow's version vouches for too."""
        return not step.wording or wording in (step.wording, self.flow.version)

    def edges(self) -> list[Edge]:
        return [move for _, move in self.trail if isinstance(move, Edge)]

    def settles(self, step: Widget, answer: Json) -> bool:
        """Whether this answer would let the walk pass the widget."""
        return step.until is None or step.until.evaluate(self.state.values | {step.sets[0].path: answer}) is True

    def open_fields(self, step: Step) -> list[Field]:
        values, rules = self.state.values, self.state.rules
        return [field for field in step.asks if values[field.path] is UNDECIDED and field.path in rules]

    def questions(self) -> list[Field]:
        """The fields that the session is asking for."""
        pause = self.session.pause
        if pause and pause.field in self.state.rules:
            return [self.flow.fields[pause.field]]
        return self.open_fields(self.step) if isinstance(self.step, Ask) and not self.edge else []

    def is_exhausted(self, field: Field) -> bool:
        attempts = field.spec.attempts
        return bool(attempts and self.session.tally.get(self.session.facts.key(field.path), 0) >= attempts)

    def edge_from(self, step: Step, name: str) -> Edge | None:
        edge = step.edges.get(name)
        return None if edge and edge.max and self.session.tally.get(f"{self.key(step)}>{name}", 0) >= edge.max else edge

    def run_of(self, step: Action) -> Run | None:
        """The run that counts for the step at which the walk is, finished or in doubt."""
        run = self.session.runs.get(self.key(step))
        return run if run and (run.locks is not None or self._counts(step, run)) else None

    def _counts(self, step: Action, past: Attempted) -> bool:
        if past.inputs != self.digest or self.now is None:
            return past.inputs == self.digest
        if step.pure and past.fingerprint not in (step.fingerprint, self.flow.version):
            return False
        return not (past.finished_at and step.expires and self.now >= past.finished_at + step.expires)

    def event_of(self, step: Wait) -> Received | None:
        """The wait's event, while the run or the values that it answered stand, and no earlier wait has used it."""
        event = self.session.events.get(self.key(step)) or self._unclaimed_event(step)
        if event is None or event.digest in self.passed:
            return None
        if not event.cause:
            return None if digests.changed(self.session, event.covers, self.state.values) else event
        return event if event.cause in (self.cause, self.digest, *self.passed, *self._runs_off_the_way(step)) else None

    def _unclaimed_event(self, step: Wait) -> Received | None:
        """One whose wait a new version has renamed without `was`."""
        events = without(self.session.events, set(map(self.key, self.flow.waits)))
        item = self.key(step).partition("@")[2]
        return next(
            (each for key, each in events.items() if (each.name, key.partition("@")[2]) == (step.event, item)), None
        )

    def _runs_off_the_way(self, wait: Wait) -> list[str]:
        """The names of the runs whose steps this walk has no say in: they are locked, still to come, or gone."""
        reached = min(wait.index, self.step.index if self.step else wait.index)
        judged = {self.key(step) for step in self.flow.actions if self.start <= step.index < reached}
        return [run.name for key, run in self.session.runs.items() if key not in judged]

    def changed_since_decision(self, step: Person) -> list[str]:
        """The paths that a decision at this step covers, and whose values are no longer what they were."""
        consent = self.session.facts.consents.get(self.key(step))
        return digests.changed(self.session, consent.covers or {}, self.state_at_stop.values) if consent else []

    def _lists_under_way(self) -> set[str]:
        """Within an `each`, the list may still grow, unless a step has read it whole."""
        return {item.list_path for item in self.step.item.chain} if self.step and self.step.item else set()

    def locks(self) -> dict[str, Json]:
        """The values read on the way to this step, set or not, that are not locked yet."""
        read: set[str] = set()
        asked: set[str] = set()
        for step, move in self.trail:
            read.update(step.guard.reads if step.guard else ())
            if move is not None:
                read.update(step.reads)
                asked.update(field.path for field in (step.asks + step.sets if move else ()))
        state = self.state
        growing = self._lists_under_way() - read
        # No later walk comes back to a person above, so what their decision covers is locked with the rest.
        covered = (path for each in self.consents.values() for path in self.session.facts.by_path(each.covers or {}))
        read = read.union(asked, covered)
        read.update(
            *(check.that.reads for path in (read - growing) & state.rules.keys() for check in state.rules[path].checks)
        )
        paths = sorted(self.flow.behind(read) - state.locked - growing - {LOCALE})
        return {path: None if state.values[path] is UNDECIDED else state.values[path] for path in paths}
