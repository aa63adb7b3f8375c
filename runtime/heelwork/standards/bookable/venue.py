"""The actions of an imported flow: one method for each `call` step."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from heelwork.actions import Context, Refuse
from heelwork.flow.language import Language
from heelwork.flow.paths import dig
from heelwork.payloads import Json
from heelwork.standards.bookable import honesty, presentation
from heelwork.standards.bookable.check import load_record
from heelwork.standards.bookable.record import capacity, plain
from heelwork.standards.bookable.rpc import Client, Declined, Result, Send
from heelwork.values import context as values
from heelwork.values.money import to_major, to_minor, write_money
from heelwork.values.times import read_time

NO_PLANS = "none-of-these"
NOTHING_FREE = "Nothing is free then for a party of that size. Try another date."
_REFUSALS = {
    "unavailable": "That is no longer free, and nothing was booked. Please choose again.",
    "price_changed": "The price has changed, and nothing was booked. Please choose again.",
    "": "The venue declined, and nothing was booked. Please choose again.",
}
_CHANGE_REFUSALS = {
    # The same words whichever of the two is wrong, so that neither can be found out alone.
    "unknown_booking": "No booking has that reference and that email address. Please check both.",
    "unavailable": "That is not free. Your booking stands as it was.",
    "too_many_guests": "What you have booked does not take that many guests. Your booking stands as it was.",
    "price_changed": "The price has changed. Your booking stands as it was.",
    "": "The venue declined. Your booking stands as it was.",
}

Words = Annotated[str, Meta(pattern=r"\S", max_length=2000)]


class WeakFit(Struct):
    intent: Words
    reason: Words


class Assessment(Struct):
    weak: list[WeakFit] = []


class FreeUnit(Struct):
    id: Words | int
    name: Words | None = None


class FreeUnits(Struct):
    units: list[FreeUnit]


class Vacancy(Struct):
    available: bool


class Rate(Struct):
    total: Annotated[float, Meta(ge=0, le=1e12)]
    currency: Annotated[str, Meta(pattern="^[A-Z]{3}$")]
    terms: Words | None = None


class Booking(Struct):
    reference: Words | int


class Booked(Struct):
    """As much of a booking as the venue tells."""

    unit: Words | int | None = None
    checkIn: Words | None = None
    checkOut: Words | None = None
    date: Words | None = None
    time: Words | None = None
    guests: int | None = None
    terms: Words | None = None


class Venue:
    def __init__(self, record: Path, send: Send, methods: Mapping[str, str]) -> None:
        self.record, self.client = load_record(record), Client(send, methods)
        self.units = self.record.units

    async def assess_fit(self, plans: list[str], context: Context) -> Json:
        """The venue may add to its record's weak fits. It cannot take one away."""
        assessment = await self._booking("assess-fit", {"intents": _chosen(plans)}, context, Assessment, "plans")
        return {"assessed": [{"intent": fit.intent, "reason": fit.reason} for fit in assessment.weak]}

    async def check_availability(self, visit: Json, context: Context) -> Json:
        try:
            if self.units:
                free = await self.client.call("check-availability", visit, context.key, FreeUnits)
                return self._offer([self.units.get(str(each.id)) or _unlisted(each) for each in free.units], context)
            if (await self.client.call("check-availability", visit, context.key, Vacancy)).available:
                return {}
        except Declined as declined:
            if declined.reason != "unavailable":
                raise Refuse("visit", _REFUSALS[""]) from None
        raise Refuse("visit", NOTHING_FREE)

    def list_units(self, visit: Json, context: Context) -> Json:
        """For a venue that cannot be asked what is free."""
        return self._offer([unit for unit in self.units.values() if capacity(unit) >= visit["guests"]], context)

    def find_weak_fit(
        self, context: Context, plans: list[str] | None = None, unit: str = "", assessed: Json = None
    ) -> Json:
        matched = honesty.matching(self._weak_fits(unit), _chosen(plans), context.intent)
        return {"weakFit": honesty.drawbacks([*matched, *(assessed or [])])}

    async def get_rates(self, visit: Json, context: Context, unit: str | None = None) -> Json:
        return _priced(await self._booking("get-rates", visit | {"unit": unit}, context, Rate))

    def prepare_review(
        self, context: Context, plans: list[str] | None = None, unit: str = "", assessed: Json = None
    ) -> Json:
        record, chosen = self.record, self.units.get(unit)
        answers = honesty.quotable(record, chosen)
        # A template could otherwise quote an answer that is withheld.
        drawn = presentation.components(record, record.data | {"answers": answers, "unit": chosen})
        wanted = honesty.topics(*_chosen(plans), context.intent)
        notes = honesty.caveats(honesty.claims_of(record, chosen), context.today) | {
            "answers": honesty.quoted(answers, wanted),
            # All of them, so that none goes unseen because the guest's words did not match it.
            "lessSuited": honesty.drawbacks([*self._weak_fits(unit), *(assessed or [])]),
            "unverified": honesty.unverified(record, chosen),
            "unverifiedInWords": honesty.unverified_in_words(record, chosen),
        }
        return {"venue": presentation.as_text(record, drawn), "presentation": drawn, "notes": notes}

    async def book(
        self, visit: Json, guest: Json, context: Context, unit: str | None = None, price: Json = None
    ) -> Json:
        params = visit | {"unit": unit, "guest": guest} | _agreed(price)
        return {"reference": plain((await self._booking("book", params, context, Booking)).reference)}

    async def look_up(self, booking: Json, context: Context) -> Json:
        """Bookable has no way to read a booking, so this asks for its rate. A venue that will not say stops nothing."""
        try:
            booked = await self.client.call("get-rates", booking, context.key, Booked)
        except Declined as declined:
            if declined.reason == "unknown_booking":
                raise Refuse("booking", _CHANGE_REFUSALS["unknown_booking"]) from None
            return {"booked": {}}
        unit = dig(self.units, [str(booked.unit), "name"]) or booked.unit
        words = {"unit": unit and plain(unit), "terms": booked.terms and plain(booked.terms)}
        return {"booked": structs.asdict(booked) | words}

    async def price_change(self, booking: Json, visit: Json, context: Context) -> Json:
        return _priced(await self._changing("get-rates", booking | visit, context, Rate, "visit"))

    async def modify(self, booking: Json, visit: Json, context: Context, price: Json = None) -> None:
        await self._changing("modify", booking | visit | _agreed(price), context, Any, "visit")

    async def cancel(self, booking: Json, context: Context) -> None:
        await self._changing("cancel", booking, context, Any, "booking")

    async def _booking(
        self, capability: str, params: Json, context: Context, shape: type[Result], blamed: str = ""
    ) -> Result:
        try:
            return await self.client.call(capability, params, context.key, shape)
        except Declined as declined:
            field = blamed or ("unit" if self.units else "visit")
            raise Refuse(field, _REFUSALS.get(declined.reason, _REFUSALS[""])) from None

    async def _changing(self, capability: str, params: Json, context: Context, shape: Any, blamed: str) -> Any:
        try:
            return await self.client.call(capability, params, context.key, shape)
        except Declined as declined:
            field = {"unknown_booking": "booking", "too_many_guests": "visit.guests"}.get(declined.reason, blamed)
            raise Refuse(field, _CHANGE_REFUSALS.get(declined.reason, _CHANGE_REFUSALS[""])) from None

    def _weak_fits(self, unit: str) -> list[Json]:
        return [*honesty.weak_fits(self.record.data), *honesty.weak_fits(self.units.get(unit))]

    def _offer(self, units: list[Json], context: Context) -> Json:
        if not units:
            raise Refuse("visit", NOTHING_FREE)
        labels = {unit["id"]: plain(unit["name"]) + _guide_price(unit, context.locale) for unit in units}
        return {"offered": [{"value": id, "label": label} for id, label in labels.items()]}


