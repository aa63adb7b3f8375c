"""Visits one state of each kind, in the order of the fewest turns, and keeps the first that shows each thing."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import datetime

from heelwork.authoring.branches import Branch, taken
from heelwork.authoring.dialogues import USUAL_TIME, Dialogue, timestamp
from heelwork.authoring.explorer.cones import Cones, Names
from heelwork.authoring.explorer.domains import Domains
from heelwork.authoring.explorer.hazards import hazards
from heelwork.authoring.explorer.moves import Moves, State
from heelwork.authoring.stubs import name_of
from heelwork.engine.effects import Effect
from heelwork.flow.faults import Fault
from heelwork.flow.model import Ask, Flow, Step

MAX_WIDTH = 256
"""States at one place that differ within one cone."""
MAX_WORK = 3_000_000
"""States, each weighed by the size of its flow. It is no time limit, so that every machine finds the same."""
_WORK_OF_ANY = 50
_END: Hashable = "end"


class Exploration:
    def __init__(self, flow: Flow, dialogues: Sequence[Dialogue] = ()) -> None:
        """The dialogues lend their values as samples."""
        now = timestamp(USUAL_TIME, flow)
        self.flow = flow
        self.domains = Domains(flow, datetime.fromtimestamp(now, flow.zone).date(), dialogues)
        self.cones = Cones(flow, self.domains.is_decisive)
        self.moves = Moves(flow, self.domains, self.cones, now)
        self.witnesses: dict[Branch, State] = {}
        self.faults: dict[Fault, State] = {}
        self.states = 0
        self.is_out_of_work = False
        self._seen: dict[Hashable, list[set[Hashable]]] = {}
        self._first: dict[Hashable, State] = {}
        self._sources: dict[Hashable, set[Hashable]] = defaultdict(set)
        self._search()
        self.stuck: list[Step] = []
        """Steps that no sample got past, though another value might."""
        self._judge_dead_ends()

    @property
    def is_cut_short(self) -> bool:
        return self.is_out_of_work or bool(self.moves.cut or self.stuck) or not self.states

    def proves(self, cone: Names) -> bool:
        """Whether all that these fields can bring about has been seen."""
        if self.is_out_of_work or self.stuck or not self.states or cone & self.domains.inexact:
            return False
        clock_bound = any(not atom.names for atom in self.domains.opaque)
        return not clock_bound and any(cone <= each and each not in self.moves.cut for each in self.cones.all)

    def cone_of(self, branch: Branch) -> Names:
        if branch.of_field:
            return self.cones.of_field(self.domains.fields[branch.owner])
        step = next(step for step in self.flow.steps if name_of(step) == branch.owner)
        own = [field.path for field in step.asks + step.sets] if branch.kind in ("edge", "again") else []
        return self.cones.of_step(step, own[:1] if branch.kind == "again" else ()) | frozenset(
            name for path in own for name in self.domains.inexact & self.cones.of_field(self.flow.fields[path])
        )

    def is_impossible(self, branch: Branch) -> bool:
        return branch not in self.witnesses and self.proves(self.cone_of(branch))

    def finished(self, state: State) -> State:
        """At the end of the turn that it is in."""
        while isinstance(state.due, Effect) and (onward := next(self.moves.after(state), None)):
            state = onward
        return state

    def _search(self) -> None:
        work = 0
        turns: deque[tuple[Iterator[State], Hashable]] = deque([(self.moves.starts(), None)])
        while turns:
            states, source = turns.popleft()
            onward = []
            for state in states:
                self.states += 1
                work += len(state.walk.flow.fields) + len(state.walk.flow.steps) + _WORK_OF_ANY
                if work > MAX_WORK:
                    self.is_out_of_work = True
                    return
                self._note(state)
                key, is_new = self._classify(state)
                self._sources[key].add(source)
                if is_new and isinstance(state.due, Effect):
                    onward.append((self.moves.after(state), key))
                elif is_new:
                    turns.append((self.moves.after(state), key))
            # What is still to happen in the same turn comes before any further turn.
            turns.extendleft(reversed(onward))

    def _note(self, state: State) -> None:
        for branch in marks(state):
            self.witnesses.setdefault(branch, state)
        failure = state.turn.failure
        if failure and failure.code == "flow_failed":
            step = state.walk.step or state.walk.trail[-1][0]
            self.faults.setdefault(Fault(step.place, f"a path has no end. {failure.message}"), state)
        for fault in () if failure else hazards(state.walk):
            self.faults.setdefault(fault, state)

    def _classify(self, state: State) -> tuple[Hashable, bool]:
        """The state as far as it decides whether the flow ends, and whether it is new to any cone."""
        if state.is_over or _waits_for_a_correction(state):
            return _END, False
        place, views = self.cones.place(state.walk), self.cones.views(state.walk)
        is_new = False
        if place not in self._seen:
            self._seen[place] = [set() for _ in views]
        for cone, view, seen in zip(self.cones.all, views, self._seen[place], strict=True):
            if view not in seen and len(seen) < MAX_WIDTH:
                seen.add(view)
                is_new = True
            elif view not in seen:
                self.moves.cut.add(cone)
        if views[0] not in self._seen[place][0]:
            return _END, is_new
        self._first.setdefault((place, views[0]), state)
        return (place, views[0]), is_new

    def _judge_dead_ends(self) -> None:
        alive, todo = set(), [_END]
        while todo:
            if (key := todo.pop()) not in alive:
                alive.add(key)
                todo += self._sources[key]
        dead = {key: state for key, state in self._first.items() if key not in alive and not self.is_out_of_work}
        index = {key: state.walk.step.index for key, state in dead.items() if state.walk.step}
        passed = {
            source for key in dead for source in self._sources[key] if source in dead and index[source] < index[key]
        }
        for state in (state for key, state in dead.items() if key not in passed):
            step = state.walk.step
            assert step
            involved = self.cones.routing.union(
                *(self.cones.of_field(self.domains.fields[each.name]) for each in step.asks + step.sets)
            )
            if involved & self.domains.inexact or self.cones.routing in self.moves.cut:
                self.stuck.append(step)
            else:
                problem = f"a path has no end: from '{name_of(step)}', no answer leads on to one"
                self.faults.setdefault(Fault(step.place, problem), state)


def marks(state: State) -> Iterable[Branch]:
    """The branches taken on the way to a state, since the one before it."""
    return (branch for walked in state.turn.walks for branch in taken(walked))


def _waits_for_a_correction(state: State) -> bool:
    """With nothing to choose from, the reply asks which earlier answer to change."""
    walked = state.walk
    fields = walked.open_fields(walked.step) if isinstance(walked.step, Ask) else []
    return any(
        walked.state.wording.options(each, walked.state.rules[each.path]) == []
        for each in fields
        if walked.state.rules[each.path].choices
    )
