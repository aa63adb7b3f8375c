"""`heelwork chat`."""

import sys
from typing import Annotated, Any

import typer

from heelwork_api.cli.local import FlowArgument, HostOption, StoreOption, host_values, one_flow, running

commands = typer.Typer()


def _option(metavar: str, variable: str, help: str) -> Any:
    return typer.Option(metavar=metavar, envvar=f"HEELWORK_{variable}", help=help)


@commands.command()
def chat(
    flow: FlowArgument,
    locale: Annotated[str | None, _option("CODE", "LOCALE", "The language to begin in, such as sv.")] = None,
    session: Annotated[str | None, _option("ID", "SESSION", "Go on with this session.")] = None,
    model: Annotated[str | None, _option("NAME", "MODEL", "Talk to this model, which calls the flow.")] = None,
    base_url: Annotated[
        str | None, _option("URL", "BASE_URL", "An OpenAI-compatible endpoint. Its key is HEELWORK_MODEL_KEY.")
    ] = None,
    store: StoreOption = None,
    from_host: HostOption = None,
) -> None:
    """Go through a flow in the terminal, or let a model do so."""
    from importlib.util import find_spec

    from heelwork.errors import CallError
    from heelwork_api.cli.terminal.console import Console, printable

    if base_url and not model:
        sys.exit("--base-url needs --model")
    if model and (locale or session):
        sys.exit("--locale and --session are for a chat without --model: a model makes its own calls")
    if model and not find_spec("openai"):
        sys.exit("--model needs OpenAI's SDK: pip install openai")
    loaded, host = one_flow(flow), host_values(from_host)
    if locale and "locale" not in loaded.fields:
        sys.exit(f"--locale: {loaded.id} has no field called locale, so it speaks one language")
    with running([loaded], store) as (runtime, runner):
        try:
            if model:
                from heelwork_api.cli.terminal.model import ModelChat

                ModelChat(runtime, runner, loaded, host, Console()).run(model, base_url)
            else:
                from heelwork_api.cli.terminal.person import PersonChat

                PersonChat(runtime, runner, loaded, host, Console()).run(session, locale)
        except CallError as error:
            lacks_host = error.code == "invalid_call" and loaded.hosted
            sys.exit(printable(error.message) + (" Here, the host's values are --from-host." if lacks_host else ""))
