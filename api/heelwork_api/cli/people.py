"""`heelwork attestations` and `heelwork kit`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from heelwork_api.cli.local import existing_store

commands = typer.Typer()
attestations = typer.Typer(help="Export and verify people's decisions.", no_args_is_help=True, rich_markup_mode=None)
kit = typer.Typer(help="Turn an agent kit into a flow.", no_args_is_help=True, rich_markup_mode=None)
commands.add_typer(attestations, name="attestations")
commands.add_typer(kit, name="kit")


@attestations.command()
def export(
    store: Annotated[str | None, typer.Option(envvar="HEELWORK_STORE", help="The store, as for serve.")] = None,
    session: Annotated[str | None, typer.Option(envvar="HEELWORK_SESSION", help="Only this session's.")] = None,
) -> None:
    """Print a store's attestations as JSON lines, the oldest first."""
    import asyncio

    from heelwork.service.attestations import filed
    from heelwork.stores import StoreUnavailable, open_store

    url = existing_store(store)

    async def write() -> None:
        opened = open_store(url)
        try:
            async for line in filed(opened, session):
                sys.stdout.buffer.write(f"{line}\n".encode())
        finally:
            await opened.close()

    try:
        asyncio.run(write())
    except (ValueError, StoreUnavailable) as error:
        sys.exit(f"The store cannot be read. {error}")


@attestations.command("key")
def print_key(
    signing_key: Annotated[
        Path | None, typer.Option(envvar="HEELWORK_SIGNING_KEY", help="The server's private key, as for serve.")
    ] = None,
) -> None:
    """Print the public key that this server's attestations verify against."""
    from heelwork.service.attestations import public_name
    from heelwork.service.signing import read_signing_key
    from heelwork_api.http.settings import Settings

    file = signing_key or Settings.model_fields["signing_key"].default
    typer.echo(public_name(read_signing_key(file).public_key()))


@attestations.command()
def verify(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="Exported lines, or - for standard input.")],
    key: Annotated[
        list[str], typer.Option(envvar="HEELWORK_KEY", help="A public key that you trust. May be repeated.")
    ],
) -> None:
    """Check that every line was signed by a trusted key, and is unchanged."""
    from heelwork.service import attestations

    try:
        trusted = list(map(attestations.public_key, key))
    except ValueError:
        sys.exit("--key takes a public key, as `heelwork attestations key` prints it")
    verified, failed = set(), 0
    for number, line in enumerate(file, 1):
        try:
            if line.strip():
                verified.add(tuple(sorted(attestations.verify(line, trusted).items())))
        except attestations.Unverified as reason:
            failed += 1
            typer.echo(f"{file.name}:{number}: {reason}", err=True)
    if not verified and not failed:
        sys.exit(f"{file.name}: there is no attestation in it")
    typer.echo(f"{len(verified)} verified, {failed} failed.")
    raise typer.Exit(1 if failed else 0)


@kit.command("import")
def import_kit(
    pack: Annotated[Path, typer.Argument(help="An agent-kit.v1 pack, in JSON.")],
    out: Annotated[Path, typer.Option(envvar="HEELWORK_OUT", help="A new or empty folder for the flow.")],
) -> None:
    """Write a pack as an ordinary flow folder. Nothing in the pack is run."""
    from heelwork.standards.kit import import_pack

    notes = import_pack(pack, out)
    typer.echo("\n".join([f"Wrote {out / 'flow.yaml'}.", *notes]))
