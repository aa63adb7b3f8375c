"""A venue to try an imported flow on. It answers JSON-RPC in process, for the units and prices of a record.

Its bookings are in a SQLite file, so they hold across restarts and workers. Its tariff is invented.
"""

import asyncio
import hashlib
import json
import os
import secrets
import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta
from pathlib import Path

from heelwork.flow.paths import dig
from heelwork.payloads import Json
from heelwork.standards.bookable.check import load_record
from heelwork.standards.bookable.record import capacity
from heelwork.standards.bookable.rpc import Declined

_TABLES = """
    create table if not exists bookings (venue, reference primary key, email_digest, unit, begins, ends);
    create table if not exists visits (reference primary key, visit);
    create table if not exists results (key primary key, result);
"""
_SITTING = timedelta(hours=2)
_WEEKEND = 1.2
_USUAL_PRICE: Json = {"amount": 50, "currency": "EUR"}
_TERMS = "Pay on the day. Cancelling is free."
_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


class ExampleVenue:
    def __init__(self, record: Path) -> None:
        self.record = load_record(record)

    async def __call__(self, request: Json) -> Json:
        return await asyncio.to_thread(self.respond, request)

    def respond(self, request: Json) -> Json:
        file = Path(os.environ.get("HEELWORK_EXAMPLE_VENUE") or ".heelwork/example-venue.db")
        file.parent.mkdir(parents=True, exist_ok=True)
        response = {"jsonrpc": "2.0", "id": request["id"]}
        with closing(sqlite3.connect(file)) as db, db:
            db.executescript(f"begin immediate; {_TABLES}")
            try:
                diary = _Diary(db, self.record.name, self.record.units or {"": {}})
                return response | {"result": diary.run(request["method"], request["params"])}
            except Declined as declined:
                return response | {"error": {"code": 1, "message": "Declined", "data": {"reason": declined.reason}}}


class _Diary:
    """One transaction on the bookings."""

    def __init__(self, db: sqlite3.Connection, venue: str, units: dict[str, Json]) -> None:
        self.db, self.venue, self.units = db, venue, units

    def run(self, method: str, params: Json) -> Json:
        reads = {"assess-fit": lambda _: {"weak": []}, "check-availability": self.availability, "get-rates": self.rate}
        if method in reads:
            return reads[method](params)
        key = params["idempotencyKey"]
        for (earlier,) in self.db.execute("select result from results where key = ?", [key]):
            return json.loads(earlier)
        result = {"book": self.book, "modify": self.modify, "cancel": self.cancel}[method](params)
        self.db.execute("insert into results values (?, ?)", [key, json.dumps(result)])
        return result

    def availability(self, params: Json) -> Json:
        free = [{"id": unit} for unit in self.units if self._is_free(unit, params)]
        return {"available": bool(free), "units": free}

    def rate(self, params: Json) -> Json:
        unit = self._unit_of(params) if "reference" in params else params.get("unit", "")
        if "guests" not in params:
            return self._as_booked(params["reference"], unit)
        if "reference" in params and capacity(self.units[unit]) < params["guests"]:
            raise Declined("too_many_guests")
        if not self._is_free(unit, params):
            raise Declined("unavailable")
        price = dig(self.units[unit], ["pricing", "from"]) or _USUAL_PRICE
        first, last = (date.fromisoformat(moment[:10]) for moment in _span(params))
        days = [first + timedelta(night) for night in range(max((last - first).days, 1))]
        total = sum(price["amount"] * (_WEEKEND if day.weekday() in (4, 5) else 1) for day in days)
        return {"total": round(total), "currency": price["currency"], "terms": _TERMS}

    def book(self, params: Json) -> Json:
        self._hold_to_price(params)
        reference = "".join(secrets.choice(_LETTERS) for _ in range(10))
        row = [self.venue, reference, _digest(reference, params["guest"]["email"]), params.get("unit", "")]
        self.db.execute("insert into bookings values (?, ?, ?, ?, ?, ?)", [*row, *_span(params)])
        self._keep_visit(reference, params)
        return {"reference": reference}

    def modify(self, params: Json) -> Json:
        self._hold_to_price(params)
        change = "update bookings set begins = ?, ends = ? where reference = upper(?)"
        self.db.execute(change, [*_span(params), params["reference"]])
        self._keep_visit(params["reference"], params)
        return {}

    def cancel(self, params: Json) -> Json:
        self._unit_of(params)
        self.db.execute("delete from bookings where reference = upper(?)", [params["reference"]])
        self.db.execute("delete from visits where reference = upper(?)", [params["reference"]])
        return {}

    def _keep_visit(self, reference: str, params: Json) -> None:
        visit = {name: params[name] for name in ("checkIn", "checkOut", "date", "time", "guests") if name in params}
        self.db.execute("replace into visits values (upper(?), ?)", [reference, json.dumps(visit)])

    def _as_booked(self, reference: str, unit: str) -> Json:
        kept = self.db.execute("select visit from visits where reference = upper(?)", [reference]).fetchone()
        return {"unit": unit or None, "terms": _TERMS} | (json.loads(kept[0]) if kept else {})

    def _hold_to_price(self, params: Json) -> None:
        total = self.rate(params)["total"]
        if params.get("total", total) != total:
            raise Declined("price_changed")

    def _unit_of(self, params: Json) -> str:
        """Of the booking that has both this reference and this email address."""
        query = "select unit from bookings where venue = ? and email_digest = ?"
        for (unit,) in self.db.execute(query, [self.venue, _digest(params["reference"], params["email"])]):
            return str(unit)
        raise Declined("unknown_booking")

    def _is_free(self, unit: str, params: Json) -> bool:
        query = "select 1 from bookings where venue = ? and unit = ? and ends > ? and begins < ? and reference != ?"
        clashes = self.db.execute(query, [self.venue, unit, *_span(params), params.get("reference", "").upper()])
        return unit in self.units and capacity(self.units[unit]) >= params["guests"] and not clashes.fetchall()


def _span(params: Json) -> tuple[str, str]:
    if "checkIn" in params:
        return params["checkIn"], params["checkOut"]
    begins = datetime.fromisoformat(f"{params['date']}T{params['time']}")
    return begins.isoformat(), (begins + _SITTING).isoformat()


def _digest(reference: str, email: str) -> str:
    """An example has no business keeping anyone's name or address."""
    return hashlib.sha256(json.dumps([reference.upper(), email.lower()]).encode()).hexdigest()
