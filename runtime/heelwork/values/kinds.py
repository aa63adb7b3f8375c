"""The kinds of value: which one a field is, and each one's reader and writer."""

from collections.abc import Callable, Iterable
from datetime import date, timedelta
from typing import NamedTuple

from heelwork.payloads import Json
from heelwork.values.booleans import read_boolean, write_boolean
from heelwork.values.context import Context
from heelwork.values.date_times import read_date_time, write_date_time
from heelwork.values.dates import read_date, write_date
from heelwork.values.durations import read_duration, write_duration
from heelwork.values.money import read_money, write_money
from heelwork.values.numbers import read_figure, read_integer, read_number, write_number, write_percent
from heelwork.values.text import one_line, read_email, read_text
from heelwork.values.times import read_time, write_time


class Kind(NamedTuple):
    name: str
    stored: tuple[type, ...]
    read: Callable[[str, Context], Json]
    """Gives the value that a text means, or Unreadable."""
    write: Callable[[Json, Context], str]
    samples: Callable[[Context], Iterable[Json]] = lambda _: ()
    """Values from which a refusal takes its example."""


def _write_text(text: str, _: Context) -> str:
    return one_line(text)


def _some_days(context: Context) -> list[str]:
    today = context.today or date(2026, 1, 30)
    return [(today + timedelta(days)).isoformat() for days in (1, -1, 7, 30, 90, 365, -365, -30 * 365, 0)]


def _some_times(_: Context) -> list[str]:
    return ["14:30:00", "19:30:00", "09:30:00", "12:00:00"]


def _some_instants(context: Context) -> list[Json]:
    return [read_date_time(f"{day}T{time}", context) for day in _some_days(context) for time in _some_times(context)]


_NUMBER = (int, float)
_ONE_LINE = 200

TEXT = Kind("text", (str,), read_text, _write_text)
BOOLEAN = Kind("boolean", (bool,), read_boolean, write_boolean)
NUMBER = Kind("number", _NUMBER, read_number, write_number, lambda _: (2.5, 12))
MONEY = Kind("money", _NUMBER, read_money, write_money, lambda context: (1250, 125_000) if context.currency else ())
_UP_TO_100 = NUMBER._replace(read=read_figure)

_BY_FORMAT = {
    "date": Kind("date", (str,), read_date, write_date, _some_days),
    "time": Kind("time", (str,), read_time, write_time, _some_times),
    "date-time": Kind("date-time", (str,), read_date_time, write_date_time, _some_instants),
    "duration": Kind("duration", (str,), read_duration, write_duration, lambda _: ("PT2H", "PT30M", "P3D")),
    "percent": Kind("percent", _NUMBER, read_number, write_percent, lambda _: (0.25, 0.05)),
    "email": TEXT._replace(name="email", read=read_email),
    "uri": TEXT._replace(name="url", samples=lambda _: ["https://example.com/"]),
    "hostname": TEXT._replace(samples=lambda _: ["example.com"]),
    "ipv4": TEXT._replace(samples=lambda _: ["192.0.2.1"]),
    "ipv6": TEXT._replace(samples=lambda _: ["2001:db8::1"]),
    "uuid": TEXT._replace(samples=lambda _: ["123e4567-e89b-42d3-a456-426614174000"]),
}
_BY_TYPE = {
    "string": TEXT,
    "boolean": BOOLEAN,
    "number": NUMBER,
    "integer": Kind("integer", _NUMBER, read_integer, write_number, lambda _: (12, 2)),
}
_BY_VALUE = {bool: BOOLEAN, int: NUMBER, float: NUMBER}


def kind_of(schema: dict[str, Json], *, is_money: bool = False) -> Kind:
    """The kind of a single value with this JSON Schema."""
    name = schema.get("type")
    if is_money and name in ("integer", "number", None):
        return MONEY
    if (kind := _BY_FORMAT.get(schema.get("format", ""))) is not None:
        return kind
    if name == "number" and schema.get("maximum") == 100:
        return _UP_TO_100
    return _BY_TYPE.get(name, TEXT) if isinstance(name, str) else TEXT


def is_long_text(schema: dict[str, Json]) -> bool:
    """Whether its author has made room for more than a line."""
    return kind_of(schema).name == "text" and schema.get("maxLength", 0) > _ONE_LINE


def write_single(value: Json, schema: dict[str, Json], context: Context) -> str:
    """A value that is not of its field's kind, as in a field without a type, is written as what it is."""
    kind = kind_of(schema, is_money=context.currency is not None)
    if type(value) not in kind.stored:
        kind = _BY_VALUE.get(type(value), TEXT)
    if isinstance(value, str):
        return one_line(value) if kind is TEXT else kind.write(one_line(value), context)
    return "" if value is None else kind.write(value, context)
