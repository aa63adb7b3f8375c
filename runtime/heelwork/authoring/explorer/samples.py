"""Values that may fit a JSON Schema: an ordinary one, and those on each side of some constants."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import combinations, pairwise
from random import Random

from rstr.xeger import Xeger

from heelwork.flow.paths import dig
from heelwork.payloads import Json

MAX_MEMBERS = 6
"""Of the items that conditions look for in an array, how many are tried in every combination."""
COMMON_TEXTS = ("+447700900123", "kim@example.com", "123456", "AB123", "https://example.com/")
"""What a `parse` function that refuses plain words may be looking for."""
_LONGEST = 1000
_LONGEST_LIMIT = 10_000
_MOST_OPTIONS = 20
_DAY = 86400
_FORMATS = {
    "email": "kim@example.com",
    "uri": "https://example.com/",
    "time": "12:00:00Z",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "duration": "P1D",
}
_SECOND_FORMATS = {"email": ["lee@example.com"], "uri": ["https://example.org/"], "time": ["13:00:00Z"]}


def finite_values(schema: Json) -> list[Json] | None:
    if "const" in schema:
        return [schema["const"]]
    return schema.get("enum") or ([True, False] if schema.get("type") == "boolean" else None)


def within(schema: Json, keys: Sequence[str]) -> Json:
    for key in keys:
        schema = dig(schema, ("items",) if key.isdecimal() else ("properties", key))
    return schema if isinstance(schema, dict) else {}


def ordinary(schema: Json, today: date, text: str = "text") -> Json:
    schema = _flattened(schema)
    if given := schema.get("examples") or finite_values(schema):
        return given[0]
    match _kind(schema):
        case "number" | "integer":
            return _ordinary_number(schema)
        case "array":
            items = _flattened(schema.get("items", {}))
            count = min(schema.get("minItems") or 1, schema.get("maxItems", _LONGEST), _LONGEST)
            values = finite_values(items) or [ordinary(items, today, f"{text} {n + 1}") for n in range(count)]
            return (values * count)[:count]
        case "object":
            properties = schema.get("properties", {})
            keys = [*properties, *schema.get("required", ())] or [text]
            return {key: ordinary(properties.get(key), today, key) for key in keys}
    return _ordinary_text(schema, today, text)


def _ordinary_number(schema: Json) -> float:
    low = schema.get("minimum", schema.get("exclusiveMinimum"))
    high = schema.get("maximum", schema.get("exclusiveMaximum"))
    bounds = [bound for bound in (low, high) if bound is not None]
    near = [1, *(number for bound in bounds for number in _around(bound, schema)), *_midpoints(bounds)]
    return next((number for number in near if _is_within(number, schema)), 1)


def _ordinary_text(schema: Json, today: date, text: str) -> str:
    if "pattern" in schema:
        return [*_matches(schema), text][0]
    timely = {"date": today.isoformat(), "date-time": f"{today}T12:00:00Z"}
    plain = text.ljust(min(schema.get("minLength", 0), _LONGEST), "x")[: schema.get("maxLength")]
    return (timely | _FORMATS).get(schema.get("format", ""), plain)


def others(schema: Json, today: date) -> Iterator[Json]:
    """More than the ordinary one. Like those of `around`, some may break the schema."""
    yield from _matches(schema)
    yield from _SECOND_FORMATS.get(schema.get("format"), ())
    yield from around(schema, [2, 5], today, ordinary(schema, today))


def at_the_limits(schema: Json, today: date, *, with_options: bool) -> Iterator[Json]:
    """Values on each side of each of the schema's own limits."""
    usual, items = ordinary(schema, today), schema.get("items", {})
    for key in (key for key in ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum") if key in schema):
        inward = schema.get("multipleOf", 1) * (1 if key.endswith("inimum") else -1)
        yield from (round(schema[key] + (inward if key.startswith("exclusive") else -inward), 9), schema[key])
    for key, outward in (("minLength", -1), ("maxLength", 1), ("minItems", -1), ("maxItems", 1)):
        for length in (schema[key] + outward, schema[key]) if 0 < schema.get(key, 0) < _LONGEST_LIMIT else ():
            yield (
                "x" * length
                if key.endswith("Length")
                else ordinary(schema | {"minItems": length, "maxItems": length}, today)
            )
    yield from ["?"] * ("pattern" in schema)
    yield from [usual * 2] if schema.get("uniqueItems") else []
    if with_options:
        yield from (*schema.get("enum", ())[:_MOST_OPTIONS], *filter(None, [items.get("enum")]))


def around(schema: Json, constants: Sequence[Json], today: date, usual: Json) -> Iterator[Json]:
    schema = _flattened(schema)
    if values := finite_values(schema):
        yield from values
        return
    numbers = sorted(each for each in constants if type(each) in (int, float))
    texts = [each for each in constants if isinstance(each, str)]
    kind = _kind(schema)
    if kind in ("number", "integer", None):
        yield from _numbers(schema, numbers)
    days = list(filter(None, map(_as_date, texts)))
    if schema.get("format") == "date" or (kind is None and days):
        yield from _days(numbers, [today, *days])
    elif schema.get("format") == "date-time":
        yield from (*texts, *_moments(numbers, today))
    elif kind in ("string", None):
        yield from _texts(schema, texts, _lengths(numbers))
    if kind in ("array", None):
        yield from _arrays(schema, list(constants), _lengths(numbers), usual if isinstance(usual, list) else [usual])
    if kind is None:
        yield from (True, False)


def _numbers(schema: Json, constants: list[float]) -> Iterator[float]:
    bounds = [schema[key] for key in ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum") if key in schema]
    edges = sorted({0, *constants, *bounds})
    yield from (number for edge in edges for number in _around(edge, schema))
    if _kind(schema) != "integer":
        yield from _midpoints(edges)
    yield 10**6


def _texts(schema: Json, constants: list[str], lengths: list[int]) -> list[str]:
    return [*constants, *("x" * length for length in lengths if length), "other", *_matches(schema)[:3]]


def _lengths(numbers: list[float]) -> list[int]:
    """A number may be compared with the length of a text or a list."""
    return [length for number in numbers for length in _neighbours(number) if 0 <= length <= _LONGEST]


def _midpoints(numbers: list[float]) -> list[float]:
    return [(low + high) / 2 for low, high in pairwise(numbers)]


def _arrays(schema: Json, constants: list[Json], lengths: list[int], usual: list[Json]) -> Iterator[Json]:
    items = _flattened(schema.get("items", {}))
    allowed = finite_values(items)
    wanted = [each for each in constants if (each in allowed if allowed else isinstance(each, str))]
    rest = [each for each in allowed or usual if each not in wanted]
    sizes = range(len(wanted) + 1) if len(wanted) <= MAX_MEMBERS else (0, 1, len(wanted))
    for members in (list(each) for size in sizes for each in combinations(wanted, size)):
        yield members
        for length in {len(members) + 1, schema.get("minItems", 0), *lengths}:
            fillers = rest if schema.get("uniqueItems") else rest * length
            yield members + fillers[: max(length - len(members), 0)]


def _days(numbers: list[float], days: list[date]) -> Iterator[str]:
    """A number may count days or years, before or after."""
    counts = {0, *(sign * int(number) for number in numbers for sign in (1, -1))}
    for day, count in ((day, count) for day in days for count in sorted(counts, key=abs)):
        with contextlib.suppress(OverflowError):
            yield from ((day + timedelta(days)).isoformat() for days in _neighbours(count))
        for years in _neighbours(count):
            with contextlib.suppress(ValueError, OverflowError):
                anniversary = day.replace(year=day.year + years)
                yield from ((anniversary + timedelta(days)).isoformat() for days in _neighbours(0))


def _moments(numbers: list[float], today: date) -> Iterator[str]:
    """A number may count seconds, before or after. A day more makes up for the flow's time zone."""
    noon = datetime.combine(today, time(12), UTC)
    for seconds in sorted({0, *(abs(number) + _DAY for number in (0, *numbers))}):
        with contextlib.suppress(OverflowError):
            yield from ((noon + timedelta(seconds=sign * seconds)).isoformat() for sign in (1, -1))


def _as_date(text: str) -> date | None:
    with contextlib.suppress(ValueError):
        return date.fromisoformat(text)
    return None


def _neighbours(number: float) -> tuple[int, ...]:
    return int(number), int(number) - 1, int(number) + 1


def _around(number: float, schema: Json) -> list[float]:
    step = schema.get("multipleOf", 1)
    return [number, *(round(count * step, 9) for count in _neighbours(round(number / step, 6)))]


def _is_within(number: float, schema: Json) -> bool:
    return bool(
        schema.get("minimum", number) <= number <= schema.get("maximum", number)
        and schema.get("exclusiveMinimum", number - 1) < number < schema.get("exclusiveMaximum", number + 1)
        and round(number / schema.get("multipleOf", 1 if _kind(schema) == "integer" else number or 1), 6) % 1 == 0
    )


def _flattened(schema: Json) -> Json:
    """With all of its `allOf`, and the first of its alternatives."""
    if not isinstance(schema, dict):
        return {}
    parts = [*schema.get("allOf", ()), *schema.get("anyOf", ())[:1], *schema.get("oneOf", ())[:1]]
    return {key: value for part in (*map(_flattened, parts), schema) for key, value in part.items()}


def _kind(schema: Json) -> str | None:
    kind = schema.get("type", "object" if "properties" in schema else None)
    return str(kind[0]) if isinstance(kind, list) else kind


def _matches(schema: Json) -> list[str]:
    if "pattern" not in schema:
        return []
    return _matching(schema["pattern"], schema.get("minLength", 1), schema.get("maxLength", _LONGEST))


@cache
def _matching(pattern: str, shortest: int, longest: int) -> list[str]:
    """The most readable first."""
    maker = Xeger(Random(0), star_plus_limit=max(6, shortest * 2))
    try:
        matches = [maker.xeger(pattern) for _ in range(40)]
    except (re.error, KeyError, ValueError, IndexError):
        # The validator's dialect has more than Python's.
        return []
    fitting = [each for each in matches if shortest <= len(each) <= longest and each == each.strip()]
    return sorted(fitting, key=lambda each: sum(not char.isalnum() for char in each))
