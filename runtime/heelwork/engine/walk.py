"""The walk: from the top of the flow, over a session's facts, to the first step that they do not satisfy.

Invariants:
- It changes nothing, so the same facts always stand at the same step.
- A result or a consent is in force only if this walk passed its step, with the digest that it was recorded under.
- Once a `once` step has been sent, the walk begins there, with every value read on the way fixed.
"""

from collections.abc import Callable, Collection
from typing import ClassVar

from heelwork.engine.renames import digest_name
from heelwork.engine.resuming import changed_from
from heelwork.engine.session import Consent, Run, Session
from heelwork.engine.state import Flaw, State
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import (
    LOCALE,
    Action,
    Ask,
    Call,
    Confirm,
    Edge,
    End,
    Field,
    Flow,
    Goto,
    Group,
    Http,
    Person,
    Step,
    Wait,
    Widget,
)
from heelwork.payloads import Json, digest

AGREED = ("done", "changed", "not_needed")

Move = bool | Edge
"""True goes on to the next step, and False stops here."""


def walk(flow: Flow, session: Session, now: float | None = None, earlier: "Walk | None" = None) -> "Walk":
    """Where a session stands. Results expire only if `now` is given. An `earlier` walk only saves time."""
    if flow.lists:
        flow = flow.sized(session.stated())
    walked = Walk(flow, session, now)
    if not (earlier and walked.resume(earlier)):
        walked.begin((), {}, ())
    skipped: set[str] = set()
    void: dict[str, Flaw] = {}
    no_default: set[str] = set()
    while True:
        # These findings come too late for the steps already passed, so those are walked again.
        if flow.can_skip and (early := (walked.state.skipped & flow.read_early) - skipped):
            skipped |= early
        elif failed := walked.failed_check():
            void = void | failed
        elif path := walked.failed_default():
            no_default = no_default | {path}
        else:
            return walked
        walked = Walk(flow, session, now)
        walked.begin(skipped, void, no_default)


