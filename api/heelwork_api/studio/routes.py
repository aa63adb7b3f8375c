"""The studio's page and what it reads. Only that page, opened on this machine, is answered."""

import asyncio
import json
import math
import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from pydantic import TypeAdapter, ValidationError

from heelwork.authoring.inspection import explain
from heelwork.authoring.inspection.notebook import Notebook
from heelwork.authoring.inspection.path import diagram
from heelwork.authoring.inspection.resuming import can_go_on
from heelwork.authoring.inspection.saving import save
from heelwork.errors import CallError, unknown_session
from heelwork.flow.compiled import Flow
from heelwork.flow.faults import Fault
from heelwork.flow.paths import nest
from heelwork.flow.spec import Seconds
from heelwork.flow.step_kinds import Person, Wait
from heelwork.payloads import Json
from heelwork.presentation.standing import Standing
from heelwork_api.http.routes import pages
from heelwork_api.http.server import Server, respond, uncached
from heelwork_api.http.settings import is_loopback
from heelwork_api.studio.crashes import Crashes
from heelwork_api.web import bundle

_AROUND = 2
"""Lines on each side of a fault."""


@dataclass
class Studio:
    notebook: Notebook = field(default_factory=Notebook)
    edition: str = ""
    """New whenever the flows have been loaded."""
    faults: list[Fault] = field(default_factory=list)
    """Why the files, as they are now, do not load."""
    crashes: Crashes = field(default_factory=Crashes)
    ahead: float = 0
    """How many seconds the author has moved the clock."""

    def clock(self) -> float:
        return time.time() + self.ahead

    def add_routes(self, app: FastAPI, server: Server) -> None:
        router = APIRouter(prefix="/studio", include_in_schema=False, dependencies=[Depends(_admit)])
        runtime, notebook = server.runtime, self.notebook

        @router.get("")
        async def studio_page(request: Request) -> Response:
            return pages.page(request, "studio/studio.js")

        @router.get("/studio.js")
        async def studio_script(request: Request) -> Response:
            return pages.asset(request, bundle.script("studio/studio.js"), "js")

        @router.get("/report")
        async def report(flow: str = "", session: str = "") -> Response:
            """All that the page shows. It asks again every second."""
            whole = {"edition": self.edition, "faults": list(map(_in_place, self.faults)), "flows": list(runtime.flows)}
            if flow in runtime.flows:
                try:
                    standing = await _standing(server, flow, session)
                except CallError:
                    standing = None  # The chat says what is wrong.
                whole |= self._report(runtime.flows[flow], standing)
            return uncached(whole)

        @router.post("/flows/{flow}/host")
        async def stand_in_for_host(flow: str, request: Request) -> Response:
            values = await _object(server, request)
            # Refuses now what a start would refuse.
            runtime.check_host(flow, values)
            notebook.hosts[flow] = values
            return respond({})

        @router.post("/flows/{flow}/dialogues")
        async def save_dialogue(flow: str, request: Request) -> Response:
            body = await _object(server, request)
            standing = await _standing(server, flow, str(body.get("sessionId")))
            notes = notebook.sessions.get(standing.session_id, [])
            file = await asyncio.to_thread(save, runtime.flow(flow), standing, notes, body.get("name"))
            return respond({"file": _short(file)})

        self._add_controls(router, server)
        app.include_router(router)

    def _add_controls(self, router: APIRouter, server: Server) -> None:
        """The author stands in for the people, the other systems and the time that a session waits for."""
        runtime = server.runtime

        async def addressed(flow: str, request: Request) -> tuple[Standing, dict[str, Json]]:
            body = await _object(server, request)
            return await _standing(server, flow, str(body.get("sessionId"))), body

        @router.post("/flows/{flow}/decision")
        async def decide(flow: str, request: Request) -> Response:
            standing, body = await addressed(flow, request)
            pause_id, outcome, roles = str(body.get("pauseId")), str(body.get("outcome")), standing.flow.roles
            work = runtime.decide(
                standing.session_id, pause_id, outcome, person="studio", roles=roles, record=body.get("record")
            )
            return respond(await work)

        @router.post("/flows/{flow}/event")
        async def post_event(flow: str, request: Request) -> Response:
            standing, body = await addressed(flow, request)
            return respond(await runtime.post_event(standing.session_id, str(body.get("event")), body.get("data")))

        @router.post("/clock")
        async def move_clock(request: Request) -> Response:
            try:
                self.ahead += TypeAdapter(Seconds).validate_python((await _object(server, request)).get("by"))
            except ValidationError:
                raise CallError("invalid_call", "Give a time such as 30s, 10m, 2h or 7d.") from None
            await runtime.tick()
            return respond({})

        @router.post("/flows/{flow}/resume")
        async def resume(flow: str, request: Request) -> Response:
            """After a save has changed what the card shows."""
            standing, _ = await addressed(flow, request)
            if can_go_on(standing):
                await runtime.call(flow, {"action": "continue", "sessionId": standing.session_id})
            return respond({})

    def _report(self, flow: Flow, standing: Standing | None) -> dict[str, Json]:
        turns = [note.shown for note in self.notebook.sessions.get(standing.session_id, ())] if standing else []
        host = self.notebook.hosts.get(flow.id, {})
        return {
            "graph": diagram(flow, standing),
            "state": explain.state(standing, turns) if standing else [],
            "turns": turns,
            "host": {each.path: "" if each.private else host.get(each.path, "") for each in flow.hosted},
            "hasPrivate": bool(flow.private),
            "needsHost": bool(flow.lacks(host)),
            "crashes": list(map(_in_place, self.crashes.last)),
            "stands": standing and [standing.session_id, standing.kind, standing.pause_id],
            "wait": _wait(standing) if standing and standing.kind == "waiting" else None,
        }


