"""An example clinic. Its staff and diary are invented, and it forgets its bookings when the process ends.

It has no way to send a text message, so it tells the code to whoever asks: it verifies nobody.
"""

import json
from datetime import date
from hashlib import sha256

from httpx import Request, Response

STAFF = {"check_up": "Dr Alder", "vaccination": "Nurse Birch", "physiotherapy": "Ms Cedar"}
TIMES = ("09:00", "10:30", "13:00", "15:30")

booked: dict[str, str] = {}
"""The idempotency key under which each slot was taken."""


async def clinic(request: Request) -> Response:
    key, body = request.headers["Idempotency-Key"], json.loads(request.content or "{}")
    match request.method, request.url.path.split("/")[1:]:
        case "GET", ["slots"]:
            return _answer(free=_free_slots(request.url.params["visit"], request.url.params["day"]))
        case "POST", ["codes"]:
            challenge = _digits(key, 12)
            code = _digits(challenge + body["phone"], 6)
            return _answer(id=challenge, help=f"(This example sends no message. The code is {code}.)")
        case "POST", ["codes", challenge, "check"]:
            if body["code"] != _digits(challenge + body["phone"], 6):
                return Response(422, json={"field": "code", "message": "That is not the code that we sent."})
            return _answer(proof=_digits(body["phone"], 20))
        case "POST", ["appointments"]:
            if body["phoneProof"] != _digits(body["phone"], 20):
                return Response(403)
            if booked.setdefault(body["slot"], key) != key:
                return Response(409)
            return _answer(reference=f"B-{_digits(key, 6)}")
    return Response(404)


def _free_slots(visit: str, day: str) -> list[dict[str, str]]:
    times = TIMES if date.fromisoformat(day).weekday() < 5 else ()
    slots = [{"value": f"{visit}-{day}T{time}", "label": f"{time} with {STAFF[visit]}"} for time in times]
    return [slot for slot in slots if slot["value"] not in booked]


def _digits(seed: str, length: int) -> str:
    return str(int(sha256(seed.encode()).hexdigest(), 16))[-length:]


def _answer(**data: object) -> Response:
    return Response(200, json={"data": data})
