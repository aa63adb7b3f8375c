"""Starts a server: checks all that can be checked, takes the port, and runs the workers."""

import asyncio
import errno
import logging
import os
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from heelwork.flow.compiled import Flow
from heelwork.flow.faults import FlowError
from heelwork.flow.load import load_flows
from heelwork.service.runtime import Runtime
from heelwork.service.signing import signing_key
from heelwork.stores import Store, StoreUnavailable, StoreUnfit, open_store
from heelwork_api.app import build_app
from heelwork_api.http.connections import LimitedConnection
from heelwork_api.http.keys import Key, new_key
from heelwork_api.http.logs import log_config
from heelwork_api.http.settings import Settings, is_loopback

_GRACE = 20
"""Seconds for open requests at shutdown. A running step is waited for beyond that, until its own time-out."""

log = logging.getLogger("heelwork")


class CannotServe(Exception):
    """Its message is one line for the operator."""


class _Workers(Multiprocess):
    def terminate_all(self) -> None:
        # While this process holds the port, new connections would wait for a worker that never comes.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()


def launch(settings: Settings) -> None:
    """Returns when the server has stopped. Raises CannotServe or FlowError if it cannot start."""
    _check(settings)
    flows = load_flows(*settings.paths)
    with _listen(settings) as listener:
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        warning = asyncio.run(_try_store(settings.store))
        secrets = {} if settings.keys else dict(_keys_for_this_run(flows))
        run_keys = list(secrets.values())
        try:
            app = _app(flows, settings, run_keys)
        except ValueError as error:
            raise CannotServe(str(error)) from None
        config = _config(settings, app, run_keys)
        print(_greeting(settings, flows, secrets), flush=True)
        if warning:
            log.warning(warning)
        _run(config, listener)


def _run(config: uvicorn.Config, listener: socket.socket) -> None:
    if config.workers == 1:
        # uvicorn raises its signal again once it has shut down, and that was no failure.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    else:
        with tempfile.TemporaryDirectory(prefix="heelwork-metrics-") as folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            _Workers(config, [listener]).run()


def _check(settings: Settings) -> None:
    is_local = is_loopback(settings.host)
    if settings.dev and (settings.public or settings.public_url or not is_local):
        raise CannotServe("--dev is for this machine alone: leave out --host, --public and --public-url")
    if settings.dev and settings.workers > 1:
        raise CannotServe("--dev runs one worker: leave out --workers")
    if not (is_local or settings.keys or settings.oauth_issuer or settings.public):
        raise CannotServe(
            f"on {settings.host}, anyone who reaches this machine could call its flows: add --keys FILE, or --public"
        )
    if settings.store == "memory://" and settings.workers > 1:
        raise CannotServe("workers cannot share memory://: use --store sqlite:///FILE or redis://HOST, or one worker")


def _listen(settings: Settings) -> socket.socket:
    host = settings.host.strip("[]")
    try:
        return socket.create_server((host, settings.port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", 0) == errno.EADDRINUSE:
            raise CannotServe(f"port {settings.port} is in use: stop what has it, or choose another --port") from None
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise CannotServe(f"cannot listen on {host}, port {settings.port}: {cause}") from None


async def _try_store(url: str) -> str | None:
    """A warning if Redis does not answer: it may just be starting too. A file or a setting will not mend itself."""
    try:
        store = open_store(url)
    except ValueError as error:
        raise CannotServe(f"--store: {error}") from None
    try:
        await store.ping()
    except StoreUnavailable as error:
        if isinstance(error, StoreUnfit) or url.startswith("sqlite"):
            raise CannotServe(f"--store: {error}") from None
        return f"the store is unavailable, and calls will fail until it answers: {error}"
    finally:
        await store.close()
    return None


def _keys_for_this_run(flows: list[Flow]) -> list[tuple[str, Key]]:
    roles = tuple(sorted({role for flow in flows for role in flow.roles}))
    return [
        new_key("local person", "person", roles),
        new_key("local agent", "agent"),
        new_key("local service", "service"),
    ]


def _runtime(
    settings: Settings, flows: list[Flow], store: str | Store, clock: Callable[[], float] = time.time
) -> Runtime:
    signs = any(flow.roles for flow in flows)
    return Runtime(
        flows,
        store,
        signing_key=signing_key(settings.signing_key) if signs else None,
        max_body=settings.max_body,
        max_nesting=settings.max_nesting,
        max_session=settings.max_session,
        clock=clock,
    )


def _app(flows: list[Flow], settings: Settings, run_keys: list[Key]) -> ASGIApp:
    if settings.dev:
        from heelwork_api.studio.reloading import Reloading

        return Reloading(flows, settings, run_keys, partial(_runtime, settings))
    runtime = _runtime(settings, flows, settings.store)
    return build_app(runtime, settings, run_keys, local=is_loopback(settings.host) and not settings.public)


def _worker_app(settings: Settings, run_keys: list[Key]) -> ASGIApp:
    try:
        return _app(load_flows(*settings.paths), settings, run_keys)
    except (FlowError, ValueError) as error:
        log.error("a worker cannot start, since files have changed:\n%s", error)
        sys.exit(1)


def _config(settings: Settings, app: ASGIApp, run_keys: list[Key]) -> uvicorn.Config:
    many = settings.workers > 1
    return uvicorn.Config(
        partial(_worker_app, settings, run_keys) if many else app,
        factory=many,
        workers=settings.workers,
        lifespan="on",
        http=LimitedConnection,
        ws="none",
        log_config=log_config(settings.log_level),
        access_log=False,  # Its lines would hold session ids.
        server_header=False,
        timeout_graceful_shutdown=_GRACE,
        timeout_worker_healthcheck=15,
    )


def _greeting(settings: Settings, flows: list[Flow], secrets: dict[str, Key]) -> str:
    host = settings.host.strip("[]")
    host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    url = f"http://{host}:{settings.port}"
    uses = {
        "person": "to decide",
        "service": "for events and support",
        "agent": "to send a subject or the host's values",
    }
    lines = [
        f"Heelwork is serving at {url}",
        f"  Flows: {', '.join(flow.id for flow in flows)}",
        f"  Chat at {url}/, MCP at {url}/mcp, API reference at {url}/docs",
        *([f"  Studio at {url}/studio, reloading on save"] if settings.dev else []),
        *(f"  Key for this run, {uses[key.kind]} ({key.kind}): {secret}" for secret, key in secrets.items()),
    ]
    return "\n".join(lines)
