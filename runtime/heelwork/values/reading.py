"""Forgiving, never guessing: gives a value's one sensible reading under a JSON Schema, or why it has none."""

import re
from collections.abc import Sequence

from heelwork.payloads import Json, unpacked, unstated
from heelwork.values.context import Context, Unreadable, anything
from heelwork.values.kinds import MONEY, TEXT, Kind, kind_of, write_single
from heelwork.values.money import mixes_units
from heelwork.values.number_lists import numbers_in, with_plain_marks
from heelwork.values.options import Options
from heelwork.values.text import clean, fold, spelled
from heelwork.values.vocabulary import any_of, understood

MAX_TEXT = 10_000
"""Characters in an answer whose field has no `maxLength`."""

_MAX_PIECES = 4
"""One item may have commas of its own, as in "Saturday, April 3, 2021"."""
_REGIONAL = re.compile(r"([a-z]{2,3})[-_][a-z0-9_-]+")


def read(value: Json, schema: Json, context: Context, options: Options | None = None) -> Json | Unreadable:
    """An answer. None if it states nothing. `options` are the allowed values; in an array, those of its items."""
    schema = schema if isinstance(schema, dict) else {}
    name = schema.get("type")
    if name == "array":
        return _read_list(unpacked(value), schema, context._replace(allows=anything), options)
    if name == "object":
        return _read_object(unpacked(value), schema, context)
    if isinstance(value, str):
        most = schema.get("maxLength", MAX_TEXT)
        # Counted before it is composed, which can shorten it, and which takes long for a very long text.
        if len(value) > (max(3 * most, MAX_TEXT) if "maxLength" in schema else most):
            return context.refuse("Its length must be at most {rule}.", rule=most)
        if not clean(value):
            return None
    elif isinstance(value, dict | list) and not name and options is None and "enum" not in schema:
        return _read_untyped(value, context)
    return None if value is None else read_single(value, schema, context, options)


def read_single(value: Json, schema: dict[str, Json], context: Context, options: Options | None = None) -> Json:
    """A value that is no list or object. Gives Unreadable if it has no reading."""
    kind = kind_of(schema, is_money=context.currency is not None)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if options is None and "enum" in schema:
        options = _options_of(schema, context)
    if options is not None:
        option = options.find(value, kind, context)
        return options.refusal(context) if option is None else option.value
    reading = _as_kind(value, kind, schema.get("type"), context)
    return with_example(reading, schema, context) if isinstance(reading, Unreadable) else reading


def _as_kind(value: Json, kind: Kind, type_name: Json, context: Context) -> Json | Unreadable:
    if isinstance(value, str):
        return kind.read(clean(value), context)
    if kind is MONEY and type_name == "integer" and isinstance(value, float) and not value.is_integer():
        # Told to give a whole number, a model would send 49.99 as 50, which is half a euro.
        return context.refuse("Give the amount as text, with its currency.")
    if type(value) in kind.stored or not isinstance(type_name, str):
        return value
    if kind.read is TEXT.read:
        return str(value) if type(value) is int else context.refuse("Give this as text.")
    # Each reader says what it would take, if it is given a text that means nothing.
    return kind.read("?", context)


def with_example(refusal: Unreadable, schema: dict[str, Json], context: Context) -> Unreadable:
    """Adds a value that the field would take, as the language writes it, if one is at hand."""
    kind = kind_of(schema, is_money=context.currency is not None)
    bounds = [schema[key] for key in ("minimum", "maximum") if key in schema]
    for sample in (*schema.get("examples", ()), *kind.samples(context), *bounds):
        if type(sample) in kind.stored and context.allows(sample):
            # A date's refusal names the ISO form, which is the same in every language.
            example = sample if kind.name == "date" else write_single(sample, schema, context)
            return context.refuse("{reason} For example: {example}", reason=refusal.message, example=example)
    return refusal


def _options_of(schema: dict[str, Json], context: Context) -> Options:
    labels = (
        spelled(each) if isinstance(each, dict | list) else write_single(each, schema, context)
        for each in schema["enum"]
    )
    return Options(zip(schema["enum"], labels, strict=True))


