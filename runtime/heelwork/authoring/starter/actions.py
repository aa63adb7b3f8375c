"""The functions that flow.yaml calls."""

from datetime import date

from heelwork import Context, Refuse


def reserve(guests: int, day: str, context: Context, menu: str | None = None) -> dict[str, str]:
    """An example: it books nothing. Give your booking system `context.key`, and a repeat cannot book twice."""
    if date.fromisoformat(day).weekday() == 0:
        raise Refuse("day", "We are closed on Mondays.")
    return {"reference": context.key[:6].upper()}
