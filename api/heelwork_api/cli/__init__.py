"""The `heelwork` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

import sys

import typer

from heelwork_api.cli import authoring, bookable, chat, keys, people, serve, tools

app = typer.Typer(
    help="A conversational flow runtime: the model talks, the server keeps the procedure.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (serve, chat, authoring, tools, keys, people, bookable):
    app.add_typer(module.commands)


def main() -> None:
    try:
        app()
    except Exception as error:
        from heelwork.flow.faults import FlowError

        if not isinstance(error, FlowError):
            raise
        sys.exit(str(error))
