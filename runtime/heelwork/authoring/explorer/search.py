"""Visits one state of each kind, in the order of the fewest turns, and keeps the first that shows each thing."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence

from heelwork.authoring.branches import Branch, branches
from heelwork.authoring.dialogues import Dialogue
from heelwork.authoring.explorer.cones import Names
from heelwork.authoring.explorer.hazards import endless_loop, hazards
from heelwork.authoring.explorer.moves import Moves, Position
from heelwork.authoring.explorer.steering import Steering
from heelwork.authoring.variants import reached_checks, variants
from heelwork.engine import exits, list_checks
from heelwork.engine.journal import Due
from heelwork.engine.walk import Walk
from heelwork.flow.compiled import Exit, Flow
from heelwork.flow.faults import Fault
from heelwork.flow.model import CANCEL, Check, Field, Step
from heelwork.flow.step_kinds import Ask, Person, Receiving
from heelwork.payloads import canonical

MAX_WIDTH = 256
"""States at one place that differ within one cone."""
MAX_WORK = 5_000_000
"""States, each weighed by the size of its flow. It is no time limit, so that every machine finds the same."""
_WORK_OF_ANY = 100
_END: Hashable = "end"


class Exploration:
    def __init__(self, flow: Flow, dialogues: Sequence[Dialogue] = (), *, boundaries: bool = False) -> None:
        self.flow, self.moves = flow, Moves.of(flow, dialogues, boundaries=boundaries)
        self.domains, self.cones = self.moves.domains, self.moves.cones
        self.pauses: list[Position] = []
        """One of each kind, and the first at each end."""
        self.witnesses: dict[Branch, Position] = {}
        self.faults: dict[Fault, Position] = {}
        self.stuck: dict[str, Step] = {}
        """Steps that no sample got past, though another value might."""
        self.unmet: dict[str, Check] = {}
        """By the list's name: a rule that no sample was found to meet."""
        self.cancellable_after: dict[str, Step] = {}
        """Side effects that can have been sent at a pause where a cancel would be taken that knows nothing of them."""
        self.states = self._work = 0
        self._seen: dict[Hashable, list[set[Hashable]]] = {}
        self._endings: set[str] = set()
        self._met: set[str] = set()
        self._held_up: set[str] = set()
        """The steps before which a list's rule stopped the flow."""
        self._first: dict[Hashable, Position] = {}
        self._sources: dict[Hashable, set[Hashable]] = defaultdict(set)
        self._is_finished = self._search(self.moves.starts()) and self.states > 0
        if self._is_finished:
            # First, since it mends no dead end that a user might think of changing an earlier answer.
            self._find_dead_ends()
            self._is_finished = self._search(self._corrected()) and self._steer(boundaries)
            self._find_unpassed()

    @property
    def is_cut_short(self) -> bool:
        return not self._is_finished or bool(self.cones.cut or self.stuck or self.unmet)

    def proves(self, cone: Names) -> bool:
        """Whether all that these fields can bring about has been seen."""
        if not self._is_finished or self.stuck or self.unmet or cone & self.domains.inexact:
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

    def _search(self, first: Iterator[Position]) -> bool:
        """False if it ran out of work."""
        queue: deque[tuple[Iterator[Position], Hashable]] = deque([(first, None)])
        while queue:
            states, source = queue.popleft()
            same_turn: list[tuple[Iterator[Position], Hashable]] = []
            for state in states:
                self._work += len(state.walk.flow.fields) + len(state.walk.flow.steps) + _WORK_OF_ANY
                if self._work > MAX_WORK:
                    return False
                self._note(state)
                key, is_new = self._classify(state)
                # That the user can give up mends no dead end.
                self._sources[key].add(None if state.has_just_left else source)
                if _waits_for_a_correction(state.walk):
                    self._sources[_END].add(key)
                self._note_pause(state, is_new=is_new)
                if is_new:
                    (same_turn if isinstance(state.moved, Due) else queue).append((self.moves.after(state), key))
            queue.extendleft(reversed(same_turn))
        return True

    def _steer(self, boundaries: bool) -> bool:
        """A steered conversation may lead to new pauses, from which it steers on. False if it ran out of work."""
        impossible = {each for each in branches(self.flow) if self.is_impossible(each)}
        lacking = branches(self.flow, boundaries=boundaries).keys() - impossible
        steering = Steering(self.moves)
        for state in self.pauses:
            if not (lacking := lacking - self.witnesses.keys()):
                break
            if not self._search(iter(list(steering.from_(state, lacking)))):
                return False
        return True

    def _note_pause(self, state: Position, *, is_new: bool) -> None:
        if ending := state.walk.session.ending:
            is_new = ending.step not in self._endings
            self._endings.add(ending.step)
        if is_new and not isinstance(state.moved, Due):
            self.pauses.append(state)

    def _corrected(self) -> Iterator[Position]:
        """Each change of one answer that matters, once after each side effect, where it has the most to withdraw."""
        tried: set[Hashable] = set()
        for state in sorted(self.pauses, key=lambda state: -len(state.walk.state.answers)):
            walked = state.walk
            effects = [step.name for step, move in walked.trail if move and step.has_effect]
            for field in self._correctable(walked):
                if (key := (field.name, canonical(walked.state.answers[field.path]), *effects[-1:])) not in tried:
                    tried.add(key)
                    turns = ({"reset": {field.path: value}} for value in self.moves.corrections(state, field))
                    yield from filter(None, (self.moves.play(state, sent) for sent in turns))

    def _correctable(self, walked: Walk) -> Iterator[Field]:
        state, flow = walked.state, walked.flow
        for path, field in flow.fields.items():
            is_open = path in state.answers and path in state.rules and path not in state.locked
            if is_open and field.origin == "answer" and (self.domains.is_decisive(field.name) or path in flow.triggers):
                yield field

    def _note(self, state: Position) -> None:
        self.states += 1
        for branch in state.taken - self.witnesses.keys():
            self.witnesses[branch] = state
        self._note_cancellable(state)
        self._note_rules(state.walk)
        failure = state.turn.failure
        if failure and failure.code == "flow_failed":
            step = state.walk.step or state.walk.trail[-1][0]
            self.faults.setdefault(Fault(step.place, f"a path has no end: {_clause(failure.message)}"), state)
        for walked in [each for each in state.turn.walks if each.edge] + [state.walk]:
            for fault in hazards(walked):
                self.faults.setdefault(fault, state)

    def _note_rules(self, walked: Walk) -> None:
        for field in walked.flow.lists:
            if field.name not in self._met and reached_checks(walked, field):
                if (check := list_checks.broken(walked, field)) and walked.step:
                    self.unmet.setdefault(field.name, check)
                    self._held_up.add(walked.step.name)
                else:
                    self._met.add(field.name)
                    self.unmet.pop(field.name, None)

    def _note_cancellable(self, state: Position) -> None:
        walked = state.walk
        if walked.session.pause and not isinstance(state.moved, Due) and CANCEL in (ways := exits.open_to(walked)):
            sent = (step for step in walked.flow.actions if step.has_effect and walked.key(step) in walked.session.runs)
            self.cancellable_after |= {step.name: step for step in sent if not _may_undo(ways[CANCEL], step)}

    def _place(self, state: Position) -> Hashable:
        broken = (check.that.source for check in _broken_rules(state.walk))
        return self.cones.place(state.walk), state.jumps, next(broken, "")

    def _classify(self, state: Position) -> tuple[Hashable, bool]:
        """Its key, and whether it is new to any cone."""
        if state.is_over or any(map(endless_loop, state.turn.walks)):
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
        left = {each for key, sources in self._sources.items() for each in sources if each != key}
        for key, step in dead.items():
            if key not in earlier:
                self._note_dead_end(self._first[key], step, is_loop=key in left)

    def _note_dead_end(self, state: Position, step: Step, *, is_loop: bool) -> None:
        routing = self.cones.routing
        if (self._is_sampled(step) and not is_loop) or not self.proves(routing) or _relives(state.walk, routing):
            self.stuck[step.name] = step
        else:
            problem = f"a path has no end: from '{step.name}', no answer leads on to one"
            self.faults.setdefault(
                Fault(step.place, problem + ", so the user can never leave this loop" * is_loop), state
            )

    def _find_unpassed(self) -> None:
        """A failure or a refusal may have led away from a step, though no sample was ever accepted there."""
        for step in self.flow.steps:
            reached, passed = (Branch(kind, step.name) in self.witnesses for kind in ("step", "passed"))
            is_held_up = self.unmet and step.name in self._held_up
            if reached and not (passed or is_held_up) and self._is_sampled(step) and step.kind != "passing":
                self.stuck[step.name] = step

    def _is_sampled(self, step: Step) -> bool:
        cones = [self.cones.of_field(self.domains.fields[field.name]) for field in step.asks + step.sets]
        is_made_up = isinstance(step, Receiving | Person) or any(field.choosing for field in step.asks + step.sets)
        return is_made_up or any(cone & self.domains.inexact for cone in cones)


