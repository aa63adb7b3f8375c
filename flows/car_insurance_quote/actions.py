"""The flow's own rules. The risk classes are invented."""

import re
from datetime import date

from heelwork import Context


def tidy_plate(plate: object) -> str:
    return re.sub(r"[\s-]", "", str(plate)).upper()


def rate_driver(birthDate: str, claims: int, context: Context) -> dict[str, str]:
    born, today = date.fromisoformat(birthDate), context.today
    is_young = (born.year + 25, born.month, born.day) > (today.year, today.month, today.day)
    points = claims + is_young
    return {"riskClass": "low" if points == 0 else "standard" if points < 3 else "high"}
