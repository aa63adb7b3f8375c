"""What the commands that run flows in their own process have in common."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

if TYPE_CHECKING:
    from asyncio import Runner

    from heelwork.flow.compiled import Flow
    from heelwork.service.runtime import Runtime

FlowArgument = Annotated[Path, typer.Argument(metavar="FLOW", help="A flow's folder, or a bundled flow's id.")]
StoreOption = Annotated[
    str | None,
    typer.Option(metavar="URL", help="sqlite:///FILE, redis://... or memory://. Default: that of heelwork serve."),
]
HostOption = Annotated[
    str | None,
    typer.Option(metavar="JSON", envvar="HEELWORK_FROM_HOST", help="An object with the `from: host` values."),
]


def one_flow(path: Path) -> "Flow":
    from heelwork import load_flows

    flows = load_flows(path)
    if len(flows) > 1:
        sys.exit(f"{path} holds several flows: name one of {', '.join(str(flow.folder) for flow in flows)}")
    return flows[0]


def host_values(text: str | None) -> dict[str, Any] | None:
    from heelwork.payloads import unpacked

    values = unpacked(text)
    if values is not None and not isinstance(values, dict):
        sys.exit('--from-host takes a JSON object, such as {"customerId": "C-1"}')
    return values


def existing_store(store: str | None) -> str:
    """Opening a mistyped file would make an empty store, and say that all is well."""
    from heelwork_api.http.settings import DEFAULT_STORE

    url = store or DEFAULT_STORE
    if url.startswith("memory://"):
        sys.exit("memory:// is inside the server's own process, where no command can read it")
    file = url.removeprefix("sqlite:///").partition("?")[0]
    if url.startswith("sqlite:///") and not Path(file).is_file():
        sys.exit(f"{file}: there is no store here: name the server's with --store")
    return url


@contextmanager
def running(flows: "list[Flow]", store: str | None, *, sends: bool = True) -> "Iterator[tuple[Runtime, Runner]]":
    """A runtime with a server's store and limits, and its event loop. It exits at once if the store cannot be used.

    One that `sends` nothing needs none of the back ends' addresses and secrets.
    """
    from asyncio import Runner

    from pydantic import ValidationError

    from heelwork.service.runtime import Runtime
    from heelwork.stores import StoreUnavailable, open_store
    from heelwork_api.http.settings import Settings
    from heelwork_api.http.validation import field_errors

    options: dict[str, Any] = {"store": store} if store else {}
    try:
        settings = Settings(**options)
        opened = open_store(settings.store)
    except ValidationError as error:
        sys.exit("\n".join(f"HEELWORK_{name.upper()}: {text}" if name else text for name, text in field_errors(error)))
    except ValueError as error:
        sys.exit(f"--store: {error}")
    limits = settings.model_dump(include={"max_body", "max_nesting", "max_session"})
    runtime = Runtime(flows, opened, _perform=None if sends else _send_nothing, **limits)
    with Runner() as runner:
        try:
            runner.run(opened.ping())
            yield runtime, runner
        except StoreUnavailable as error:
            sys.exit(f"--store: {error}\nName another store, or memory:// to keep nothing.")
        finally:
            runner.run(runtime.close())


async def _send_nothing(_: object) -> NoReturn:
    raise AssertionError("a command that only reads has run a step")
