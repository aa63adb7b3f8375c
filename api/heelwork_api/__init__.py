"""Heelwork's doors: HTTP, MCP, the web pages and the command line. Only `create_app` is promised to stay."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastapi import FastAPI

    from heelwork import Runtime
    from heelwork_api.http.sign_in import Identify

__all__ = ["create_app"]

_SETTINGS = {"keys", "open", "origin", "rate_limit", "visitor_rate_limit", "public_url", "site", "access_log"}
_SETTINGS |= {"oauth_issuer", "oauth_audience", "oauth_scope", "webhook"}


def create_app(runtime: "Runtime", *, identify: "Identify | None" = None, **settings: Any) -> "FastAPI":
    """An app to serve, or to mount in your own. A mounted app gets no lifespan: put `async with runtime` in yours.

    `await identify(request)` is your sign-in: it gives None, or a mapping with any of subject, host, person and roles.
    `settings` are options of `heelwork serve`, but the flows, the store, the limits and the signing key are the
    runtime's. Raises FlowError.
    """
    if unknown := settings.keys() - _SETTINGS:
        raise TypeError(f"create_app takes {', '.join(sorted(_SETTINGS))}; not {', '.join(sorted(unknown))}")
    from heelwork_api.app import build_app  # FastAPI is slow to import, and most commands do without it.
    from heelwork_api.http.settings import Settings

    return build_app(runtime, Settings(**settings, dev=False), identify=identify)
