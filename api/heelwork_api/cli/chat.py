"""`heelwork chat`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from heelwork_api.cli.local import HostOption, StoreOption, host_values, one_flow, running

commands = typer.Typer()


def _option(metavar: str, variable: str, help: str) -> Any:
    return typer.Option(metavar=metavar, envvar=f"HEELWORK_{variable}", help=help)


@commands.command()
def chat(
    flow: Annotated[
        Path | None,
        typer.Argument(metavar="[FLOW]", help="A flow's folder, or a bundled flow's id. Default: all, with --words."),
    ] = None,
    words: Annotated[bool, typer.Option("--words", help="Write in your own words. FLOW may hold several.")] = False,
    locale: Annotated[str | None, _option("CODE", "LOCALE", "The language to begin in, such as sv.")] = None,
    session: Annotated[str | None, _option("ID", "SESSION", "Go on with this session.")] = None,
    model: Annotated[str | None, _option("NAME", "MODEL", "It calls the flow, or with --words helps to read.")] = None,
    base_url: Annotated[
        str | None, _option("URL", "BASE_URL", "An OpenAI-compatible endpoint. Its key is HEELWORK_MODEL_KEY.")
    ] = None,
    store: StoreOption = None,
    from_host: HostOption = None,
) -> None:
    """Go through a flow in the terminal: by menus, in your own words, or through a model."""
    from heelwork.errors import CallError
    from heelwork_api.cli.terminal.console import printable

    if base_url and not model:
        sys.exit("--base-url needs --model")
    host = host_values(from_host)
    try:
        if flow and not words:
            _one_flow(flow, locale, session, model, base_url, store, host)
        elif locale:
            sys.exit("--locale is for a chat without --words: your first message tells the language")
        else:
            _in_words(flow, session, model, base_url, store, host)
    except CallError as error:
        lacks_host = error.code == "invalid_call" and "host" in error.message
        sys.exit(printable(error.message) + (" Here, the host's values are --from-host." if lacks_host else ""))


def _in_words(
    path: Path | None, session: str | None, model: str | None, base_url: str | None, store: str | None, host: Any
) -> None:
    from heelwork import Assistant, load_flows
    from heelwork_api.cli.terminal.words import converse

    with running(load_flows(path) if path else load_flows(), store) as (runtime, runner):
        try:
            assistant = Assistant(runtime, model, base_url)
        except ValueError as error:
            sys.exit(str(error))
        converse(assistant, runtime, runner, host, session)


def _one_flow(
    path: Path,
    locale: str | None,
    session: str | None,
    model: str | None,
    base_url: str | None,
    store: str | None,
    host: Any,
) -> None:
    from importlib.util import find_spec

    from heelwork_api.cli.terminal.console import Console

    if model and (locale or session):
        sys.exit("--locale and --session are for a chat without --model: a model makes its own calls")
    if model and not find_spec("openai"):
        sys.exit("--model needs OpenAI's SDK: pip install openai")
    loaded = one_flow(path)
    if locale and "locale" not in loaded.fields:
        sys.exit(f"--locale: {loaded.id} has no field called locale, so it speaks one language")
    with running([loaded], store) as (runtime, runner):
        if model:
            from heelwork_api.cli.terminal.model import ModelChat

            ModelChat(runtime, runner, loaded, host, Console()).run(model, base_url)
        else:
            from heelwork_api.cli.terminal.person import PersonChat

            PersonChat(runtime, runner, loaded, host, Console()).run(session, locale)
