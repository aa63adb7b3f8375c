"""An example shop. Its customers and orders are invented, it sends no email, and it forgets when the process ends."""

import json
from hashlib import sha256

from httpx import Request, Response

CODE = "246810"
CUSTOMERS = {"ann@example.com": "c-1", "bo@example.com": "c-2"}

orders = {
    "B-201": {"customer": "c-1", "item": "Fjällgås Parka, M", "status": "delivered", "sizes": ["S", "L"]},
    "B-202": {"customer": "c-1", "item": "Tern Trainers, 39", "status": "shipped", "sizes": ["38", "40"]},
    "B-203": {"customer": "c-1", "item": "Plover Poncho, L", "status": "packing", "sizes": []},
}
holds: dict[str, dict[str, str]] = {}
answers: dict[str, Response] = {}
"""By idempotency key, so that a request that comes again gets its first answer."""


async def shop(request: Request) -> Response:
    path = request.url.path.split("/")[1:]
    if request.method == "GET":
        return _read(path)
    key = request.headers["Idempotency-Key"]
    if key not in answers:
        answers[key] = _write(request.method, path, json.loads(request.content or "{}"), _short(key))
    return Response(answers[key].status_code, json=answers[key].json())


def _read(path: list[str]) -> Response:
    match path:
        case ["customers", customer, "orders"]:
            own = {id: order for id, order in orders.items() if order["customer"] == customer}
            return _ok(orders=[{"value": id, "label": f"{id} ({order['item']})"} for id, order in own.items()])
        case ["customers", customer, "orders", id] if orders.get(id, {}).get("customer") == customer:
            return _ok(item=orders[id]["item"], status=orders[id]["status"])
        case ["orders", id, "sizes"] if id in orders:
            return _ok(sizes=orders[id]["sizes"])
    return Response(404, json={})


def _write(method: str, path: list[str], body: dict[str, str], reference: str) -> Response:
    match method, path:
        case "POST", ["codes"]:
            # The same for every address, so that nobody learns who has an account.
            return _ok(hint=f"Demo: {CODE}")
        case "POST", ["sign-ins"]:
            customer = CUSTOMERS.get(body["email"].lower())
            return _ok(customerId=customer) if customer and body["code"] == CODE else Response(401, json={})
        case "POST", ["tickets"]:
            return _ok(ticket=f"T-{reference}")
        case "PUT", ["holds"]:
            holds[hold := _short(body["reference"])] = {"order": body["order"], "size": body["size"]}
            return _ok(hold=hold)
        case "DELETE", ["holds", hold]:
            holds.pop(hold, None)
            return _ok()
        case _, ["orders", id, change] if id in orders:
            return _change(id, change, reference)
    return Response(404, json={})


def _change(id: str, change: str, reference: str) -> Response:
    """The order may have moved on since the flow read it, so the shop has the last word."""
    if orders[id]["status"] != ("packing" if change in ("address", "cancellation") else "delivered"):
        return Response(409, json={})
    if change != "address":
        orders[id]["status"] = "closed"
    return _ok(returnCode=f"R-{reference}") if change in ("return", "exchange") else _ok()


def _ok(**answer: object) -> Response:
    return Response(200, json=answer)


def _short(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:8].upper()
