"""Finds personal data by its shape. It cannot find a bare name, or tell that a sentence is about someone."""

import re
import unicodedata
from collections.abc import Iterator

from heelwork.payloads import Json

# Taken out first, since they hold as many digits as a phone number.
_HARMLESS = re.compile(
    r"""(?<![\d.,])(?<!\d[-/])(?:
        (?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d | [0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d   # dates
      | [0-2]?\d(?::[0-5]\d){1,2} | [0-2]?\d\.[0-5]\d\ ?-\ ?[0-2]?\d\.[0-5]\d              # times
      | (?:19|20)\d\d\ ?-\ ?(?:19|20)\d\d | [0-2]\d[03]0\ ?-\ ?[0-2]\d[03]0                # years, and 0900-1730
      | \d{1,9}\.\d\d | 0\.\d{1,20}                                                        # decimals
    )(?![.]?\d)
    | \b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b""",
    re.VERBOSE,
)
_SHAPES = {
    "an email address": re.compile(r"[^\s@]@[^\s@]+\.[^\W\d]{2}"),
    "a phone number or another long number": re.compile(r"(?<!\w)\d(?:[ ()./-]{0,3}\d){6,20}(?![^\W\dx])"),
    "a street address": re.compile(
        r"""\b\d{1,5}[A-Za-z]?,?\ (?:
            (?:[\w'.]{1,30}\ ){1,2}(?i:street|avenue|boulevard|road)\b
          | (?:[A-Z\d][\w'.]{0,30}\ ){1,3}(?:Street|Avenue|Road|St|Ave|Blvd|Rd|Lane|Ln|Drive|Court|Way|Place)\b
          | (?i:rue|avenue|boulevard|calle)\ \w)
        | \w(?i:straße|strasse|str\.|gatan|vägen)\ \d | \b(?i:p\.?\ ?o\.?\ box)\ \d""",
        re.VERBOSE,
    ),
    "a person's name": re.compile(
        r"\b(?:Mrs?|Ms|Mx|Miss|Dr|Mme|Herr|Frau)\.? [A-ZÀ-Þ]|\b(?i:(?:my|her|his|their) name is) \w"
    ),
}


def personal_data(value: Json) -> str | None:
    """The kind of the first personal data in any text or key. Never the text itself."""
    for text in _texts(value):
        # Wide digits, typographic dashes and invisible characters come with ordinary pasting.
        plain = re.sub(r"[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text))
        plain = _HARMLESS.sub("#", " ".join(re.sub(r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060]", "", plain).split()))
        if kind := next((kind for kind, shape in _SHAPES.items() if shape.search(plain)), None):
            return kind
    return None


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts(part)
