"""`heelwork keys`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

commands = typer.Typer()
keys = typer.Typer(help="Add, list and revoke the keys that callers send.", no_args_is_help=True, rich_markup_mode=None)
commands.add_typer(keys, name="keys")

File = Annotated[Path, typer.Option(envvar=["HEELWORK_FILE", "HEELWORK_KEYS"], help="The key file.")]


@keys.command()
def add(
    name: Annotated[str, typer.Argument(help="Whose key it is. A person's decisions are recorded under this name.")],
    file: File,
    kind: Annotated[
        Literal["agent", "person", "service"],
        typer.Option(envvar="HEELWORK_KIND", help="An agent calls flows, a person decides, a service posts events."),
    ],
    role: Annotated[
        list[str] | None, typer.Option(envvar="HEELWORK_ROLE", help="A person's role. May be repeated.")
    ] = None,
) -> None:
    """Make a key and print it, once. The file keeps only its digest."""
    from pydantic import ValidationError

    from heelwork_api.http.keys import editing, new_key
    from heelwork_api.http.validation import field_errors

    try:
        secret, key = new_key(name, kind, tuple(dict.fromkeys(role or ())))
    except ValidationError as error:
        sys.exit("\n".join(f"{path}: {message}" if path else message for path, message in field_errors(error)))
    with editing(file) as known:
        if any(each.name == key.name for each in known):
            sys.exit(f"{file}: there is already a key named '{key.name}': revoke it, or choose another name")
        known.append(key)
    if kind == "person" and not role:
        typer.echo("warning: without a --role, this person can decide nothing", err=True)
    typer.echo(secret)


@keys.command("list")
def list_keys(file: File) -> None:
    """Print each key's name, kind, date and roles."""
    from heelwork_api.http.keys import read_keys

    known = read_keys(file)
    width = max((len(key.name) for key in known), default=0)
    for key in known:
        typer.echo(f"{key.name:{width}}  {key.kind:7}  {key.created:10}  {', '.join(key.roles)}".rstrip())


@keys.command()
def revoke(name: str, file: File) -> None:
    """Remove a key. Running servers refuse it from their next request."""
    from heelwork.flow.faults import unknown
    from heelwork_api.http.keys import editing, read_keys

    names = [key.name for key in read_keys(file)]
    if name not in names:
        sys.exit(f"{file}: {unknown('key', name, names, otherwise='see heelwork keys list')}")
    with editing(file) as known:
        known[:] = [key for key in known if key.name != name]
    typer.echo(f"Revoked {name}.")
