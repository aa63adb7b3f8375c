"""A button's press as a call.

A2UI's inputs hold only text and lists of text, so each value's key in an action's context says how to read it:
`choice:size`, `moneyEUR:budget`. Reading needs no session, so a press that is sent again is the same call.
"""

import re
from typing import Annotated, Literal, NamedTuple

import msgspec

from heelwork.errors import CallError
from heelwork.payloads import Json
from heelwork.values.money import in_major_units

_KEY = re.compile(r"(text|lines|percent|choices|choice|money[^:]+):.+")


class Press(NamedTuple):
    surface_id: str
    session_id: str
    call: dict[str, Json] | None
    """None if it only opens or closes a row's editor."""
    editing: str
    """The field whose editor it opens, or was pressed in."""
    entered: dict[str, Json]
    """What the inputs held, by their keys."""
    unanswered: set[str]
    """The paths of those that held nothing."""


class _Action(msgspec.Struct, rename="camel"):
    name: Literal["continue", "reset", "edit"]
    surface_id: str
    context: dict[str, Json]


class _Context(msgspec.Struct, rename="camel"):
    session_id: Annotated[str, msgspec.Meta(min_length=1)]
    pause_id: str = ""
    editing: str = ""
    optional: list[str] = []
    """Fields that are skipped if nothing was entered for them."""
    forget: list[str] = []
    exit: str = ""
    filled: list[str] = []
    """The keys of an object's parts that had a value."""


def read_press(message: Json) -> Press | None:
    """None unless it is a client's `action` message. Raises CallError for one that no surface of ours sends."""
    if not (isinstance(message, dict) and isinstance(message.get("action"), dict)):
        return None
    try:
        action = msgspec.convert(message["action"], _Action)
        context = msgspec.convert(action.context, _Context)
        entered = {key: held for key, held in action.context.items() if _KEY.fullmatch(key)}
        values = _values(entered)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CallError("invalid_call", f"Send the action as the surface's button made it: {error}.") from None
    updates = {path: value for path, value in values.items() if value is not None}
    call = _call(action.name, context, updates)
    return Press(action.surface_id, context.session_id, call, context.editing, entered, values.keys() - updates.keys())


def _call(action: str, context: _Context, updates: dict[str, Json]) -> dict[str, Json] | None:
    skip = [field for field in context.optional if not _is_answered(field, updates)]
    if action == "edit" or (action == "reset" and not (updates or skip or context.forget)):
        return None
    # Objects merge, so only forgetting the old one takes a part out of it.
    loses_part = updates and any(key.partition(":")[2] not in updates for key in context.filled)
    return {
        "action": action,
        "sessionId": context.session_id,
        "pauseId": context.pause_id,
        "stateUpdates": {path: value for path, value in updates.items() if path not in skip},
        "skip": skip,
        "forget": [context.editing] if loses_part else context.forget,
    } | ({"exit": context.exit} if context.exit else {})


def _is_answered(field: str, updates: dict[str, Json]) -> bool:
    return any(f"{path}.".startswith(f"{field}.") for path, value in updates.items() if value != [])


def _values(entered: dict[str, Json]) -> dict[str, Json]:
    values = {}
    for key, held in entered.items():
        kind, _, path = key.partition(":")
        values[path] = _value(kind, held)
    return values


def _value(kind: str, held: Json) -> Json:
    """None if nothing was entered."""
    if kind in ("choice", "choices"):
        chosen = [msgspec.json.decode(each) for each in msgspec.convert(held or [], list[str])]
        return chosen if kind == "choices" else next(iter(chosen), None)
    text = msgspec.convert("" if held is None else held, str).strip()
    if kind == "lines":
        return [line for line in text.splitlines() if line.strip()]
    if text and kind == "percent":
        return f"{text.removesuffix('%')}%"
    if text and kind.startswith("money"):
        return in_major_units(text, kind.removeprefix("money"))
    return text or None
