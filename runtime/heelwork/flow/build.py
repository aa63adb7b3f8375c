"""Puts a flow together from its spec."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import Values
from heelwork.flow.faults import Faults, Place
from heelwork.flow.field_shapes import Shapes, check_rows, check_types
from heelwork.flow.fields import compile_field
from heelwork.flow.model import LOCALE, OUTCOMES, Selection
from heelwork.flow.paths import Namespace, of_first_item
from heelwork.flow.privacy import spread_privacy
from heelwork.flow.routes import check_routes
from heelwork.flow.scope import NOW, TODAY, Scope
from heelwork.flow.soundness import check_nesting, check_renames, check_steps
from heelwork.flow.spec import ConfirmSpec, EachSpec, FieldSpec, FlowSpec, PersonSpec, SubflowSpec
from heelwork.flow.step_kinds import Action, Http, Person
from heelwork.flow.steps import each_spec
from heelwork.flow.subflows import InliningCompiler
from heelwork.payloads import Json, digest

FindFunction = Callable[[str, Place], Callable[..., Json] | None]


def build(spec: FlowSpec, find_function: FindFunction, faults: Faults, **facts: Json) -> Flow:
    """The flow with one item in each list. `facts` are the parts of a Flow that come from its folder."""
    implied, anothers = _imply(spec, Namespace()), frozenset(_anothers(spec, Namespace()))

    def unrolled(sizes: Mapping[str, int], scope: Scope) -> Flow:
        scope.declare(spec.fields, sizes, None)
        fields = {path: compile_field(path, each, implied.get(each.name, {})) for path, each in scope.declared.items()}
        scope.shapes.infer(fields, scope.groups, scope.faults)
        compiler = InliningCompiler(spec.steps, fields, scope)
        spread_privacy(fields)
        flow = Flow(
            id=spec.flow,
            spec=spec,
            fields=fields,
            groups={name: tuple(paths) for name, paths in scope.groups.items()},
            steps=compiler.steps,
            exits=compiler.exits(spec, scope),
            another=compiler.another,
            everything=Selection(scope.part(path, path) for path in fields),
            resize=resize,
            **facts,
        )
        _need_currencies(flow)
        _order(flow, scope.faults)
        flow.read_early = _read_early(flow)
        flow.reads_today, flow.reads_now = TODAY in scope.built_ins, NOW in scope.built_ins
        for action in flow.actions:
            action.fingerprint = _fingerprint(flow, action)
        for step in flow.steps:
            if isinstance(step, Person):
                step.covers = _covered(flow, step)
        _mark_readers(flow)
        return flow

    @lru_cache(64)
    def with_lengths(lengths: tuple[tuple[str, int], ...]) -> Flow:
        return unrolled(
            dict(lengths), Scope(Faults(), find_function, anothers=anothers, shapes=Shapes(loaded=scope.shapes))
        )

    def resize(answers: Values) -> Flow:
        return with_lengths(tuple(_lengths(loaded, answers).items()))

    scope = Scope(faults, find_function, anothers=anothers)
    loaded = unrolled({}, scope)
    check_types(scope.compiled, faults)
    check_rows(loaded.lists, faults)
    check_nesting(loaded, faults)
    check_steps(loaded, faults)
    check_routes(loaded, faults)
    check_renames(loaded, faults)
    return loaded


def _lengths(loaded: Flow, answers: Values) -> dict[str, int]:
    """Of each list by path. One that lies in another is there once for each of that one's items."""
    lengths: dict[str, int] = {}
    for field in loaded.lists:
        paths = [field.path]
        if field.item:
            outer = [path for path in lengths if of_first_item(path) == field.owner]
            within = field.path.removeprefix(field.item.path)
            paths = [f"{path}.{place}{within}" for path in outer for place in range(lengths[path])]
        lengths |= {path: max(answers.get(path) or 0, field.rules.default) for path in paths}
    return lengths


def _imply(spec: FlowSpec, namespace: Namespace) -> dict[str, dict[str, Json]]:
    """Keywords that go without saying. A person's outcome needs no declaration at all."""
    implied: dict[str, dict[str, Json]] = {}
    for step in each_spec(spec.steps):
        match step:
            case ConfirmSpec(confirm=name) | EachSpec(another=str(name)):
                implied[namespace.qualified(name)] = {"type": "boolean"}
            case SubflowSpec() if linked := step._linked:
                implied |= _imply(linked.flow, linked.namespace)
            case PersonSpec(person=name):
                implied[namespace.qualified(name)] = {"enum": list(OUTCOMES)}
                if name not in spec.fields and "." not in name:
                    outcome = spec.fields[name] = FieldSpec.model_validate({})
                    outcome._node = step._node
    return implied


