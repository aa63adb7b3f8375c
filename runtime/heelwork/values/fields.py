"""Reads a value for a field: it gives the value, or the reason why not."""

from collections.abc import Iterable

from heelwork.flow.choices import key_of, offered
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Field, Rules
from heelwork.flow.scope import TODAY
from heelwork.flow.temporal import is_date
from heelwork.payloads import Json, finite, same, unpacked, unstated
from heelwork.values.context import Context
from heelwork.values.context import Unreadable as Unreadable
from heelwork.values.reading import read, read_single
from heelwork.values.refusals import broken_rule
from heelwork.values.wording import Wording


def read_answer(wording: Wording, field: Field, rules: Rules, value: Json) -> Json | Unreadable:
    """A value as a caller sent it; None if it states nothing."""
    options = wording.options(field, rules)
    if options is None and same(value, wording.values.get(field.path)):
        return value  # An echo is no change, even of a value that would be stored otherwise today.
    if options is None and isinstance(value, int) and rules.validator.is_valid(value):
        return value
    if options and isinstance(value, str) and options.is_plain_value(value) and rules.validator.is_valid(value):
        return value
    context = answer_context(wording, field, rules)
    reading = read(value, rules.schema, context, wording.yes_or_no(field, rules) if options is None else options)
    if reading is None or isinstance(reading, Unreadable):
        return reading
    if not finite(reading):
        return context.refuse("Give a finite number.")
    return reading if rules.validator.is_valid(reading) else broken_rule(rules, reading, context)


def read_in_any_case(wording: Wording, field: Field, value: Json) -> Json:
    """An answer whose rules are undecided: its reading if all the cases that take it agree, or else `unread`."""
    readings = [read_answer(wording, field, rules, value) for rules in field.variants]
    taken = [each for each in readings if not isinstance(each, Unreadable)]
    agree = taken and all(same(taken[0], other) for other in taken)
    waits = field.choosing or (field.currency and field.currency.reads)
    return taken[0] if agree and (not waits or taken[0] is None or same(taken[0], value)) else unread(wording, value)


def unread(wording: Wording, value: Json) -> Json:
    """An answer as a session holds it until its rules are known: with the language and the day that it was given in."""
    if not isinstance(value, str | list | dict):
        return value
    return {"$unread": [value, wording.language.code, wording.values[TODAY]]}


def as_given(stored: Json) -> Json:
    """What the caller sent, for an answer that is still unread. Any other is given back as it is."""
    held = _held(stored)
    return stored if held is None else held[0]


def _held(stored: Json) -> tuple[Json, str, str] | None:
    match stored:
        case {"$unread": [value, str(code), str(day)]} if is_date(day):
            return value, code, day
    return None


def read_stored(wording: Wording, field: Field, rules: Rules | None, value: Json) -> Json | Unreadable:
    """An answer that a session holds, under the rules now in force. One that fits them is given back as it is.

    `rules` are None while they are undecided. An amount is UNDECIDED while it waits for its currency.
    """
    if isinstance(value, dict) and (held := _held(value)):
        value, code, day = held
        language = next((each for each in wording.flow.languages.values() if each.code == code), wording.language)
        return _read_late(Wording(wording.flow, {**wording.values, TODAY: day}, language), field, rules, value)
    known = rules or field.loose
    if known.validator.is_valid(value) and (not known.choices or _is_offered(wording, known, value)):
        return value
    return _read_late(wording, field, rules, value) if field.writable else read_result(wording, field, known, value)


def _read_late(wording: Wording, field: Field, rules: Rules | None, value: Json) -> Json | Unreadable:
    reading = _read_without_rules(wording, field, value) if rules is None else read_answer(wording, field, rules, value)
    if isinstance(reading, Unreadable) and field.currency and wording.evaluate(field.currency) is UNDECIDED:
        return UNDECIDED if isinstance(value, str | list) else reading
    return wording.context().refuse("This value is not allowed here.") if reading is None else reading


