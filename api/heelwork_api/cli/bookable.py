"""`heelwork bookable`."""

from collections.abc import Sized
from pathlib import Path
from typing import Annotated

import typer

from heelwork_api.cli.options import option

commands = typer.Typer()
bookable = typer.Typer(help="Check a Bookable record, or make flows from it.", no_args_is_help=True)
commands.add_typer(bookable, name="bookable")

RecordFile = Annotated[Path, typer.Argument(metavar="RECORD.json", help="A record, bare or inside an agent card.")]


@bookable.command()
def check(
    record: RecordFile,
    strict: Annotated[bool, option("strict", "Fail on warnings too.")] = False,
) -> None:
    """Report what a record must mend as errors, and what it should mend as warnings."""
    from heelwork.standards.bookable.check import check_record

    errors, warnings = check_record(record)
    for fault in errors:
        typer.echo(fault, err=True)
    for place, message in warnings:
        typer.echo(f"{place}: warning: {message}", err=True)
    typer.echo(f"{record}: {_counted(errors, 'error')}, {_counted(warnings, 'warning')}")
    raise typer.Exit(1 if errors or (strict and warnings) else 0)


@bookable.command("import")
def import_(
    record: RecordFile,
    out: Annotated[Path, option("out", "The folder of flows to write into.", metavar="DIR")],
    id: Annotated[str, option("id", "Begins each flow's id. By default, the venue's name.")] = "",
    method: Annotated[
        list[str] | None, option("method", "The venue's JSON-RPC method for a capability.", metavar="CAPABILITY=NAME")
    ] = None,
    timezone: Annotated[str, option("timezone", "The venue's, which decides what today is.")] = "UTC",
    example: Annotated[bool, option("example", "Book with a built-in example venue.")] = False,
    force: Annotated[bool, option("force", "Replace files that differ.")] = False,
) -> None:
    """Make a flow that books, and one that changes or cancels, as far as the record offers them."""
    from heelwork.standards.bookable import importer
    from heelwork.standards.bookable.check import load_record

    if example and method:
        raise typer.BadParameter("the example venue has its own names: leave it out", param_hint="--method")
    loaded = load_record(record)
    id = id or importer.default_id(loaded)
    methods = {key.strip(): name.strip() for key, _, name in (each.partition("=") for each in method or [])}
    files = importer.compile_record(loaded, id, methods=methods, timezone=timezone, example=example)
    importer.write(files, out, force)
    for folder in dict.fromkeys(path.parts[0] for path in files):
        typer.echo(f"Wrote {out / folder}")
    if left := [each for each in loaded.capabilities if each not in (*importer.BOOKING, *importer.CHANGES)]:
        typer.echo(f"Not offered: {', '.join(map(repr, left))}")
    if not example:
        prefix = importer.environment_prefix(id)
        typer.echo(f"Set {prefix}_URL to the venue's JSON-RPC address, and {prefix}_TOKEN if it wants a bearer token.")


def _counted(faults: Sized, noun: str) -> str:
    return f"{len(faults)} {noun}{'' if len(faults) == 1 else 's'}"
