"""The `heelwork` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

import io
import sys
from typing import Annotated

import typer

from heelwork_api.cli import authoring, bookable, chat, keys, people, serve, sessions, tools

app = typer.Typer(
    help="A conversational flow runtime: the model talks, the server keeps the procedure.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (serve, chat, authoring, tools, keys, people, sessions, bookable):
    app.add_typer(module.commands)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(version("heelwork"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A flow's texts may have letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except Exception as error:
        from heelwork.flow.faults import FlowError

        if not isinstance(error, FlowError):
            raise
        sys.exit(str(error))
