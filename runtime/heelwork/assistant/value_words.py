"""The words that days, times and durations are made of, so that a reader is tried only where it could succeed."""

from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import NamedTuple

from babel import Locale

from heelwork.assistant.lexicon import Lexicon, key_of
from heelwork.values.durations import unit_names
from heelwork.values.number_words import days_of_month
from heelwork.values.vocabulary import vocabulary


class ValueWords(NamedTuple):
    months: frozenset[str]
    ordinals: dict[str, int]
    days: frozenset[str]
    named_days: frozenset[tuple[str, ...]]
    """Such as "this evening"."""
    weekdays: frozenset[str]
    weeks: frozenset[str]
    periods: frozenset[str]
    days_or_periods: frozenset[str]
    """German's "morgen" is tomorrow, or the morning."""
    times: frozenset[str]
    durations: frozenset[str]
    fractions: frozenset[str]


@cache
def value_words(lexicon: Lexicon) -> ValueWords:
    """Short names of weekdays are left out: "sat", "mon" and "so" are other words more often."""

    def keys(*phrases: Iterable[str]) -> frozenset[str]:
        return frozenset(key for each in phrases for phrase in each for key in lexicon.keys(phrase))

    code, locale, own = lexicon.code, Locale.parse(lexicon.code), vocabulary(lexicon.code)
    forms = list(product(("format", "stand-alone"), ("wide", "abbreviated")))
    months = keys(own.months, *(locale.months[use][width].values() for use, width in forms))
    units = unit_names(code)[1]
    relative = keys(own.days, own.ahead, own.ago, own.next, own.weeks, own.months_from_now)
    relative |= keys(name for name, unit in units.items() if unit in ("day", "week") and len(name) > 2)
    weekdays = keys(locale.days["format"]["wide"].values())
    ordinals = {key_of(name): number for name, number in days_of_month(code)}
    periods = keys(own.periods, *(locale.day_periods[use][width].values() for use, width in forms))
    return ValueWords(
        months,
        ordinals,
        months | relative | weekdays | keys(ordinals, own.date_fillers, own.articles, lexicon.day_articles),
        frozenset(map(lexicon.keys, own.days)),
        weekdays,
        keys(name for name, unit in units.items() if unit == "week" and len(name) > 2),
        periods,
        frozenset(periods & own.days.keys() - own.periods.keys()),
        # "Tonight" is a day too, and is read as one.
        (periods - own.days.keys()) | keys(own.time_fillers, own.times, own.minutes),
        keys(units, own.durations, own.articles, own.conjunctions),
        keys(own.point, own.half),
    )
