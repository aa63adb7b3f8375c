"""Visits one state of each kind, in the order of the fewest turns, and keeps the first that shows each thing."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime

from heelwork.authoring.branches import Branch
from heelwork.authoring.dialogues import Dialogue, timestamp
from heelwork.authoring.explorer.cones import Cones, Names
from heelwork.authoring.explorer.domains import Domains
from heelwork.authoring.explorer.hazards import hazards
from heelwork.authoring.explorer.moves import Moves, Position
from heelwork.authoring.variants import variants
from heelwork.engine import list_checks
from heelwork.engine.journal import Due
from heelwork.engine.walk import Walk
from heelwork.flow.faults import Fault
from heelwork.flow.model import Ask, Flow, Person, Receiving, Step

MAX_WIDTH = 256
"""States at one place that differ within one cone."""
MAX_WORK = 5_000_000
"""States, each weighed by the size of its flow. It is no time limit, so that every machine finds the same."""
_WORK_OF_ANY = 100
_END: Hashable = "end"


class Exploration:
    def __init__(self, flow: Flow, dialogues: Sequence[Dialogue] = (), *, boundaries: bool = False) -> None:
        """The dialogues lend their values as samples."""
        now = timestamp("", flow)
        self.flow = flow
        self.domains = Domains(flow, datetime.fromtimestamp(now, flow.zone).date(), dialogues, boundaries)
        self.cones = Cones(flow, self.domains)
        self.moves = Moves(flow, self.domains, self.cones, now)
        self.witnesses: dict[Branch, Position] = {}
        self.faults: dict[Fault, Position] = {}
        self.stuck: dict[str, Step] = {}
        """Steps that no sample got past, though another value might."""
        self.cancellable_after: dict[str, Step] = {}
        """Side effects that can have been sent at a pause where a plain cancel would still be taken."""
        self.states = 0
        self._seen: dict[Hashable, list[set[Hashable]]] = {}
        self._first: dict[Hashable, Position] = {}
        self._sources: dict[Hashable, set[Hashable]] = defaultdict(set)
        self._is_finished = self._search() and self.states > 0
        if self._is_finished:
            self._find_dead_ends()
            self._find_unpassed()

    @property
    def is_cut_short(self) -> bool:
        return not self._is_finished or bool(self.cones.cut or self.stuck)

    def proves(self, cone: Names) -> bool:
        """Whether all that these fields can bring about has been seen."""
        if not self._is_finished or self.stuck or cone & self.domains.inexact:
            return False
        reads_the_clock = any(not atom.names for atom in self.domains.opaque)
        return not reads_the_clock and any(cone <= each and each not in self.cones.cut for each in self.cones.all)

    def is_impossible(self, branch: Branch) -> bool:
        if branch in self.witnesses:
            return False
        if branch.of_field:
            return self.proves(self.cones.of_field(self.domains.fields[branch.owner]))
        step = next(step for step in self.flow.steps if step.name == branch.owner)
        if branch.kind == "operand":
            return all(self.proves(self.cones.of_step(step, each.original.reads)) for each in variants(self.flow)[step])
        own = [field.path for field in step.asks + step.sets] if branch.kind in ("edge", "again") else []
        return all(self.proves(self.cones.of_step(step, paths)) for paths in [[], *([path] for path in own)])

    def key(self, state: Position) -> Hashable:
        """The state, as far as it decides whether the flow ends."""
        return self._place(state), self.cones.views(state.walk)[0]

    def finished(self, state: Position) -> Position:
        """At the end of the turn that it is in."""
        while isinstance(state.moved, Due) and (onward := next(self.moves.after(state), None)):
            state = onward
        return state

    def _search(self) -> bool:
        """False if it ran out of work."""
        work = 0
        queue: deque[tuple[Iterator[Position], Hashable]] = deque([(self.moves.starts(), None)])
        while queue:
            states, source = queue.popleft()
            same_turn: list[tuple[Iterator[Position], Hashable]] = []
            for state in states:
                work += len(state.walk.flow.fields) + len(state.walk.flow.steps) + _WORK_OF_ANY
                if work > MAX_WORK:
                    return False
                self._note(state)
                key, is_new = self._classify(state)
                # That the user can give up mends no dead end.
                self._sources[key].add(None if state.has_just_left else source)
                if is_new:
                    (same_turn if isinstance(state.moved, Due) else queue).append((self.moves.after(state), key))
            queue.extendleft(reversed(same_turn))
        return True

    def _note(self, state: Position) -> None:
        self.states += 1
        for branch in state.taken - self.witnesses.keys():
            self.witnesses[branch] = state
        self._note_cancellable(state)
        failure = state.turn.failure
        if failure and failure.code == "flow_failed":
            step = state.walk.step or state.walk.trail[-1][0]
            self.faults.setdefault(Fault(step.place, f"a path has no end: {_clause(failure.message)}"), state)
        for walked in [each for each in state.turn.walks if each.edge] + [state.walk]:
            for fault in hazards(walked):
                self.faults.setdefault(fault, state)

    def _note_cancellable(self, state: Position) -> None:
        walked = state.walk
        if walked.session.pause and not isinstance(state.moved, Due) and not walked.sent:
            sent = (step for step in walked.flow.actions if step.has_effect and walked.key(step) in walked.session.runs)
            self.cancellable_after |= {step.name: step for step in sent}

    def _place(self, state: Position) -> Hashable:
        return self.cones.place(state.walk), state.jumps

    def _classify(self, state: Position) -> tuple[Hashable, bool]:
        """Its key, and whether it is new to any cone."""
        if state.is_over or _waits_for_a_correction(state.walk):
            return _END, False
        place, views = self._place(state), self.cones.views(state.walk)
        is_new = False
        if place not in self._seen:
            self._seen[place] = [set() for _ in views]
        for cone, view, seen in zip(self.cones.all, views, self._seen[place], strict=True):
            if view not in seen and len(seen) < MAX_WIDTH:
                seen.add(view)
                is_new = True
            elif view not in seen:
                self.cones.cut.add(cone)
        if views[0] not in self._seen[place][0]:
            # It is left unexplored, so it may not count as a dead end.
            return _END, is_new
        self._first.setdefault((place, views[0]), state)
        return (place, views[0]), is_new

    def _find_dead_ends(self) -> None:
        alive, todo = set(), [_END]
        while todo:
            if (key := todo.pop()) not in alive:
                alive.add(key)
                todo += self._sources[key]
        dead = {key: step for key, state in self._first.items() if key not in alive and (step := state.walk.step)}
        # Of the states that lead to one dead end, the last says where it is.
        earlier = {
            each for key in dead for each in self._sources[key] & dead.keys() if dead[each].index < dead[key].index
        }
        for key, step in dead.items():
            state = self._first[key]
            if key in earlier:
                continue
            if self._is_sampled(step) or not self.proves(self.cones.routing) or _relives(state.walk):
                self.stuck[step.name] = step
            else:
                problem = f"a path has no end: from '{step.name}', no answer leads on to one"
                self.faults.setdefault(Fault(step.place, problem), state)

    def _find_unpassed(self) -> None:
        """A failure or a refusal may have led away from a step, though no sample was ever accepted there."""
        for step in self.flow.steps:
            reached, passed = (Branch(kind, step.name) in self.witnesses for kind in ("step", "passed"))
            if reached and not passed and self._is_sampled(step) and step.kind != "passing":
                self.stuck[step.name] = step

    def _is_sampled(self, step: Step) -> bool:
        cones = [self.cones.of_field(self.domains.fields[field.name]) for field in step.asks + step.sets]
        is_made_up = isinstance(step, Receiving | Person) or any(field.choosing for field in step.asks + step.sets)
        return is_made_up or any(cone & self.domains.inexact for cone in cones)


def _waits_for_a_correction(walked: Walk) -> bool:
    """With nothing to choose from, or a list that breaks its rule, the reply asks which earlier answer to change."""
    if any(list_checks.broken(walked, field) for field in walked.flow.lists):
        return True
    state, fields = walked.state, walked.open_fields(walked.step) if isinstance(walked.step, Ask) else []
    chosen = [(field, state.rules[field.path]) for field in fields if state.rules[field.path].choices]
    return any(state.wording.options(field, rules) == [] for field, rules in chosen)


def _relives(walked: Walk) -> bool:
    """After a jump back, a later step's result is still recorded, and only an answer not tried would replace it."""
    steps = walked.flow.step
    return any(walked.step and steps[id].index > walked.step.index for id in walked.session.runs if id in steps)


def _clause(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:].rstrip(".")
