"""The flow's own rules."""

import re

from heelwork import Refuse


def tidy_phone(phone: object) -> str:
    """The number in its international form: a plus sign, then digits only."""
    # In +44 (0)20, the zero is dialled only from within the country.
    number = re.sub(r"^00", "+", re.sub(r"\(0\)|[\s().-]", "", str(phone)))
    if not re.fullmatch(r"\+[1-9][0-9]{6,14}", number):
        raise Refuse("phone", "Give the number with its country code, such as +44 7700 900123.")
    return number
