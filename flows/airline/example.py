"""An example airline. Its members, flights and bookings are invented, and it forgets when the process ends.

It keeps records and judges nothing: the policy is in the flows.
"""

import json
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any

from httpx import Request, Response

PIN = "1357"
TIERS = {"100200": "silver", "100300": "plain"}
TIMETABLE = [("L1", "08:00", "10:00", 9000), ("L2", "10:20", "12:20", 7000), ("L3", "15:00", "17:00", 11000)]
"""Every route has these flights on every day: the number, when it leaves and lands, and the basic fare."""


def _booking(route: str, hours_ago: int, **rest: object) -> dict[str, Any]:
    booked = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=hours_ago)
    passengers = [
        {"name": "Ann Alder", "birthDate": "1984-03-09", "bags": 1},
        {"name": "Bo Alder", "birthDate": "2015-11-21", "bags": 0},
    ]
    usual = {"member": "100200", "cabin": "basic", "status": "booked", "delay": 0, "paid": 18000}
    return usual | {"route": route, "booked": booked.isoformat(), "passengers": passengers} | rest


bookings = {
    "LARK01": _booking("Arvik to Brenna", 2),
    "LARK02": _booking("Brenna to Corva", 200),
    "LARK03": _booking("Corva to Arvik", 900, status="flown", delay=200),
}
fees: dict[str, int] = {}
"""By reference, so that a change which is sent again is paid for once."""


async def airline(request: Request) -> Response:
    # It follows from the idempotency key, so a request that is sent again makes nothing new.
    reference = sha256(request.headers["Idempotency-Key"].encode()).hexdigest()[:6].upper()
    body = json.loads(request.content or "{}")
    match request.url.path.split("/")[1:]:
        case ["sign-ins"]:
            tier = TIERS.get(body["member"]) if body["pin"] == PIN else None
            return Response(200, json={"tier": tier}) if tier else Response(401, json={})
        case ["members", member, "bookings"]:
            return Response(200, json={"bookings": _bookings_of(member)})
        case ["flights", start, end, day]:
            return Response(200, json={"flights": _flights(start, end, day)})
        case ["bookings"]:
            kept = {key: body[key] for key in ("member", "cabin", "passengers", "paid")}
            bookings.setdefault(reference, _booking(", ".join(body["flights"]), 0, **kept))
        case ["bookings", id, "passengers"] if id in bookings:
            bookings[id]["paid"] += 0 if reference in fees else body["fee"]
            bookings[id]["passengers"], fees[reference] = body["passengers"], body["fee"]
        case ["bookings", id, "cancellation"] if id in bookings:
            bookings[id]["status"] = "cancelled"
        case ["tickets"] | ["vouchers"]:
            pass
        case _:
            return Response(404, json={})
    return Response(200, json={"reference": reference})


def _bookings_of(member: str) -> list[dict[str, Any]]:
    own = ({"reference": id} | each for id, each in bookings.items() if each["member"] == member)
    return [each for each in own if each["status"] != "cancelled"]


def _flights(start: str, end: str, day: str) -> list[dict[str, Any]]:
    return [
        {
            "id": f"{number}-{start}-{end}-{day}",
            "name": f"{number} from {start} to {end}, {day} {leaves}–{lands}",
            "leaves": f"{day}T{leaves}:00Z",
            "lands": f"{day}T{lands}:00Z",
            "fare": fare,
        }
        for number, leaves, lands, fare in TIMETABLE
    ]
