"""A flow as a diagram: as data, as Mermaid and as DOT."""

import os
import re
from pathlib import Path
from typing import Literal, NamedTuple

from heelwork.flow.compiled import Flow
from heelwork.flow.faults import Place
from heelwork.flow.model import Check, Step
from heelwork.flow.spec import EachSpec


class Node(NamedTuple):
    id: str
    """Safe as a name in any diagram language."""
    kind: str
    """The step's verb, or `start`, or `when` for the condition before a step."""
    label: str
    step: str
    """The step's id, as dialogues and replies have it."""
    file: str
    """Relative to the flow's folder."""
    line: int


class Link(NamedTuple):
    source: str
    target: str
    label: str = ""
    kind: Literal["next", "jump"] = "next"


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[Link]


def graph(flow: Flow) -> Graph:
    nodes = [Node("start", "start", flow.id, "", *_place(flow, flow.spec.at("flow")))]
    edges = [Link("start", _entry(flow, 0, None))]
    for step in flow.steps:
        name = f"s{step.index}"
        if _is_guarded(step):
            assert step.when
            nodes.append(Node(f"if_{name}", "when", step.when.source, step.name, *_place(flow, step.spec.at("when"))))
            edges.append(Link(f"if_{name}", name if _is_drawn(step) else _entry(flow, step.index + 1, step), "yes"))
            edges.append(Link(f"if_{name}", _entry(flow, step.after, step), "no"))
        if _is_drawn(step):
            nodes.append(Node(name, step.verb, step.label, step.name, *_place(flow, step.place)))
            edges += _leaving(flow, step)
        if checks := _checks(flow, step):
            label = " and ".join(f"({each.that.source})" if checks[1:] else each.that.source for each in checks)
            nodes.append(Node(f"check_{name}", "when", label, step.name, *_place(flow, checks[0].message.place)))
            edges.append(Link(f"check_{name}", _entry(flow, step.after, step), "yes"))
            edges.append(Link(f"check_{name}", name, "no: what to change?", "jump"))
    for number, exit in enumerate(flow.exits.values()):
        nodes.append(
            Node(f"exit{number}", "start", f"exit {exit.namespace.steps}{exit.name}", "", *_place(flow, exit.place))
        )
        edges.append(Link(f"exit{number}", _entry(flow, exit.target, None), kind="jump"))
    return Graph(nodes, [edge for edge in edges if edge.target])


def mermaid(diagram: Graph) -> str:
    shapes = {"start": "([%s])", "end": "([%s])", "when": "{%s}", "call": "[[%s]]", "http": "[[%s]]"}
    shapes |= {"person": "{{%s}}", "wait": "{{%s}}", "each": "[/%s/]", "flow": "[[%s]]"}
    lines = [f"{node.id}{shapes.get(node.kind, '[%s]') % _for_mermaid(node.label)}" for node in diagram.nodes]
    for edge in diagram.edges:
        label = f"|{_for_mermaid(edge.label)}|" if edge.label else ""
        lines.append(f"{edge.source} {'-.->' if edge.kind == 'jump' else '-->'}{label} {edge.target}")
    return "\n  ".join(["flowchart TD", *lines])


def dot(diagram: Graph) -> str:
    shapes = {"start": "oval", "end": "oval", "when": "diamond", "call": "component", "http": "component"}
    shapes |= {"person": "hexagon", "wait": "hexagon", "each": "parallelogram", "flow": "box3d"}
    lines = [
        f"{node.id} [label={_for_dot(node.label)}, shape={shapes.get(node.kind, 'box')}];" for node in diagram.nodes
    ]
    for edge in diagram.edges:
        style = "dashed" if edge.kind == "jump" else "solid"
        lines.append(f"{edge.source} -> {edge.target} [label={_for_dot(edge.label)}, style={style}];")
    return "\n  ".join([f"digraph {_for_dot(diagram.nodes[0].label)} {{", *lines]) + "\n}"


def _leaving(flow: Flow, step: Step) -> list[Link]:
    name, edges = f"s{step.index}", []
    for label, edge in step.edges.items():
        words = ["" if step.verb == "goto" else label, f"at most {edge.max} times" if edge.max else ""]
        target = _entry(flow, edge.target, None if label else step)
        edges.append(Link(name, target, ", ".join(filter(None, words)), "jump"))
    if step.verb == "each":
        edges.append(Link(name, _entry(flow, step.index + 1, None), "next item"))
        edges.append(Link(name, f"s{step.after - 1}" if _asks_another(flow, step) else _beyond(flow, step), "no more"))
    elif _is_another(step):
        loop = next(each for each in flow.steps if each.spec is step.spec and each.after == step.after)
        edges += [Link(name, f"s{loop.index}", "yes"), Link(name, _beyond(flow, loop), "no")]
    elif step.falls_through:
        edges.append(Link(name, _entry(flow, step.index + 1, step)))
    return edges


def _checks(flow: Flow, step: Step) -> tuple[Check, ...]:
    """A list's checks are drawn after the first `each` that goes through it."""
    if step.verb != "each" or any(each.asks == step.asks for each in flow.steps[: step.index]):
        return ()
    return step.asks[0].rules.checks


def _beyond(flow: Flow, loop: Step) -> str:
    return f"check_s{loop.index}" if _checks(flow, loop) else _entry(flow, loop.after, loop)


def _asks_another(flow: Flow, loop: Step) -> bool:
    return _is_another(closing := flow.steps[loop.after - 1]) and closing.spec is loop.spec


def _entry(flow: Flow, index: int, origin: Step | None) -> str:
    """The node that a walk meets first at this index. From the last step of an `each`, that is its head."""
    for loop in reversed(flow.steps[: origin.index]) if origin else ():
        if origin and isinstance(loop.spec, EachSpec) and origin.index < loop.after:
            last = loop.after - _asks_another(flow, loop)
            if index >= last:
                return f"s{loop.index}"
    if index >= len(flow.steps):
        return ""
    step = flow.steps[index]
    return f"if_s{index}" if _is_guarded(step) else f"s{index}" if _is_drawn(step) else _entry(flow, index + 1, origin)


def _is_another(step: Step) -> bool:
    return step.verb == "ask" and isinstance(step.spec, EachSpec)


def _is_guarded(step: Step) -> bool:
    return step.when is not None and not _is_another(step)


def _is_drawn(step: Step) -> bool:
    return step.verb != "steps" and not step.is_implied


def _place(flow: Flow, place: Place) -> tuple[str, int]:
    return Path(os.path.relpath(place.file, flow.folder)).as_posix(), place.line


def _for_mermaid(text: str) -> str:
    return '"' + re.sub(r'["#&<>`|%]', lambda char: f"#{ord(char[0])};", " ".join(text.split())) + '"'


def _for_dot(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", " ".join(text.split())) + '"'
