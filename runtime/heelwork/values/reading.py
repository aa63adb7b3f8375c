"""Forgiving, never guessing: a value with one sensible reading becomes that reading.

Any other is left as it came, for the field's rules to refuse.
"""

import contextlib
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from babel import Locale, dates, numbers

from heelwork.flow.language import Language
from heelwork.payloads import Json, same, unpacked, unstated

_PLAIN_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_MIDNIGHT = re.compile(r"[T ]00:00(:00(\.0+)?)?(Z|[-+][0-9:]{2,5})?$")
_ORDINAL = re.compile(r"(?<=[0-9])(st|nd|rd|th|er|:[ae])\b|\b(the|of|le|den|der|am)\b")
_REGIONAL = re.compile(r"([a-z]{2,3})[-_][a-z0-9_-]+")


class Option(NamedTuple):
    value: Json
    label: str


def read(value: Json, schema: Json, language: Language, options: Sequence[Option] | None = None) -> Json:
    """`options` are the allowed values with their labels; in an array, those of its items."""
    if not isinstance(schema, dict):
        return value
    kind = schema.get("type")
    if kind == "array":
        items = value if isinstance(value := unpacked(value), list) else [value]
        return [read(item, schema.get("items", {}), language, options) for item in items if not unstated(item)]
    if kind == "object":
        if not isinstance(value := unpacked(value), dict):
            return value
        known = schema.get("properties", {})
        return {key: read(item, known.get(key), language) for key, item in value.items() if item is not None}
    if isinstance(value, str):
        value = value.strip()
    elif isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if options is None and "enum" in schema:
        options = [Option(each, "") for each in schema["enum"]]
    if options is not None:
        return _option(value, options, language)
    if kind == "string" and type(value) is int:
        return str(value)
    if not isinstance(value, str):
        return value
    if kind == "boolean":
        return _or(_boolean(value, language), value)
    if kind in ("number", "integer"):
        # Where a field may count in per cent, 25% is as likely 25 as 0.25.
        is_ambiguous = value.endswith("%") and (kind == "integer" or schema.get("maximum") == 100)
        return value if is_ambiguous else _or(_number(value, language.locale), value)
    return _or(_date(value, language.locale), value) if schema.get("format") == "date" else value


def read_locale(value: Json, known: Sequence[Json]) -> Json:
    """`sv-SE` is `sv`, unless the flow has the region itself."""
    if not isinstance(value, str):
        return value
    tag = value.strip().lower().replace("_", "-")
    exact = [code for code in known if str(code).lower().replace("_", "-") == tag]
    return exact[0] if exact else regional[1] if (regional := _REGIONAL.fullmatch(tag)) else tag


def _or(reading: Json, value: Json) -> Json:
    return value if reading is None else reading


def _option(value: Json, options: Sequence[Option], language: Language) -> Json:
    if any(same(value, option.value) for option in options) or isinstance(value, (dict, list)):
        return value
    text = _folded(str(value))
    truth, number = _boolean(text, language), _number(text, language.locale)
    # Without a yes beside it, NO is Norway.
    if truth is not None and not {True, False} <= {_boolean(str(option.value), language) for option in options}:
        truth = None
    for matches in (
        lambda option: _folded(str(option.value)) == text,
        lambda option: _folded(option.label) == text,
        lambda option: number is not None and same(option.value, number),
        lambda option: truth is not None and _boolean(str(option.value), language) is truth,
    ):
        if found := list(filter(matches, options)):
            return found[0].value if len(found) == 1 else value
    return value


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _boolean(text: str, language: Language) -> bool | None:
    word = _folded(text)
    if word in ("true", "yes", _folded(language.say("Yes"))):
        return True
    return False if word in ("false", "no", _folded(language.say("No"))) else None


def _number(text: str, locale: Locale) -> float | None:
    if len(text) > 40:
        return None
    digits = re.sub(r"\s", " ", text.removesuffix("%").strip()).replace("−", "-")
    if not re.fullmatch(r"[-+]?[0-9.,' ’]+", digits) and not _PLAIN_NUMBER.fullmatch(digits):
        return None
    group, point = numbers.get_group_symbol(locale), numbers.get_decimal_symbol(locale)
    # Strict by position: Babel's own parser reads "0,25" in English as 25, or refuses "2,50" in German.
    separator = "[ ]" if group.isspace() else f"[ {re.escape(group)}]"
    if re.fullmatch(rf"[-+]?([1-9][0-9]{{0,2}}({separator}[0-9]{{3}})+|[0-9]+)({re.escape(point)}[0-9]+)?", digits):
        digits = re.sub(separator, "", digits).replace(point, ".")
    if not _PLAIN_NUMBER.fullmatch(digits):
        return None
    number = Decimal(digits) / (100 if text.endswith("%") else 1)
    return int(number) if number == number.to_integral_value() else float(number)


def _date(text: str, locale: Locale) -> str | None:
    if len(text) > 40 or _ISO_DATE.fullmatch(text):
        return None
    words = re.findall(r"[0-9]+|[^\W\d]+", _ORDINAL.sub(" ", _plain(_MIDNIGHT.sub("", text))))
    weekday = words.pop(0) if len(words) == 4 else None
    years = [word for word in words if word.isdecimal() and len(word) == 4]
    if len(words) != 3 or len(years) != 1 or words[1] == years[0]:
        return None
    a, b = (word for word in words if word != years[0])
    months = _months(locale)
    if a.isdecimal() != b.isdecimal():
        readings = [(months.get(b, 0), int(a)) if a.isdecimal() else (months.get(a, 0), int(b))]
    elif not a.isdecimal():
        return None
    elif words[0] == years[0]:
        readings = [(int(a), int(b))]
    elif str(locale.datetime_skeletons["Md"]).startswith("d"):
        readings = [(int(b), int(a))]
    else:
        # Where the month comes first, readers of the same language elsewhere put the day first.
        readings = [(int(a), int(b)), (int(b), int(a))]
    days = set()
    for month, day in readings:
        with contextlib.suppress(ValueError, OverflowError):
            days.add(date(int(years[0]), month, day))
    days = {day for day in days if weekday is None or _weekdays(locale).get(weekday) == day.weekday()}
    return days.pop().isoformat() if len(days) == 1 else None


def _plain(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))


@cache
def _months(locale: Locale) -> dict[str, int]:
    return {"sept": 9} | _numbered(dates.get_month_names, locale)


@cache
def _weekdays(locale: Locale) -> dict[str, int]:
    return _numbered(dates.get_day_names, locale)


def _numbered(names: Callable[..., Mapping[int, str]], locale: Locale) -> dict[str, int]:
    return {
        _plain(name).rstrip("."): number
        for each in (Locale("en"), locale)
        for width in ("wide", "abbreviated")
        for number, name in names(width, locale=each).items()
    }
