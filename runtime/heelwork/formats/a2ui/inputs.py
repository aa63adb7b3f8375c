"""A view's controls as the basic catalogue's inputs."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from heelwork.flow.paths import dig
from heelwork.payloads import Json
from heelwork.presentation.controls import Control
from heelwork.values.numbers import as_decimal, notation, shifted

_MOST_CHIPS = 24
_PICKED = {"date": {"enableDate": True}, "time": {"enableTime": True}}
_PICKED["date-time"] = _PICKED["date"] | _PICKED["time"]
_ONE_A_LINE = ("text", "email", "url", "date", "time", "date-time", "duration")


class BoundComponent(NamedTuple):
    key: str
    """In the action's context: how to read it, and its path."""
    component: dict[str, Json]
    held: str | list[str]
    """What it begins with."""


def inputs(control: Control, path: str, label: str, value: Json, language: str) -> Iterator[BoundComponent]:
    """One, or for an object one for each of its parts."""
    kind = control["kind"]
    if kind == "group":
        for part in control["parts"]:
            name = part["name"]
            yield from inputs(part, f"{path}.{name}", f"{label} · {part['label']}", dig(value, [name]), language)
    elif kind in ("choice", "choices"):
        yield _picker(control, path, label, value)
    elif kind in _PICKED:
        label = f"{label} ({control['zone']})" if "zone" in control else label
        yield BoundComponent(
            f"text:{path}", {"component": "DateTimeInput", "label": label, **_PICKED[kind]}, value or ""
        )
    else:
        reading, unit, text = _as_text(control, value, language)
        is_long = kind in ("lines", "list", "json")
        # Never the `number` variant: the server reads numbers as the session's language writes them.
        variant = "obscured" if control.get("private") else "longText" if is_long else "shortText"
        field = {"component": "TextField", "label": f"{label} ({unit})" if unit else label, "variant": variant}
        yield BoundComponent(f"{reading}:{path}", field, "" if value is None else text)


def option(value: Json) -> str:
    """An option's value must be text, so it is the real one as JSON."""
    return json.dumps(value, ensure_ascii=False)


def _picker(control: Control, path: str, label: str, value: Json) -> BoundComponent:
    many, options = control["kind"] == "choices", control["options"]
    picker = {
        "component": "ChoicePicker",
        "label": label,
        "variant": "multipleSelection" if many else "mutuallyExclusive",
        "options": [{"label": each["label"], "value": option(each["value"])} for each in options],
    } | ({"filterable": True} if len(options) > _MOST_CHIPS else {"displayStyle": "chips"})
    chosen = [] if value is None else value if many else [value]
    return BoundComponent(f"{control['kind']}:{path}", picker, list(map(option, chosen)))


def _as_text(control: Control, value: Json, language: str) -> tuple[str, str, str]:
    """How it is read, the unit that its label names, and the value as it would be typed."""

    def number(shift: int) -> str:
        exact = shifted(as_decimal(value or 0), shift)
        digits = notation(language.replace("-", "_")).digits(exact, grouped=False)
        return f"-{digits}" if exact < 0 else digits

    match control["kind"]:
        case "money":
            return f"money{control['currency']}", control["currency"], number(-control["digits"])
        case "percent":
            return "percent", "%", number(2)
        case "number" | "integer":
            return "text", "", number(0)
        case "list" if control["item"]["kind"] in _ONE_A_LINE:
            return "lines", "", "\n".join(value or ())
        case "list" | "json":
            return "text", "JSON", option(value)
    return "text", "", str(value)
