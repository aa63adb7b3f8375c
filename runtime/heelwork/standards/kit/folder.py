"""Writes an outline as a flow folder that reads as if a person had written it."""

import io
import json
import textwrap
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from heelwork.flow.document import MAX_BYTES
from heelwork.flow.faults import Place, fault
from heelwork.payloads import Json
from heelwork.standards.kit.outline import Outline
from heelwork.standards.kit.prose import for_models, identifier, line, statements

_ONE_LINE = 90
_ACTIONS = '''"""This flow's checks and tools. Add your own here, and name them in flow.yaml."""
'''


def write_folder(flow: Outline, out: Path) -> None:
    files = {"flow.yaml": _flow_file(flow).encode(), "actions.py": _actions_file(flow).encode()}
    if len(files["flow.yaml"]) > MAX_BYTES:
        raise flow.too_large()
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise fault(Place(out), "this folder is not empty, and nothing in it is overwritten: name a new one")
        for name, content in files.items():
            (out / name).write_bytes(content)
    except OSError as error:
        raise fault(Place(out), f"cannot be written: {error.strerror}") from None


def _flow_file(flow: Outline) -> str:
    pack, source = flow.pack, flow.pack.source
    remarks = for_models(
        f"Imported from the agent kit {source.pack_id} {source.version}. It is yours to edit.", *flow.notes
    )
    header = {
        "flow": identifier(source.pack_id),
        "title": line(source.title),
        "description": for_models(
            pack.kit.summary or source.summary or source.title, *pack.rules, *statements(source.boundaries)
        ),
        "keep_intent": False,
    }
    fields = [_yaml({name: keys}, "  ") for name, keys in flow.fields.items()]
    steps = [f"  # {heading}\n{_yaml(steps, '  ')}" for heading, steps in flow.sections.items()]
    top = textwrap.indent(remarks, "# ") + "\n" + _yaml(header, "")
    return "\n".join([top, "fields:\n" + "\n".join(fields), "steps:\n" + "\n".join(steps)])


def _actions_file(flow: Outline) -> str:
    used = {*(field.get("parse") for field in flow.fields.values()), *(step.get("call") for step in flow.steps)}
    if not (names := sorted(filter(None, used))):
        return _ACTIONS
    return (
        f"{_ACTIONS}\nfrom heelwork.standards.kit.actions import {', '.join(names)}\n\n__all__ = {json.dumps(names)}\n"
    )


def _yaml(value: Json, indent: str) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = MAX_BYTES  # Text is wrapped where its meaning allows, by `prose`.
    yaml.dump(_styled(value, 0), text)
    return textwrap.indent(text.getvalue(), indent)


def _styled(value: Json, depth: int) -> Json:
    """Copies, so that nothing becomes an alias. Short collections within a field or a step take one line."""
    if isinstance(value, str):
        return _styled_text(value)
    if isinstance(value, dict):
        node: Json = CommentedMap((_styled(key, depth), _styled(item, depth + 1)) for key, item in value.items())
    elif isinstance(value, list):
        node = CommentedSeq(_styled(item, depth + 1) for item in value)
    else:
        return value
    if depth > 1 and len(text := json.dumps(value)) <= _ONE_LINE and "\\n" not in text:
        node.fa.set_flow_style()
    return node


def _styled_text(text: str) -> Json:
    lines = text.split("\n")
    if len(lines) > 1 and all(each and each == line(each) for each in lines):
        return LiteralScalarString(text)
    is_plain = text.isprintable() and text != "<<" and "?" not in text and ":" not in text
    return text if is_plain else DoubleQuotedScalarString(text)
