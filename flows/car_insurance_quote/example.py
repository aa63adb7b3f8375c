"""An example vehicle registry and an example insurer. Every car and price here is invented."""

import json
from hashlib import sha256

from httpx import Request, Response

VEHICLES = {
    "ABC123": {"make": "Volvo", "model": "V60", "registration": {"year": 2019}},
    "EV2024": {"make": "Kia", "model": "Niro", "registration": {"year": 2024}},
}
OUTAGE_PLATE = "DOWN1"

# In euro cents a month.
COVER = {"liability": 2200, "partial": 3400, "full": 5600}
ADD_ONS = {"roadside": 400, "glass": 300, "courtesy_car": 650}
FURTHER_DRIVER = 500
RISK = {"low": 1.0, "standard": 1.3, "high": 2.1}
DISCOUNTS = {"": 0, "WELCOME10": 0.1}


async def registry(request: Request) -> Response:
    match request.method, request.url.path.split("/")[1:]:
        case "GET", ["vehicles", plate] if plate == OUTAGE_PLATE:
            return Response(503)
        case "GET", ["vehicles", plate] if plate in VEHICLES:
            return Response(200, json={"vehicle": VEHICLES[plate]})
    return Response(404)


async def insurer(request: Request) -> Response:
    # Ids follow from the idempotency key, so a request that is sent again makes nothing new.
    serial = sha256(request.headers["Idempotency-Key"].encode()).hexdigest()[:8].upper()
    match request.method, request.url.path.split("/")[1:]:
        case "POST", ["quotes"]:
            return _quote(f"Q-{serial}", json.loads(request.content))
        case "POST", ["quotes", _, "policy"]:
            return Response(201, json={"number": f"P-{serial}"})
    return Response(404)


def _quote(id: str, wish: dict) -> Response:
    classes = [driver["riskClass"] for driver in wish["drivers"]]
    discount = DISCOUNTS.get(wish.get("discountCode", "").upper())
    if discount is None:
        return Response(422, json={"field": "discountCode", "message": "We do not know that code."})
    if classes.count("high") > 1:
        return Response(409)
    newness = 1.2 if wish["car"]["year"] >= 2022 and wish["cover"] != "liability" else 1
    monthly = COVER[wish["cover"]] * newness * max(RISK[each] for each in classes)
    monthly += FURTHER_DRIVER * (len(classes) - 1) + sum(ADD_ONS[each] for each in wish["addOns"])
    return Response(201, json={"id": id, "premium": {"monthly": round(monthly * (1 - discount)), "currency": "EUR"}})
