"""The back end, and the receiver of events. It judges from what reaches it, and trusts nothing that Heelwork says."""

import asyncio
import random
from collections import Counter, defaultdict

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from bench.dialogue import Json


class Restaurant:
    def __init__(self) -> None:
        self.agreed: dict[int, list[Json]] = defaultdict(list)
        """For each party, the summaries that its caller had read when it sent a yes."""
        self.keys: dict[tuple[object, ...], list[str]] = defaultdict(list)
        """The key of each request, by the side effect that it asks for."""
        self.not_shown: set[int] = set()
        self.turns_away: Counter[int] = Counter()
        """For each party, how many more of its bookings get a 503."""
        self.heard: dict[str, set[str]] = defaultdict(set)
        """The types of each session's events."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            body = await request.json()
        except ClientDisconnect:
            return
        response = await (self._hear(body) if scope["path"] == "/events" else self._serve(request, body))
        await response(scope, receive, send)

    async def _hear(self, event: Json) -> Response:
        if random.random() < 0.1:
            return Response(status_code=503)
        self.heard[event["data"]["sessionId"]].add(event["type"])
        return Response(status_code=204)

    async def _serve(self, request: Request, body: Json) -> Response:
        party, key = body["party"], request.headers["Idempotency-Key"]
        if request.url.path == "/hold":
            # No caller returns to an earlier number of guests, which would rightly get a new key.
            self.keys["hold", party, body["guests"]].append(key)
        else:
            self.keys["book", party].append(key)
            if body not in self.agreed[party]:
                self.not_shown.add(party)
            if self.turns_away[party]:
                self.turns_away[party] -= 1
                return Response(status_code=503)
        await asyncio.sleep(random.uniform(0, 0.2))  # So that kills find steps under way.
        return JSONResponse({"price": 100 * body["guests"], "reference": f"T-{party}"})
