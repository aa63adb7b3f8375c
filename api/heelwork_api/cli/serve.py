"""`heelwork serve`."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def serve(
    paths: Annotated[list[Path] | None, typer.Argument()] = None,
    port: int = 8000,
    store: str = "sqlite:///.heelwork/sessions.db",
) -> None:
    """Serve flows over HTTP and MCP."""
    import uvicorn

    from heelwork import Runtime, load_flows
    from heelwork_api import create_app

    uvicorn.run(create_app(Runtime(load_flows(*paths or []), store), port=port), port=port, access_log=False)