def _read_list(value: Json, schema: dict[str, Json], context: Context, options: Options | None) -> Json:
    each = schema["items"] if isinstance(schema.get("items"), dict) else {}
    if options is None and "enum" in each:
        options = _options_of(each, context)
    if isinstance(value, str) and len(value) <= MAX_TEXT:
        value = _items_in(clean(value), each, context, options)
        if isinstance(value, Unreadable):
            return value
    items = value if isinstance(value, list) else [value]
    stated = [item for item in items if not unstated(item)]
    if len(stated) > schema.get("maxItems", len(stated)):
        return context.refuse("Give at most {rule}.", rule=schema["maxItems"])
    readings = _read_each(stated, each, context, options)
    # Padding alone says nothing, while an empty list says "none".
    return None if items and readings == [] else readings


def _read_each(items: list[Json], schema: Json, context: Context, options: Options | None) -> list[Json] | Unreadable:
    readings = []
    for item in items:
        if isinstance(reading := read(item, schema, context, options), Unreadable):
            return reading
        if reading is not None:
            readings.append(reading)
    return readings


def _items_in(text: str, schema: dict[str, Json], context: Context, options: Options | None) -> list[str] | Unreadable:
    """A list that was given as text. Free text is one item, since its commas may be its own."""
    kind = kind_of(schema, is_money=context.currency is not None)
    if options is None and kind is TEXT:
        return [text]
    if options is None and int in kind.stored:
        text = with_plain_marks(text)
        items = numbers_in(text, _cut(text, kind, context, None), kind, context)
        if kind is MONEY and context.currency and isinstance(items, list) and mixes_units(items):
            return context.refuse("Give each amount with its currency.")
        return items
    return _cut(text, kind, context, options)


def _cut(text: str, kind: Kind, context: Context, options: Options | None) -> list[str]:
    joining = any_of(word for words in understood(context.language.locale) for word in words.conjunctions)
    # Between digits, a comma is part of a number.
    comma = "," if options is not None and kind is not MONEY else r"(?<!\d),|,(?!\d)"
    pieces = re.split(f"((?:{comma}|[;、，\n])(?: (?:{joining}) )?| (?:{joining}) )", text)
    if not text or _is_item(text, kind, context, options):
        return [text]
    if fold(text) == fold(context.language.say("None")):
        return []
    items, start = [], 0
    while start < len(pieces):
        # The longest run of pieces that is one item. Every other piece is a separator.
        end = min(start + 2 * _MAX_PIECES - 1, len(pieces))
        while end > start + 1 and not _is_item("".join(pieces[start:end]), kind, context, options):
            end -= 2
        items.append("".join(pieces[start:end]))
        start = end + 1
    return items


def _is_item(text: str, kind: Kind, context: Context, options: Options | None) -> bool:
    if options is not None:
        return options.find(text, kind, context) is not None
    if kind.name == "email" and text.count("@") > 1:
        return False
    return not isinstance(kind.read(text, context), Unreadable)


def _read_object(value: Json, schema: dict[str, Json], context: Context) -> Json:
    if not isinstance(value, dict):
        return context.refuse("Give an object with named values.")
    known, readings = schema.get("properties", {}), {}
    inner = context._replace(currency=None, allows=anything)
    for key, item in value.items():
        if len(key) > MAX_TEXT:
            return context.refuse("It has a key that is not allowed.")
        reading = read(item, known[key], inner) if key in known else _read_untyped(item, inner)
        if isinstance(reading, Unreadable):
            return Unreadable(f"{key}: {reading.message}") if key in known else reading
        if reading is not None:
            readings[key] = reading
    return readings


def _read_untyped(value: Json, context: Context) -> Json:
    """What no schema describes is data: it stays as it is, within the limit on text."""
    todo = [value]
    while todo:
        item = todo.pop()
        if isinstance(item, dict | list):
            todo += [*item, *item.values()] if isinstance(item, dict) else item
        elif isinstance(item, str) and len(item) > MAX_TEXT:
            return context.refuse("Its length must be at most {rule}.", rule=MAX_TEXT)
    return value


def read_locale(value: Json, known: Sequence[Json]) -> Json:
    """`sv-SE` is `sv`, unless the flow has the region itself."""
    if not isinstance(value, str):
        return value
    tag = value.strip().lower().replace("_", "-")
    for code in known:
        if str(code).lower().replace("_", "-") == tag:
            return code
    regional = _REGIONAL.fullmatch(tag)
    return regional[1] if regional else tag
