"""`heelwork tool` and `heelwork mcp`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from heelwork_api.cli.local import FlowArgument, HostOption, StoreOption, host_values, one_flow, running

commands = typer.Typer()

_FORMATS = "mcp, openai, openai-strict, openai-responses, openai-responses-strict, anthropic or gemini."


@commands.command()
def tool(
    flow: FlowArgument,
    format: Annotated[str, typer.Option(metavar="F", envvar="HEELWORK_FORMAT", help=_FORMATS)] = "mcp",
) -> None:
    """Print a flow's tool definition."""
    from heelwork import tool_definition

    with redirect_stdout(sys.stderr):  # A flow's actions.py may print as it loads.
        loaded = one_flow(flow)
    try:
        print(json.dumps(tool_definition(loaded, format), indent=2))
    except ValueError as error:
        sys.exit(f"--{error}")


@commands.command()
def mcp(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            envvar="HEELWORK_PATHS",
            help="A flow's folder, or a folder of them. Default: the bundled flows.",
        ),
    ] = None,
    store: StoreOption = None,
    from_host: HostOption = None,
    subject: Annotated[
        str | None, typer.Option(metavar="NAME", envvar="HEELWORK_SUBJECT", help="The user whose sessions these are.")
    ] = None,
) -> None:
    """Serve flows over MCP on standard input and output."""
    from heelwork import load_flows

    host = host_values(from_host)
    with redirect_stdout(sys.stderr):  # Standard output is the wire.
        flows = load_flows(*paths or [])
    with running(flows, store) as (runtime, runner):
        from heelwork_api.http.caller import Caller
        from heelwork_api.mcp import FlowServer

        runner.run(FlowServer(runtime, Caller("agent", host=host, subject=subject)).serve_stdio())