def parse_time(value: Json) -> str:
    """19:30, 19.30, 19h30 and 7:30 pm are the same time. A bare 7 could be either of two."""
    time = read_time(str(value), values.Context(Language("en", {})))
    if isinstance(time, str) and time[5:] == ":00":
        return time[:5]
    raise Refuse("visit.time", "Give a time such as 19:30, 07:30 or 7:30 pm.")


def _chosen(plans: list[str] | None) -> list[str]:
    return [plan for plan in plans or [] if plan != NO_PLANS]


def _unlisted(unit: FreeUnit) -> Json:
    return {"id": str(unit.id), "name": unit.name or unit.id}


def _guide_price(unit: Json, locale: str) -> str:
    if not (price := dig(unit, ["pricing", "from"])):
        return ""
    per = f" per {plain(price['per'])}" if "per" in price else ""
    context = values.Context(Language(locale, {}), currency=price["currency"])
    return f" (from {write_money(to_minor(price['amount'], price['currency']), context)}{per})"


def _priced(rate: Rate) -> Json:
    """A venue counts in major units, as its record does, and a flow in minor units."""
    total = to_minor(rate.total, rate.currency)
    return {"price": {"total": total, "currency": rate.currency, "terms": rate.terms and plain(rate.terms)}}


def _agreed(price: dict[str, Json] | None) -> dict[str, Json]:
    if not price:
        return {}
    return price | {"total": float(to_major(price["total"], price["currency"]))}
