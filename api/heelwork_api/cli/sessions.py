"""`heelwork sessions` and `heelwork report`. They open a server's store, and leave its timers and events to it."""

import json
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from heelwork_api.cli.local import existing_store, running

if TYPE_CHECKING:
    from collections import Counter

    from heelwork.flow.compiled import Flow
    from heelwork.service.runtime import Runtime

commands = typer.Typer()
sessions = typer.Typer(
    help="Find sessions, read their history, and help stuck ones on.", no_args_is_help=True, rich_markup_mode=None
)
commands.add_typer(sessions, name="sessions")

Paths = Annotated[
    list[Path] | None, typer.Argument(metavar="[PATH]...", envvar="HEELWORK_PATHS", help="The flows, as for serve.")
]
Store = Annotated[str | None, typer.Option(metavar="URL", envvar="HEELWORK_STORE", help="The store, as for serve.")]
SessionId = Annotated[str, typer.Argument(metavar="ID")]
# One session id in 64 begins with a dash, and is no option.
_TAKES_AN_ID = {"ignore_unknown_options": True}


@sessions.command()
def find(
    subject: Annotated[str, typer.Argument(help="The user, as the host or the token names them.")],
    paths: Paths = None,
    store: Store = None,
    keys: Annotated[
        Path | None, typer.Option(metavar="FILE", envvar="HEELWORK_KEYS", help="The key file, as for serve.")
    ] = None,
    oauth_issuer: Annotated[
        str | None, typer.Option(metavar="URL", envvar="HEELWORK_OAUTH_ISSUER", help="The issuer, as for serve.")
    ] = None,
    caller: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A caller= of your own Python code. May be repeated.")
    ] = None,
) -> None:
    """List a subject's sessions, each caller's newest first: id, flow, status and caller."""
    flows, callers = _flows(paths), _callers(keys, oauth_issuer) | {name: name for name in caller or ()}

    async def rows(runtime: "Runtime") -> dict[str, Any]:
        found = []
        for id, name in callers.items():
            if "sessions" not in (reply := await runtime.sessions(caller=id, subject=subject)):
                return reply
            found += ["\t".join((*each.values(), name)) for each in reply["sessions"]]
        return {"rows": found}

    if not (found := _ask(flows, store, rows)["rows"]):
        sys.exit("This subject has no session here. Name the server's flows, and its --keys or --oauth-issuer.")
    typer.echo("\n".join(found))


@sessions.command()
def stuck(paths: Paths = None, store: Store = None) -> None:
    """List the stuck sessions: id, flow, step, since when and why."""
    flows = _flows(paths)
    found = _ask(flows, store, lambda runtime: runtime.stuck())["sessions"]
    for each in found:
        typer.echo("\t".join(each.values()))
    if not found:
        typer.echo(f"No session is stuck in {', '.join(flow.id for flow in flows)}.", err=True)


@sessions.command(context_settings=_TAKES_AN_ID)
def history(id: SessionId, paths: Paths = None, store: Store = None) -> None:
    """Print a session's turns as JSON lines, the oldest first."""
    for turn in _ask(_flows(paths), store, lambda runtime: runtime.history(id, caller=None))["turns"]:
        typer.echo(json.dumps({key: value for key, value in turn.items() if value}))


@sessions.command(context_settings=_TAKES_AN_ID)
def retry(id: SessionId, paths: Paths = None, store: Store = None) -> None:
    """Send a session's failed step again, from this process. It needs the server's environment."""
    reply = _ask(_flows(paths), store, lambda runtime: runtime.retry(id), sends=True)
    typer.echo(f"{reply['status']} {reply.get('outcome') or reply.get('step', '')}".strip())


@commands.command()
def report(store: Store = None) -> None:
    """Print how many sessions of each flow and version began, completed, and were abandoned at which step."""
    with running([], existing_store(store)) as (runtime, runner):
        found = runner.run(runtime.drop_off())
    for (flow, version), counts in sorted(found.items()):
        typer.echo(f"{flow}, version {version}\n{counts.began:8} began")
        _print_share("completed", "as", counts.completed, counts.began)
        _print_share("abandoned", "at", counts.abandoned, counts.began)
    if not found:
        typer.echo("No session has begun in this store.", err=True)


def _print_share(what: str, word: str, parts: "Counter[str]", began: int) -> None:
    typer.echo(f"{parts.total():8} {what} ({parts.total() / max(began, 1):.0%})")
    for name, count in parts.most_common():
        typer.echo(f"{count:12} {word} {name}")


def _callers(keys: Path | None, oauth_issuer: str | None) -> dict[str, str]:
    """All that can have subjects on a server, each with a name for people."""
    from heelwork_api.http.keys import RUN, read_keys
    from heelwork_api.http.settings import oauth_caller

    callers = {"": "your app", RUN: "local agent"}
    callers |= {key.owner: key.name for key in (read_keys(keys) if keys else ()) if key.kind == "agent"}
    return callers | ({oauth_caller(oauth_issuer): "OAuth"} if oauth_issuer else {})


def _flows(paths: list[Path] | None) -> "list[Flow]":
    from heelwork import load_flows

    return load_flows(*paths or ())


def _ask(
    flows: "list[Flow]", store: str | None, question: "Callable[[Runtime], Awaitable[Any]]", *, sends: bool = False
) -> Any:
    with running(flows, existing_store(store), sends=sends) as (runtime, runner):
        reply = runner.get_loop().run_until_complete(question(runtime))
    if reply.get("code") == "unknown_session":
        sys.exit(f"There is no such session of {', '.join(flow.id for flow in flows)}. Name the server's flows.")
    if reply.get("status") == "error":
        sys.exit(reply["error"])
    return reply