def _wait(standing: Standing) -> dict[str, Json]:
    """What the author can do about it."""
    step = standing.step
    wait: dict[str, Json] = {"pauseId": standing.pause_id, "limit": math.ceil((step and step.patience) or 0)}
    if isinstance(step, Person):
        record = {"record": _blank(step.sets[1].rules.schema)} if step.sets[1:] else {}
        return wait | {"role": step.role, "outcomes": list(step.offers), **record}
    if isinstance(step, Wait):
        return wait | {"event": step.event, "data": nest({".".join(keys): None for keys in step.picks.values()})}
    return wait


def _blank(schema: Json) -> str:
    """The keys that a record must have, as JSON for the author to fill in."""
    return json.dumps(dict.fromkeys(schema["required"], "")) if schema.get("required") else ""


async def _admit(request: Request) -> None:
    """`--origin` opens flows to another site's pages, never the studio. The edge has checked the Host."""
    own = f"http://{request.headers.get('host')}"
    if request.headers.get("origin", own) != own or not (request.client and is_loopback(request.client.host)):
        raise CallError("forbidden", "The studio answers only its own page, on this machine.")


async def _standing(server: Server, flow: str, session_id: str) -> Standing:
    """The studio has no key, so it reads what a visitor could."""
    standing = await server.runtime.standing(session_id, "")
    if standing.flow.id != flow or not server.gate.is_open(flow):
        raise unknown_session()
    return standing


async def _object(server: Server, request: Request) -> dict[str, Json]:
    if not isinstance(body := await server.read_json(request), dict):
        raise CallError("invalid_call", "Send a JSON object.")
    return body


def _in_place(fault: Fault) -> dict[str, Json]:
    (file, line), lines = fault.place, []
    if line and file.is_file():
        numbered = enumerate(file.read_text("utf-8-sig", "replace").split("\n"), 1)
        lines = [each for each in numbered if abs(each[0] - line) <= _AROUND]
    return {"file": _short(file), "line": line, "message": fault.message, "lines": lines}


def _short(file: Path) -> str:
    return os.path.relpath(file) if file.resolve().is_relative_to(Path.cwd()) else str(file)
