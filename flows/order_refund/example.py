"""An example shop and an example payment provider. The orders are invented, and no money moves.

A real provider would later post the event `refund_settled` to the session named in `reference`. This one leaves
that to you, and forgets its refunds when the process ends.
"""

from hashlib import sha256

from httpx import Request, Response

ORDERS = {
    "c-1001": {
        "A-1042": {"item": "Wool socks", "cents": 1450, "status": "delivered"},
        "A-1077": {"item": "Espresso machine", "cents": 34900, "status": "delivered"},
        "A-1103": {"item": "Desk lamp", "cents": 5900, "status": "shipped"},
    },
}

refunded: dict[str, str] = {}
"""The idempotency key under which each payment was refunded."""


async def shop(request: Request) -> Response:
    match request.method, request.url.path.split("/")[1:]:
        case "GET", ["customers", customer, "orders"]:
            orders = [
                {"value": id, "label": f"{order['item']}, order {id}"}
                for id, order in ORDERS.get(customer, {}).items()
                if order["status"] == request.url.params["status"]
            ]
            return Response(200, json={"orders": orders})
        case "GET", ["customers", customer, "orders", id] if id in ORDERS.get(customer, {}):
            payment = {"id": f"pay-{id}", "amount": ORDERS[customer][id]["cents"], "currency": "EUR"}
            return Response(200, json={"payment": payment})
    return Response(404)


async def payments(request: Request) -> Response:
    key = request.headers["Idempotency-Key"]
    match request.method, request.url.path.split("/")[1:]:
        case "POST", ["payments", payment, "refunds"]:
            if refunded.setdefault(payment, key) != key:
                return Response(409)
            return Response(202, json={"id": f"R-{sha256(key.encode()).hexdigest()[:8].upper()}", "status": "pending"})
    return Response(404)
