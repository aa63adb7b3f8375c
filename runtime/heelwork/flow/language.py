"""One language of one flow: its translations, and how it writes money, numbers and dates."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal, localcontext
from functools import lru_cache

from babel import Locale, dates, lists, numbers

PLACEHOLDER = re.compile(r"\{([^\W\d][\w.-]*)\}")


def fill(template: str, values: Mapping[str, object]) -> str:
    """In one pass, so that a value is never read as a template."""
    text, rest = _pieces(template)
    for name, following in rest:
        text += f"{values[name]}{following}" if name in values else f"{{{name}}}{following}"
    return text


@lru_cache(4096)
def _pieces(template: str) -> tuple[str, list[tuple[str, str]]]:
    first, *rest = PLACEHOLDER.split(template)
    return first, list(zip(rest[::2], rest[1::2], strict=True))


class Language:
    def __init__(self, code: str, messages: Mapping[str, str]) -> None:
        self.code = code
        self.locale = Locale.parse(code)
        self.messages = messages

    def say(self, message: str, /, **values: object) -> str:
        """Translates, then fills the placeholders."""
        text = self.messages.get(message, message)
        return fill(text, values) if values else text

    def either(self, options: list[str]) -> str:
        return lists.format_list(options, "or", self.locale)

    def number(self, value: float) -> str:
        return _number(value, self.code)

    def percent(self, share: float) -> str:
        return _percent(share, self.code)

    def money(self, minor_units: float, currency: str) -> str:
        return _money(minor_units, currency, self.code)

    def date(self, iso: str) -> str:
        return _date(iso, self.code)


_DIGITS = 5000
"""More than any JSON number that is read has. Babel fails on one that the decimal context cannot hold."""

# Babel parses its pattern for every value, and a flow shows the same few values again and again.


@lru_cache(1024)
def _number(value: float, code: str) -> str:
    # Four digits stay ungrouped: they are as often a year as an amount.
    grouped = abs(value) >= 10_000
    with localcontext(prec=_DIGITS):
        return numbers.format_decimal(value, locale=code, decimal_quantization=False, group_separator=grouped)


@lru_cache(1024)
def _percent(share: float, code: str) -> str:
    with localcontext(prec=_DIGITS):
        return numbers.format_percent(share, locale=code, decimal_quantization=False)


@lru_cache(1024)
def _money(minor_units: float, currency: str, code: str) -> str:
    amount = Decimal(str(minor_units)).scaleb(-numbers.get_currency_precision(currency))
    is_whole = amount == amount.to_integral_value()
    pattern = Locale.parse(code).currency_formats["standard"].pattern.replace(".00", "") if is_whole else None
    with localcontext(prec=_DIGITS):
        text = numbers.format_currency(amount, currency, pattern, locale=code, currency_digits=not is_whole)
    # CLDR puts a space between a currency's letters and the digits, which Babel leaves out.
    return re.sub(r"(?<=[^\W\d])(?=\d)", "\N{NO-BREAK SPACE}", text)


@lru_cache(1024)
def _date(iso: str, code: str) -> str:
    return dates.format_date(date.fromisoformat(iso), "long", code)
