"""The back end. It judges from what reaches it, and trusts nothing that Heelwork says."""

import asyncio
import random
from collections import defaultdict

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from bench.dialogue import Json


class Restaurant:
    def __init__(self) -> None:
        self.agreed: dict[int, list[Json]] = defaultdict(list)
        """For each party, the summaries that its caller had read when it sent a yes."""
        self.keys: dict[tuple[object, ...], list[str]] = defaultdict(list)
        """The key of each request, by the side effect that it asks for."""
        self.not_shown: set[int] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            body = await request.json()
        except ClientDisconnect:
            return
        party, key = body["party"], request.headers["Idempotency-Key"]
        if scope["path"] == "/hold":
            # No caller returns to an earlier number of guests, which would rightly get a new key.
            self.keys["hold", party, body["guests"]].append(key)
        else:
            self.keys["book", party].append(key)
            if body not in self.agreed[party]:
                self.not_shown.add(party)
        await asyncio.sleep(random.uniform(0, 0.2))  # So that kills find steps under way.
        await JSONResponse({"price": 100 * body["guests"], "reference": f"T-{party}"})(scope, receive, send)
