"""`heelwork keys`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from heelwork_api.http.keys import Key

commands = typer.Typer()
keys = typer.Typer(help="Add, list, rotate and revoke callers' keys.", no_args_is_help=True, rich_markup_mode=None)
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
            sys.exit(f"{file}: there is already a key named '{key.name}': rotate it, or choose another name")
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
def rotate(name: str, file: File) -> None:
    """Print a new secret for a key, and end the old one. The key's sessions go on."""
    with _editing_key(name, file) as known:
        (index, *others) = [index for index, key in enumerate(known) if key.name == name]
        if others:
            sys.exit(f"{file}: several keys are named '{name}': give each its own name first")
        secret, known[index] = known[index].rotated()
    typer.echo(secret)


@keys.command()
def revoke(name: str, file: File) -> None:
    """Remove a key. Running servers refuse it from their next request."""
    with _editing_key(name, file) as known:
        known[:] = [key for key in known if key.name != name]
    typer.echo(f"Revoked {name}.")


@contextmanager
def _editing_key(name: str, file: Path) -> "Iterator[list[Key]]":
    """The file's keys, to change in place. Exits unless one of them has this name."""
    from heelwork.flow.faults import unknown
    from heelwork_api.http.keys import editing, read_keys

    read_keys(file)  # A mistyped path is a fault here, where `editing` would make a new file.
    with editing(file) as known:
        if name not in (names := [key.name for key in known]):
            sys.exit(f"{file}: {unknown('key', name, names, otherwise='see heelwork keys list')}")
        yield known
