"""Amounts. They are stored in minor units, as ISO 4217 counts them, and written in major units."""

import re
from decimal import ROUND_HALF_UP, Decimal
from functools import cache

import iso4217
from babel import Locale, UnknownLocaleError, numbers

from heelwork.flow.language import locale_of
from heelwork.values.context import Context, Unreadable
from heelwork.values.numbers import MAX_LENGTH, as_decimal, notation, read_decimal, shifted, write_number
from heelwork.values.text import caseless, fold

_MINOR_UNITS = re.compile(r"[-+]?[0-9]+")
_WHOLE = re.compile(r"(?<=[0-9])[:,.]--?$")
# Either mark may stand before one or two decimals: a phone's number pad has only that of the phone's language.
_COMMA_DECIMALS = re.compile(r"([-+]?[0-9 ]+),([0-9]{1,2})")
_PRICE_TAG = re.compile(r"(.*[0-9]) ?([^0-9 ]+) ?([0-9]{2})([^0-9]*)")


@cache
def _currencies() -> frozenset[str]:
    return frozenset(numbers.list_currencies()) | frozenset(filter(None, iso4217.raw_table))


def is_currency(code: str) -> bool:
    return code in _currencies()


def minor_digits(currency: str) -> int:
    """Babel has the digits that are displayed, which differ for HUF or IDR. It serves for withdrawn currencies."""
    digits = str(iso4217.raw_table.get(currency, {}).get("CcyMnrUnts"))
    return int(digits) if digits.isdecimal() else numbers.get_currency_precision(currency)


def to_minor(major: float, currency: str) -> int:
    return _rounded(shifted(as_decimal(major), minor_digits(currency)))


def to_major(minor: float, currency: str) -> Decimal:
    return shifted(Decimal(_rounded(as_decimal(minor))), -minor_digits(currency))


def _rounded(number: Decimal) -> int:
    return int(number.to_integral_value(ROUND_HALF_UP))


def read_money(text: str, context: Context) -> int | Unreadable:
    """Digits alone are minor units, as in JSON. Decimals, or the currency's sign, make them major units."""
    text = fold(text)
    if len(text) <= MAX_LENGTH and _MINOR_UNITS.fullmatch(text):
        return int(text)
    if not (currency := context.currency):
        return context.refuse("Give the currency too.")
    minor = _read_major(text, currency, context) if len(text) <= MAX_LENGTH else None
    return context.refuse("Give an amount in {currency}.", currency=currency) if minor is None else minor


def mixes_units(texts: list[str]) -> bool:
    """In "10 and 20 euros", the 10 is more likely euros than the cents that digits alone would be."""
    figures = {fold(text) for text in texts} - {"", "0"}
    return len({_MINOR_UNITS.fullmatch(figure) is None for figure in figures}) > 1


def in_major_units(typed: str, currency: str) -> str:
    """An amount that a person typed is in major units, with or without a sign. This is how it is passed on."""
    return f"{typed} {currency}"


def _read_major(text: str, currency: str, context: Context) -> int | None:
    text = _with_point(text, context.language.code, currency)
    figure = _WHOLE.sub("", _without_signs(text, context.language.code, currency))
    has_sign = figure.replace(" ", "") != text.replace(" ", "")
    if decimals := _COMMA_DECIMALS.fullmatch(figure):
        figure = notation(context.language.code).point.join(decimals.groups())
    major, digits = read_decimal(figure, context), minor_digits(currency)
    if major is None:
        return None
    places, minor = -int(major.as_tuple().exponent), shifted(major, digits)
    # Three decimals, in a currency that has fewer, are another language's thousands.
    is_clear = (has_sign or places > 0) and (places != 3 or digits >= 3)
    return int(minor) if is_clear and minor == int(minor) else None


def _with_point(text: str, code: str, currency: str) -> str:
    """A price tag may have its sign, or a colon, in the place of the point: 12€50, 12 euros 50, 49:90."""
    tag = _PRICE_TAG.fullmatch(text)
    if tag and minor_digits(currency) == 2 and _without_signs(tag[2], code, currency) in ("", ":"):
        return f"{tag[1]}{notation(code).point}{tag[3]}{tag[4]}"
    return text


def _without_signs(text: str, code: str, currency: str) -> str:
    """The figure alone. A screen adds the code to what was typed, which may have a sign and a code already."""
    signs = _signs(code, currency) if is_currency(currency) else [fold(currency)]
    minus, text = "-" * text.startswith("-"), text.removeprefix("-").lstrip()
    for _ in range(2):
        text = text.removeprefix(next(filter(text.startswith, signs), "")).strip()
        text = text.removesuffix(next(filter(text.endswith, signs), "")).strip()
    if text.endswith("-") and not _WHOLE.search(text) and _around(code, "EUR", True)[1].endswith("-"):
        return f"-{minus}{text[:-1]}"
    return minus + re.sub("^- ", "-", text)


@cache
def _signs(code: str, currency: str) -> list[str]:
    """The currency's code, signs and names, the longest first: here, in English, and where it is at home."""
    signs = {currency}
    for locale in (locale_of(code), locale_of("en"), locale_of("en_001"), *_home(currency)):
        names = {numbers.get_currency_name(currency, count, locale) for count in (None, 1, 2)}
        words = [word for name in names for word in re.split("[ -]", name) if len(word) > 2]
        signs |= {numbers.get_currency_symbol(currency, locale), *names, *words}
    # An abbreviation's full stop is no decimal point.
    stopped = [f"{fold(each)}." for each in signs if each.isalpha() or caseless(each).endswith(".")]
    return sorted({*map(fold, signs), *stopped} - {""}, key=len, reverse=True)


@cache
def _home(currency: str) -> list[Locale]:
    """A currency's code begins with its country's."""
    try:
        locale = Locale.parse(f"und_{currency[:2]}")
    except (UnknownLocaleError, ValueError):
        return []
    return [locale] if locale.territory == currency[:2] else []


def write_money(minor: float, context: Context, *, in_full: bool = False) -> str:
    """A whole amount has no decimals, unless `in_full`."""
    code, currency = context.language.code, context.currency or ""
    if not currency:
        return write_number(minor, context)
    major = to_major(minor, currency)
    digits = notation(code).digits(Decimal(int(major)) if major == int(major) and not in_full else major)
    if not is_currency(currency):
        return f"{'-' * (major < 0)}{digits}\N{NO-BREAK SPACE}{currency}"
    before, after = _around(code, currency, major < 0)
    return before + digits + after


@cache
def _around(code: str, currency: str, is_negative: bool) -> list[str]:
    text = numbers.format_currency(-1 if is_negative else 1, currency, locale=code, currency_digits=False)
    before, after = re.split(r"1\D00", text)
    # CLDR puts a space between a currency's letters and the digits, which Babel leaves out.
    return [before + "\N{NO-BREAK SPACE}" * before[-1:].isalpha(), after]