def _anothers(spec: FlowSpec, namespace: Namespace) -> Iterator[str]:
    for step in each_spec(spec.steps):
        if isinstance(step, EachSpec) and step.another:
            yield namespace.qualified(step.another)
        elif isinstance(step, SubflowSpec) and (linked := step._linked):
            yield from _anothers(linked.flow, linked.namespace)


def _need_currencies(flow: Flow) -> None:
    """An amount is read once its currency is known, unless the currency itself waits for the amount."""
    for field in flow.fields.values():
        if field.currency and field.path not in flow.behind(field.currency.reads):
            field.needs |= field.currency.reads
            if field.origin == "answer":
                field.units = field.currency.reads


def _order(flow: Flow, faults: Faults) -> None:
    needs = {path: sorted(field.needs) for path, field in flow.fields.items()}
    while True:
        try:
            flow.order = tuple(flow.fields[path] for path in TopologicalSorter(needs).static_order())
            break
        except CycleError as error:
            cycle = error.args[1][::-1]
            chain = " depends on ".join(flow.fields[path].name for path in cycle)
            place = flow.fields[cycle[0]].spec.at("value" if flow.fields[cycle[0]].value else "when")
            faults.add(place, f"a cycle, {chain}: remove one of these dependencies")
            needs[cycle[0]].remove(cycle[1])
    rank = {field.path: index for index, field in enumerate(flow.order)}
    affects = {path: {path} for path in rank}
    for field in reversed(flow.order):
        field.affects = tuple(flow.fields[path] for path in sorted(affects[field.path], key=rank.__getitem__))
        for path in needs[field.path]:
            affects[path] |= affects[field.path]


def _fingerprint(flow: Flow, step: Action) -> str:
    target = [step.method, step.url.source] if isinstance(step, Http) else step.spec.model_dump(include={"call"})
    if not step.pure:
        return digest(target, 6)
    code = step.headers if isinstance(step, Http) else flow.code
    return digest([target, code, [(step.picks[field.path], field.rules.schema) for field in step.sets]], 6)


def _covered(flow: Flow, person: Person) -> frozenset[str]:
    covered: set[str] = set()
    for step in reversed(flow.steps[person.index + 1 :]):
        is_source = isinstance(step, Action) and any(field.path in covered for field in step.sets)
        if is_source or person.id in step.needs:
            covered = covered.union(*(each.uses.reads for each in flow.steps[step.index : step.after]))
            covered |= {step.item.list_path} if step.item and step.item != person.item else set()
        covered |= Selection(part for part in step.passes if part.name in covered).reads
    covered = flow.with_sources(covered)
    return frozenset(covered.difference(field.path for field in person.sets))


def _mark_readers(flow: Flow) -> None:
    """Notes how far back each change reaches, so that a walk knows when it may go on from where it stopped."""
    first: dict[str, int] = {}
    flow.resumable_until = len(flow.steps)
    for step in reversed(flow.steps):
        read = [*step.reads, *(field.path for field in step.asks + step.sets)]
        read += step.guard.reads if step.guard else ()
        read += step.covers if isinstance(step, Person) else ()
        first |= dict.fromkeys(read, step.index)
        forgets_ahead = any(not edge.back and (edge.paths or edge.steps) for edge in step.edges.values())
        if forgets_ahead or step.expires:
            flow.resumable_until = step.index
    # The language decides how every answer is read.
    first[LOCALE] = -1
    for field in flow.order:
        field.first_reader = min(first.get(each.path, len(flow.steps)) for each in field.affects)


def _read_early(flow: Flow) -> frozenset[str]:
    read: set[str] = set()
    early: set[str] = set()
    for step in flow.steps:
        read |= flow.behind(step.guard.reads if step.guard else ())
        early |= read.intersection(field.path for field in step.asks)
        read |= flow.behind(step.uses.reads.union(*(field.needs for field in step.asks + step.sets)))
    return frozenset(early)
