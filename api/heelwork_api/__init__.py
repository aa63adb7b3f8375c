"""Heelwork's doors: HTTP, MCP, the web pages and the command line. Only `create_app` is promised to stay."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastapi import FastAPI

    from heelwork import Runtime

__all__ = ["create_app"]


def create_app(runtime: "Runtime", **settings: Any) -> "FastAPI":
    """An app to serve, or to mount in your own. `settings` are those of `heelwork serve`, such as `keys`."""
    from heelwork_api.app import build_app  # FastAPI is slow to import, and most commands do without it.
    from heelwork_api.settings import Settings

    return build_app(runtime, Settings(**settings))
