"""The flow's own rules."""

import re


def tidy_plate(plate: object) -> str:
    return re.sub(r"[\s-]", "", str(plate)).upper()
