"""The walk: from the top of the flow, over a session's facts, to the first step that they do not satisfy.

Invariants:
- It changes nothing, so the same facts always stand at the same step.
- A result or a consent is in force only if this walk passed its step, with the digest that it was recorded under.
- Once a `once` step has been sent, the walk begins there, with every value read on the way fixed.
"""

from collections import Counter
from collections.abc import Callable, Collection
from typing import ClassVar

from heelwork.engine.session import Consent, Run, Session, digest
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
from heelwork.paths import Json

AGREED = ("done", "changed", "not_needed")

Move = bool | Edge
"""True goes on to the next step, and False stops here."""


def walk(flow: Flow, session: Session, now: float | None = None) -> "Walk":
    """Where a session stands. Results expire only if `now` is given."""
    flow = flow.sized(session.stated())
    skipped: set[str] = set()
    void: dict[str, Flaw] = {}
    while True:
        walked = Walk(flow, session, now, skipped, void)
        # Both findings come too late for the steps already passed, so those are walked again.
        if early := (walked.state.skipped & flow.read_early) - skipped:
            skipped |= early
        elif failed := walked.failed_check():
            void = void | failed
        else:
            return walked


class Walk:
    def __init__(
        self, flow: Flow, session: Session, now: float | None, skipped: Collection[str], void: dict[str, Flaw]
    ) -> None:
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
        """The digest of the last side effect reached: what an event is an answer to."""
        self.trail: list[tuple[Step, Move | None]] = []
        """Each step whose turn came, and how it was left; None if its condition did not hold."""
        self.runs: dict[str, Run] = {}
        self.consents: dict[str, Consent] = {}
        self.used_up: set[str] = set()
        self._passed_over: Counter[str] = Counter()

        self.sent = {id: run for id, run in (session.journal | session.pending.journal).items() if run.seal is not None}
        sealed = {path: value for run in self.sent.values() for path, value in (run.seal or {}).items()}
        self.state = State(flow, session, sealed, skipped, void)
        self.start = max((flow.step[id].index for id in self.sent if id in flow.step), default=0)
        if any(not isinstance(flow.step.get(id), Action) for id in self.sent):
            self.fault = "A step that this session has already sent is no longer in the flow, so nothing more is sent."
            return
        self._pass_over(0, self.start)
        self._go(self.start)
        if self.step and flow.can_skip:
            self._look_ahead(self.step)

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
                self.step, self.edge = step, move or None
                return
            target = index + 1 if move is True else move.target
            self._close(step)
            self._pass_over(index + 1, target)
            index = target
        self.fault = "The flow ran past its last step without reaching an end."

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
            if any(map(self.is_exhausted, fields)) and (edge := self.edge_from(step, "attempts")):
                return edge
            if any(self.state.wording.options(field, self.state.rules[field.path]) == [] for field in fields):
                return self.edge_from(step, "empty") or False
        return not fields

    def _act(self, step: Action) -> Move:
        self.digest = self.digest_of(step)
        run = self.run_of(step)
        if not step.pure:
            self.cause = run.inputs if run else self.digest
        return self._finished(step, run)

    def _wait(self, step: Wait) -> Move:
        self.digest, event = self.cause, self.session.events.get(step.id)
        return self._finished(step, event if event and event.inputs == self.cause else None)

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
        if consent is None or consent.shown != self.digest:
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
                self._skip_questions(step)

    def _close(self, step: Step) -> None:
        for field in step.sets:
            if field.setters[-1] is step:
                self.state.close(field)

    def _skip_questions(self, step: Step) -> None:
        for field in step.asks:
            self._passed_over[field.path] += 1
            if self._passed_over[field.path] == field.askers:
                self.state.skip(field)

    def _look_ahead(self, stop: Step) -> None:
        """Finds the questions beyond the pause that are certain to be skipped."""
        possible = {stop.index}
        for step in self.flow.steps[stop.index :]:
            if step.index not in possible:
                self._skip_questions(step)
                continue
            holds = True if step is stop or step.when is None else step.when.evaluate(self.state.values)
            if holds is not True:
                possible.add(step.after)
            if holds is False:
                self._skip_questions(step)
                continue
            possible.update(edge.target for edge in step.edges.values())
            leaves = isinstance(step, Goto) and not any(edge.back or edge.max for edge in step.edges.values())
            if not leaves and not (isinstance(step, End) and step.final):
                possible.add(step.index + 1)

    def failed_check(self) -> dict[str, Flaw]:
        """The first answer that breaks a rule across fields. This call's answers are blamed before earlier ones."""
        state, given = self.state, self.session.pending.answers
        for field in sorted(self.flow.checked, key=lambda field: field.path not in given):
            value, rules = state.values[field.path], state.rules.get(field.path)
            is_answer = field.origin == "widget" or (field.writable and field.path in state.answers)
            in_force = value is not None and value is not UNDECIDED and field.path not in state.flaws
            if rules and is_answer and in_force and (flaw := state.failed_check(rules, state.values)):
                return {field.path: flaw}
        return {}

    def is_shown(self) -> bool:
        """Whether the session's last pause was at this step, with what it would show now."""
        step, pause = self.step, self.session.pause
        return bool(step and pause and (pause.step, pause.shown, pause.role) == (step.id, self.digest, self.role))

    @property
    def role(self) -> str:
        return self.step.role if isinstance(self.step, Person) else ""

    def settles(self, step: Step, consent: Consent) -> bool:
        """Whether this answer would have let the walk pass, had it counted."""
        until = step.until if isinstance(step, Widget) else None
        return until is None or until.evaluate(self.state.values | consent.values) is True

    def open_fields(self, step: Step) -> list[Field]:
        return [field for field in step.asks if self.state.is_open(field)]

    def is_exhausted(self, field: Field) -> bool:
        return bool(field.spec.attempts and self.session.tally.get(field.path, 0) >= field.spec.attempts)

    def edge_from(self, step: Step, name: str) -> Edge | None:
        edge = step.edges.get(name)
        return None if edge and edge.max and self.session.tally.get(edge.id, 0) >= edge.max else edge

    def digest_of(self, step: Step) -> str:
        used = step.uses.pick(self.state.values)
        if aliases := self.session.aliases:
            used = {aliases.get(name, name): value for name, value in used.items()}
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
        for step, move in self.trail:
            read.update(step.when.reads if step.when else ())
            if move is not None:
                read.update(step.uses.reads, step.until.reads if isinstance(step, Widget) and step.until else ())
                read.update(field.path for field in (step.asks + step.sets if move else ()))
        state = self.state
        rules = [state.rules[path] for path in read if path in state.rules]
        read.update(path for each in rules for check in each.checks for path in check.that.reads)
        paths = sorted(self.flow.behind(read) - state.sealed - {LOCALE})
        return {path: None if state.values[path] is UNDECIDED else state.values[path] for path in paths}
