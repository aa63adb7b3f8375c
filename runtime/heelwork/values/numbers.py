"""Numbers and shares. All is done in decimal, so that no digit is lost or made up."""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from babel import numbers

from heelwork.flow.language import locale_of
from heelwork.values.context import Context, Unreadable
from heelwork.values.number_words import read_number_words
from heelwork.values.text import caseless, fold

MAX_LENGTH = 500
"""Room for the largest float, written out with its groups."""

_PLAIN = re.compile(r"[-+]?([0-9]+(\.[0-9]+)?|\.[0-9]+)(e[-+]?[0-9]{1,2})?")
_SHARE = re.compile(r"([-+]?)[%٪] ?(.+)|(.+?) ?[%٪]")


class Notation(NamedTuple):
    """How one locale writes a number."""

    point: str
    group: str
    sizes: tuple[int, int]
    """Of the last group, and of those before it."""
    pattern: re.Pattern[str]

    def digits(self, number: Decimal, *, grouped: bool = True) -> str:
        """Without its sign."""
        whole, _, fraction = f"{number.copy_abs():f}".partition(".")
        last, others = self.sizes
        if grouped and len(whole) > last:
            head, tail = whole[:-last], whole[-last:]
            groups = [head[max(end - others, 0) : end] for end in range(len(head), 0, -others)]
            whole = self.group.join([*reversed(groups), tail])
        return f"{whole}{self.point}{fraction}" if fraction else whole


@cache
def notation(code: str) -> Notation:
    locale = locale_of(code)
    point, group = numbers.get_decimal_symbol(locale), numbers.get_group_symbol(locale)
    last, others = sizes = locale.decimal_formats[None].grouping
    # Strict by position: Babel's own parser reads "0,25" in English as 25, or refuses "2,50" in German.
    mark = f"[ '٬{re.escape(caseless(group))}]"
    own = f"[1-9][0-9]{{0,{others - 1}}}(?:{mark}[0-9]{{{others}}})*{mark}[0-9]{{{last}}}"
    whole = f"[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+|{own}|[0-9]+"
    return Notation(point, group, sizes, re.compile(f"([-+]?)({whole})(?:[٫{re.escape(point)}]([0-9]+))?"))


def read_digits(text: str, context: Context) -> Decimal | None:
    """A folded text as the language writes numbers, or else as JSON does."""
    if len(text) > MAX_LENGTH:
        return None
    if match := notation(context.language.code).pattern.fullmatch(text):
        sign, whole, fraction = match.groups()
        return Decimal(sign + re.sub("[^0-9]", "", whole) + (f".{fraction}" if fraction else ""))
    return Decimal(text) if _PLAIN.fullmatch(text) else None


def read_decimal(text: str, context: Context) -> Decimal | None:
    """A folded text, in digits or in words."""
    if (number := read_digits(text, context)) is not None or len(text) > MAX_LENGTH:
        return number
    return read_number_words(text, context.language.locale.language)


def shifted(number: Decimal, places: int) -> Decimal:
    """Times a power of ten. `Decimal.scaleb` would round a long number."""
    sign, digits, exponent = number.as_tuple()
    return Decimal((sign, digits, int(exponent) + places))


def read_number(text: str, context: Context) -> float | Unreadable:
    """A number, or a percentage as its share of one."""
    text = fold(text)
    if len(text) <= MAX_LENGTH and (share := _SHARE.fullmatch(text)):
        percent = read_decimal("".join(filter(None, share.groups())), context)
        number = None if percent is None else shifted(percent, -2)
    else:
        number = read_decimal(text, context)
    if number is not None and number == int(number):
        return int(number)
    # From here on a float has no room for a fraction.
    if number is None or abs(number) >= 2**52:
        return context.refuse("Give a number.")
    return float(number)


def read_figure(text: str, context: Context) -> float | Unreadable:
    """A number for a field that may itself count in per cent: there 25% is as likely 25 as 0.25."""
    return context.refuse("Give a number.") if re.search("[%٪％]", text) else read_number(text, context)


def read_integer(text: str, context: Context) -> int | Unreadable:
    number = read_figure(text, context)
    return number if isinstance(number, int) else context.refuse("Give a whole number.")


def as_decimal(number: float) -> Decimal:
    """The number that was meant. A float's digits past the fifteenth are the noise of binary arithmetic."""
    if isinstance(number, int):
        return Decimal(number)
    exact = Decimal(f"{number:.15g}" if abs(number) < 1e12 else repr(number))
    return Decimal(int(exact)) if number.is_integer() else exact


def write_number(number: float, context: Context) -> str:
    # Four digits stay ungrouped: they are as often a year as an amount.
    grouped = context.groups_digits and abs(number) >= 10_000
    digits = notation(context.language.code).digits(as_decimal(number), grouped=grouped)
    return f"-{digits}" if number < 0 else digits


def write_percent(share: float, context: Context) -> str:
    code = context.language.code
    before, after = _around_percent(code, share < 0)
    return before + notation(code).digits(shifted(as_decimal(share), 2)) + after


@cache
def _around_percent(code: str, is_negative: bool) -> list[str]:
    return numbers.format_percent(-0.01 if is_negative else 0.01, locale=code).split("1")
