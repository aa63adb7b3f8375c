"""A flow's graph, with the way that a session has taken through it."""

from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from heelwork.authoring.graph import Graph, graph
from heelwork.engine.walk import Move, Walk, walk
from heelwork.flow.compiled import Flow
from heelwork.flow.model import Edge, Step
from heelwork.payloads import Json
from heelwork.presentation.standing import Standing


def diagram(flow: Flow, session: Standing | None) -> dict[str, Json]:
    drawn = graph(flow)
    visits = [("start", ""), *_visits(drawn, session.result.walk)] if session else []
    taken = set(_links(drawn, visits))
    passed, current = {node for node, _ in visits}, visits[-1][0] if visits else ""
    items = _item_labels(session.result.walk) if session else {}
    nodes = [
        each._replace(label=each.label + items.get(each.step, "")) if each.kind == "each" else each
        for each in drawn.nodes
    ]
    return {
        "nodes": [each._asdict() | {"taken": each.id in passed, "current": each.id == current} for each in nodes],
        "edges": [each._asdict() | {"taken": index in taken} for index, each in enumerate(drawn.edges)],
    }


def _visits(drawn: Graph, walked: Walk) -> Iterator[tuple[str, str]]:
    """Each node in turn, with the name of the edge by which it was left, if that has one."""
    conditions = {node.step: node.id for node in drawn.nodes if node.kind == "when"}
    steps = {node.step: node.id for node in drawn.nodes if node.kind != "when"}
    for step, move in _of_last_items(_trail(walked)):
        name = step.name
        if name in conditions:
            yield conditions[name], "no" if move is None else "yes"
        # A full list's "another?" is skipped, but is drawn without a condition before it.
        if name in steps and (move is not None or name not in conditions):
            yield steps[name], move.name if isinstance(move, Edge) else ""


def _of_last_items(trail: list[tuple[Step, Move | None]]) -> list[tuple[Step, Move | None]]:
    """A list's steps are drawn once, so they show the way of one item: the last that the walk came to."""
    last = {item.list_path: item for step, _ in trail if step.item for item in step.item.chain}
    return [
        (step, move)
        for step, move in trail
        if not step.item or all(last[each.list_path] == each for each in step.item.chain)
    ]


def _item_labels(walked: Walk) -> dict[str, str]:
    """For each `each` step, by name, which of its items is shown."""
    trail = [step for step, _ in _of_last_items(_trail(walked))]
    places = {item.list_path: item.place + 1 for step in trail if step.item for item in step.item.chain}
    loops = {step.name: step.asks[0].path for step in trail if step.verb == "each"}
    return {name: f": item {places[path]}" for name, path in loops.items() if path in places}


def _trail(walked: Walk) -> list[tuple[Step, Move | None]]:
    """A walk begins at the last `once` step that was sent. Without the locks, one shows the way there."""
    if not walked.start:
        return walked.trail
    session = walked.session
    runs = {key: replace(run, locks=None) for key, run in session.runs.items()}
    unlocked = walk(walked.flow, replace(session, runs=runs))
    return [each for each in unlocked.trail if each[0].index < walked.start] + walked.trail


def _links(drawn: Graph, visits: list[tuple[str, str]]) -> Iterator[int]:
    """The index of each edge between two visits."""
    heads = [node.id for node in drawn.nodes if node.kind == "each"]

    def between(source: str, target: str, name: str = "") -> list[int]:
        found = [index for index, edge in enumerate(drawn.edges) if (edge.source, edge.target) == (source, target)]
        named = [index for index in found if drawn.edges[index].label.partition(",")[0] == name]
        return (named or found)[:1]

    for (source, name), (target, _) in pairwise(visits):
        # A walk has each item's steps written out, where the graph goes back through the head of the `each`.
        detours = (between(source, head, name) + between(head, target) for head in heads)
        yield from between(source, target, name) or next((each for each in detours if len(each) == 2), [])