def _may_undo(cancel: Exit | None, step: Step) -> bool:
    """A flow's own cancel may undo all that lies within that flow."""
    return cancel is not None and cancel.applies_at(step)


def _broken_rules(walked: Walk) -> Iterator[Check]:
    return filter(None, (list_checks.broken(walked, field) for field in walked.flow.lists))


def _waits_for_a_correction(walked: Walk) -> bool:
    """With nothing to choose from, or a list that breaks its rule, the reply asks which earlier answer to change."""
    if any(_broken_rules(walked)):
        return True
    state, fields = walked.state, walked.open_fields(walked.step) if isinstance(walked.step, Ask) else []
    chosen = [(field, state.rules[field.path]) for field in fields if state.rules[field.path].choices]
    return any(state.wording.options(field, rules) == [] for field, rules in chosen)


def _relives(walked: Walk, routing: Names) -> bool:
    """After a jump back, a result that decides the way is still recorded. Only an answer not tried would replace it."""
    ran = [step for step in walked.flow.actions if walked.key(step) in (*walked.session.runs, *walked.session.failures)]
    later = [step for step in ran if walked.step and step.index > walked.step.index]
    return any(step.edges or not routing.isdisjoint(field.name for field in step.sets) for step in later)


def _clause(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:].rstrip(".")
