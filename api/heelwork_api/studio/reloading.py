"""The app that `--dev` serves: the usual one with the studio's routes, made anew whenever a flow's file is saved."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from fastapi import FastAPI
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from heelwork.flow import bundled
from heelwork.flow.catalogues import locale_folders
from heelwork.flow.compiled import Flow
from heelwork.flow.faults import Fault, FlowError, Place
from heelwork.flow.load import load_flows
from heelwork.service.runtime import Runtime
from heelwork.stores import Store, open_store
from heelwork_api.app import build_app
from heelwork_api.http.keys import Key
from heelwork_api.http.settings import Settings
from heelwork_api.studio.routes import Studio
from heelwork_api.studio.watching import saves

log = logging.getLogger("heelwork")

MakeRuntime = Callable[[list[Flow], str | Store, Callable[[], float]], Runtime]


@dataclass
class _Edition:
    """The flows as they were at one save."""

    app: FastAPI
    runtime: Runtime
    requests: set[asyncio.Future[None]] = field(default_factory=set)

    async def close(self) -> None:
        await asyncio.gather(*self.requests)
        await self.runtime.close()


class Reloading:
    def __init__(self, flows: list[Flow], settings: Settings, run_keys: list[Key], make_runtime: MakeRuntime) -> None:
        self._settings, self._run_keys, self._make_runtime = settings, run_keys, make_runtime
        self._studio = Studio()
        # Each runtime closes its own connection to a store. Memory has none, and must be handed on.
        self._store = (
            open_store(settings.store, self._studio.clock) if settings.store == "memory://" else settings.store
        )
        self._edition = self._edition_of(flows)
        self._life = Router(lifespan=self._lifespan)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._life(scope, receive, send)
            return
        edition, done = self._edition, asyncio.Future[None]()
        edition.requests.add(done)
        try:
            await edition.app(scope, receive, send)
        finally:
            edition.requests.remove(done)
            done.set_result(None)

    @asynccontextmanager
    async def _lifespan(self, _: object) -> AsyncIterator[None]:
        stop = asyncio.Event()
        log.addHandler(self._studio.crashes)
        self._edition.runtime.tick_in_background()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._watch(stop, tasks))
            yield
            stop.set()
        log.removeHandler(self._studio.crashes)
        await self._edition.close()

    async def _watch(self, stop: asyncio.Event, tasks: asyncio.TaskGroup) -> None:
        try:
            async for _ in saves(self._folders, stop):
                old = self._edition
                self._reload()
                if old is not self._edition:
                    tasks.create_task(old.close())
                    self._edition.runtime.tick_in_background()
        except OSError as error:
            log.warning("files cannot be watched, so a change needs a restart: %s", error)

    def _reload(self) -> None:
        """While the files have faults, the last flows that loaded go on serving."""
        try:
            self._edition = self._edition_of(load_flows(*self._settings.paths))
        except (Exception, SystemExit) as error:  # Loading runs the author's code.
            whole = Fault(Place(self._folders()[0]), f"loading raised {type(error).__name__}: {error}")
            self._studio.faults = error.faults if isinstance(error, FlowError) else [whole]
            log.warning("the flows were not reloaded:\n%s", error)
        else:
            log.info("the flows were reloaded")

    def _folders(self) -> list[Path]:
        """Those that were named, where a new flow may appear, and all that the flows were read from."""
        folders = [*(self._settings.paths or [bundled.FLOWS])]
        for flow in self._edition.runtime.flows.values():
            folders += [flow.folder, *locale_folders(flow.folder), *(step.place.file.parent for step in flow.steps)]
        return list(dict.fromkeys(each.resolve() for each in dict.fromkeys(folders) if each.is_dir()))

    def _edition_of(self, flows: list[Flow]) -> _Edition:
        studio = self._studio
        runtime = self._make_runtime(flows, self._store, studio.clock)
        studio.notebook.watch(runtime)
        runtime.observe(studio.crashes.note_turn)
        app = build_app(runtime, self._settings, self._run_keys, local=True, more_routes=studio.add_routes)
        studio.edition, studio.faults, studio.crashes.last = secrets.token_hex(4), [], []
        return _Edition(app, runtime)