def _read_without_rules(wording: Wording, field: Field, value: Json) -> Json | Unreadable:
    """Before its rules are known, a value is refused only if none of them could take it."""
    if field.loose is not field.rules:
        return UNDECIDED
    readings = [read_answer(wording, field, rules, value) for rules in (field.rules, *field.cases)]
    return readings[0] if all(isinstance(each, Unreadable) for each in readings) else UNDECIDED


def read_result(wording: Wording, field: Field, rules: Rules, value: Json) -> Json | Unreadable:
    """A value as a back end or the host sent it. A system writes it the same way in every language."""
    context = wording.context(field)
    reading = _as_sent(value, rules.schema, context._replace(language=wording.flow.language("en"), today=None))
    if isinstance(reading, Unreadable):
        return reading
    filled = _without_gaps(reading)
    if not rules.validator.is_valid(reading) and not rules.validator.is_valid(filled):
        return broken_rule(rules, filled, context)
    if rules.choices and not _is_offered(wording, rules, filled):
        return read_answer(wording, field, rules, filled)
    return reading


def read_value(wording: Wording, field: Field, value: Json) -> Json:
    """What a field's `value` gives, as its declared type. What is not of that type is null."""
    if value is None or value is UNDECIDED:
        return value
    if type(value) is float and field.rules.schema.get("type") == "integer":
        return round(value) if finite(value) else None
    reading = value if field.rules.validator.is_valid(value) else read_result(wording, field, field.rules, value)
    return None if isinstance(reading, Unreadable) else reading


def answer_context(wording: Wording, field: Field, rules: Rules) -> Context:
    def allows(value: Json) -> bool:
        trial = Wording(wording.flow, {**wording.values, field.path: value}, wording.language)
        verdicts = [trial.evaluate(check.that) for check in rules.checks]
        return rules.validator.is_valid(value) and False not in verdicts

    return wording.context(field, allows)


def _is_offered(wording: Wording, rules: Rules, value: Json) -> bool:
    assert rules.choices
    keys = {key_of(each) for each, _ in offered(wording.evaluate(rules.choices))}
    return keys.issuperset(map(key_of, value if isinstance(value, list) else [value]))


def _as_sent(value: Json, schema: Json, context: Context) -> Json | Unreadable:
    """Changes only what is not of the schema's type or format, such as a number that came as text."""
    if not isinstance(schema, dict) or unstated(value):
        return value
    if schema.get("type") == "array":
        items = value if isinstance(value := unpacked(value), list) else [value]
        readings = [_as_sent(item, schema.get("items"), context) for item in items]
        return _first_refusal(readings) or readings
    if schema.get("type") == "object":
        return _object_as_sent(unpacked(value), schema.get("properties", {}), context._replace(currency=None))
    if isinstance(value, str) and _is_sent_text(value, schema):
        return value
    return read_single(value, schema, context)


def _object_as_sent(value: Json, known: dict[str, Json], context: Context) -> Json | Unreadable:
    if not isinstance(value, dict):
        return value
    readings = {key: _as_sent(item, known.get(key), context) for key, item in value.items()}
    refused = (Unreadable(f"{key}: {each.message}") for key, each in readings.items() if isinstance(each, Unreadable))
    return next(refused, readings)


def _is_sent_text(text: str, schema: dict[str, Json]) -> bool:
    if "enum" in schema:
        return text in schema["enum"]
    return schema.get("type", "string") == "string" and schema.keys().isdisjoint(("format", "pattern"))


def _first_refusal(readings: Iterable[Json]) -> Unreadable | None:
    return next((each for each in readings if isinstance(each, Unreadable)), None)


def _without_gaps(value: Json) -> Json:
    """A gap keeps its place, and breaks no rule of the items around it."""
    if isinstance(value, list):
        return [_without_gaps(item) for item in value if not unstated(item)]
    if isinstance(value, dict):
        return {key: _without_gaps(item) for key, item in value.items() if item is not None}
    return value