class Walk:
    state: State

    def __init__(self, flow: Flow, session: Session, now: float | None) -> None:
        self.flow, self.session, self.now = flow, session, now
        self.step: Step | None = None
        """Where it stopped."""
        self.digest = ""
        """Of what that step uses."""
        self.edge: Edge | None = None
        """An edge from that step which must forget something before the walk can go on."""
        self.fault = ""
        """Why the flow cannot go on."""
        self.cause = ""
        """The run of the last side effect reached, if it was sent: what an event is an answer to."""
        self.trail: list[tuple[Step, Move | None]] = []
        """Each step whose turn came, and how it was left; None if its condition did not hold."""
        self.runs: dict[str, Run] = {}
        self.consents: dict[str, Consent] = {}
        self.used_up: set[str] = set()
        self._passed_over: dict[str, int] = {}
        self._digested: Step | None = None
        self._at_stop: State | None = None
        """The state before looking ahead, if a later walk can go on from it."""

    def begin(self, skipped: Collection[str], void: dict[str, Flaw], no_default: Collection[str]) -> None:
        flow, session = self.flow, self.session
        self.sent = {id: run for id, run in (session.journal | session.pending.journal).items() if run.seal is not None}
        sealed = {path: value for run in self.sent.values() for path, value in (run.seal or {}).items()}
        self.state = State(flow, session, sealed, skipped, void, no_default)
        self.start = max((flow.step[id].index for id in self.sent if id in flow.step), default=0)
        if any(not isinstance(flow.step.get(id), Action) for id in self.sent):
            self.fault = "A step that this session has already sent is no longer in the flow, so nothing more is sent."
            return
        if flow.hosted and (missing := flow.lacks(self.state.answers | sealed)):
            self.fault = f"The flow now needs '{missing}' from the host: send it with the next call."
            return
        for step in flow.steps[: self.start]:
            if step.after <= self.start:
                self._pass_over(step.index, step.index + 1)
        self._go(self.start)
        if skipped or no_default:
            self._at_stop = None

    def resume(self, earlier: "Walk") -> bool:
        """Goes on from where an earlier walk stopped, if no step before that could go another way now."""
        stop, state = earlier.step, earlier._at_stop
        if not (stop and state) or earlier.flow is not self.flow or stop.id in earlier.sent:
            return False
        changed = changed_from(stop, self.flow, earlier.session, self.session)
        if changed is None:
            return False
        self.state = state.revised(self.session, changed)
        self.sent, self.start, self.cause, self.trail = earlier.sent, earlier.start, earlier.cause, earlier.trail[:-1]
        self.runs, self.consents = earlier.runs.copy(), earlier.consents.copy()
        self._passed_over = earlier._passed_over.copy()
        if not changed:
            self._digested, self.digest = stop, earlier.digest
        self._go(stop.index)
        return True

    def _go(self, index: int) -> None:
        steps = self.flow.steps
        while index < len(steps):
            step = steps[index]
            holds = True if step.when is None or step.id in self.sent else self._holds(step)
            if holds is not True:
                self.trail.append((step, None))
                self._pass_over(index, step.after, for_good=holds is False)
                index = step.after
                continue
            move = (not step.needs or self._may_begin(step)) and self._HANDLERS[type(step)](self, step)
            self.trail.append((step, move))
            if move is False or (move is not True and self._must_forget(move)):
                self._stop(step, move or None)
                return
            if step.sets:
                self._close(step)
            index += 1
            if move is not True:
                self._pass_over(index, move.target)
                index = move.target
        self.fault = "The flow ran past its last step without reaching an end."

    def _stop(self, step: Step, edge: Edge | None) -> None:
        self.step, self.edge = step, edge
        if (
            not (edge or self.fault or self.state.flaws or step.id in self.consents)
            and step.index <= self.flow.timeless
        ):
            self._at_stop = self.state
        if self.flow.can_skip:
            self.state = self.state.revised(self.session)
            self._look_ahead(step, self._passed_over.copy())

    def _holds(self, step: Step) -> Json:
        """A result that no step has set so far is unset. An answer that is still to come leaves it UNDECIDED."""
        assert step.when
        values, fields = self.state.values, self.flow.fields
        if (holds := step.when.evaluate(values)) is not UNDECIDED:
            return holds
        unset = [path for path in step.when.reads if values[path] is UNDECIDED and fields[path].setters]
        return step.when.evaluate(values | dict.fromkeys(unset))

    def _may_begin(self, step: Step) -> bool:
        for needed in step.needs:
            if self.state.values[self.flow.step[needed].sets[0].path] not in AGREED:
                self.fault = f"Step '{step.id}' needs a person to agree at '{needed}', and nobody has."
        return not self.fault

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
        self.digest = self.digest_of(step)
        run = self.run_of(step)
        if not step.pure:
            was_sent = run and (run.result is not None or run.doubt)
            self.cause = f"{run.serial} {run.inputs}" if run and was_sent else ""
        return self._finished(step, run)

    def _wait(self, step: Wait) -> Move:
        self.digest, event = self.cause or digest(self.seal()), self.session.events.get(step.id)
        return self._finished(step, event if event and event.inputs == self.digest else None)

    def _finished(self, step: Step, run: Run | None) -> Move:
        if run is None or run.result is None:
            return (run and self.edge_from(step, run.edge)) or False
        if isinstance(step, Action):
            self.runs[step.id] = run
        for field in step.sets:
            if field.path in run.result:
                self.state.produce(field, run.result[field.path])
        return True

    def _show(self, step: Widget) -> Move:
        state = self.state
        if any(field.when and field.when.evaluate(state.values) is False for field in step.sets):
            return True
        consent = self._consent_to(step)
        if consent and step.sets:
            state.produce(field := step.sets[0], consent.values.get(field.path))
            if field.path in state.flaws:
                return False
            if step.until and step.until.evaluate(state.values) is not True:
                self.used_up.add(step.id)
        if consent and consent.shown == self.digest and step.id not in self.used_up:
            self.consents[step.id] = consent
            return True
        for field in step.sets:
            state.withdraw(field)
        return False

    def _decide(self, step: Person) -> Move:
        consent = self._consent_to(step)
        if consent is None or consent.shown != self.digest or step.sets[0].path not in consent.values:
            return False
        self.consents[step.id] = consent
        for field in step.sets:
            self.state.produce(field, consent.values.get(field.path))
        return consent.values.get(step.sets[0].path) in AGREED or self.edge_from(step, "refused") or False

    def _consent_to(self, step: Step) -> Consent | None:
        self.digest = self.digest_of(step)
        return self.session.pending.consents.get(step.id, self.session.consents.get(step.id))

    _HANDLERS: ClassVar[dict[type[Step], Callable[..., Move]]] = {
        Ask: _ask,
        Call: _act,
        Http: _act,
        Wait: _wait,
        Widget: _show,
        Confirm: _show,
        Person: _decide,
        Goto: lambda self, step: self.edge_from(step, "goto") or True,
        Group: lambda self, step: True,
        End: lambda self, step: False,
    }

    def _must_forget(self, edge: Edge) -> bool:
        if edge.back:
            return True
        records = (self.session.journal, self.session.pending.journal, self.session.events, self.consents)
        answered = any(path in self.state.answers and path not in self.state.sealed for path in edge.paths)
        return answered or any(id in each and id not in self.sent for id in edge.steps for each in records)

    def _pass_over(self, start: int, end: int, *, for_good: bool = True) -> None:
        for step in self.flow.steps[start:end]:
            self._close(step)
            if for_good:
                self._skip_questions(step, self._passed_over)

    def _close(self, step: Step) -> None:
        for field in step.sets:
            if field.setters[-1] is step:
                self.state.close(field)

    def _skip_questions(self, step: Step, passed_over: dict[str, int]) -> None:
        for field in step.asks:
            passed_over[field.path] = passed_over.get(field.path, 0) + 1
            if passed_over[field.path] == field.askers:
                self.state.skip(field)

    def _look_ahead(self, stop: Step, passed_over: dict[str, int]) -> None:
        """Finds the questions beyond the pause that are certain to be skipped."""
        possible = {stop.index}
        for step in self.flow.steps[stop.index :]:
            if step.index not in possible:
                self._skip_questions(step, passed_over)
                continue
            holds = True if step is stop or step.when is None else step.when.evaluate(self.state.values)
            if holds is not True:
                possible.add(step.after)
            if holds is False:
                self._skip_questions(step, passed_over)
                continue
            possible.update(edge.target for edge in step.edges.values())
            leaves = isinstance(step, Goto) and not any(edge.back or edge.max for edge in step.edges.values())
            if not leaves and not (isinstance(step, End) and step.final):
                possible.add(step.index + 1)

    def failed_check(self) -> dict[str, Flaw]:
        """The first answer that breaks a rule across fields. This call's answers are blamed before earlier ones."""
        state, given = self.state, self.session.pending.answers
        first: dict[str, Flaw] = {}
        for field in self.flow.checked:
            if state.is_answer(field) and (flaw := state.broken_check(field)):
                if field.path in given:
                    return {field.path: flaw}
                first = first or {field.path: flaw}
        return first

    def failed_default(self) -> str | None:
        for field in self.flow.checked:
            if field.origin == "answer" and not self.state.is_answer(field) and self.state.broken_check(field):
                return field.path
        return None

    def is_shown(self) -> bool:
        """Whether the session's last pause was at this step, with what it would show now."""
        step, pause = self.step, self.session.pause
        return bool(step and pause and (pause.step, pause.shown, pause.role) == (step.id, self.digest, self.role))

    @property
    def role(self) -> str:
        return self.step.role if isinstance(self.step, Person) else ""

    def edges(self) -> list[Edge]:
        return [move for _, move in self.trail if isinstance(move, Edge)]

    def settles(self, step: Widget, consent: Consent) -> bool:
        """Whether this answer would have let the walk pass, had it counted."""
        return step.until is None or step.until.evaluate(self.state.values | consent.values) is True

    def open_fields(self, step: Step) -> list[Field]:
        values, rules = self.state.values, self.state.rules
        return [field for field in step.asks if values[field.path] is UNDECIDED and field.path in rules]

    def is_exhausted(self, field: Field) -> bool:
        return bool(field.spec.attempts and self.session.tally.get(field.path, 0) >= field.spec.attempts)

    def edge_from(self, step: Step, name: str) -> Edge | None:
        edge = step.edges.get(name)
        return None if edge and edge.max and self.session.tally.get(edge.id, 0) >= edge.max else edge

    def digest_of(self, step: Step) -> str:
        if step is self._digested:
            return self.digest
        used = step.uses.pick(self.state.values)
        if aliases := self.session.aliases:
            used = {digest_name(aliases, name): value for name, value in used.items()}
        return digest(used)

    def run_of(self, step: Action) -> Run | None:
        """The run that counts for the step at which the walk is, finished or not."""
        if step.id in self.sent:
            return self.sent[step.id]
        for journal in (self.session.pending.journal, self.session.journal):
            run = journal.get(step.id)
            if run and run.inputs == self.digest:
                expired = run.at and step.expires and self.now and self.now >= run.at + step.expires
                return None if expired else run
        return None

    def seal(self) -> dict[str, Json]:
        """The values read on the way to this step, set or not, that no earlier seal holds."""
        read: set[str] = set()
        asked: set[str] = set()
        for step, move in self.trail:
            read.update(step.when.reads if step.when else ())
            if move is not None:
                read.update(step.reads)
                asked.update(field.path for field in (step.asks + step.sets if move else ()))
        state = self.state
        # Within an `each`, the list may still grow, unless a step has read it whole.
        growing = {step.asks[0].path for step in self._around() if step.asks} - read
        read |= asked
        rules = [state.rules[path] for path in read if path in state.rules]
        read.update(path for each in rules for check in each.checks for path in check.that.reads)
        paths = sorted(self.flow.behind(read) - state.sealed - growing - {LOCALE})
        return {path: None if state.values[path] is UNDECIDED else state.values[path] for path in paths}

    def _around(self) -> list[Step]:
        index = self.step.index if self.step else -1
        return [step for step in self.flow.steps[: max(index, 0)] if step.after > index]
