"""The flow author's commands: init, check, test, graph, translations and schema."""

import json
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from heelwork_api.cli.options import option

if TYPE_CHECKING:
    from heelwork.authoring.dialogues import Dialogue
    from heelwork.authoring.runner import Played
    from heelwork.flow.compiled import Flow

commands = typer.Typer()

Paths = Annotated[
    list[Path] | None,
    typer.Argument(envvar="HEELWORK_PATHS", help="Flow folders, or folders of them. None: the bundled flows."),
]


@commands.command()
def init(folder: Path) -> None:
    """Start a flow, with an action, dialogues and a catalogue."""
    from heelwork.authoring.scaffold import scaffold

    with _writing():
        print(*scaffold(folder), sep="\n")
    print(f"Next: heelwork test {shlex.quote(str(folder))}")


@commands.command()
def check(
    paths: Paths = None,
    strict: Annotated[bool, option("strict", "Let a warning fail.")] = False,
    against: Annotated[
        str | None, option("against", "Say what happens to the paused sessions of this folder or git revision.")
    ] = None,
) -> None:
    """Load flows, and explore every path through them."""
    from heelwork.authoring.check import check
    from heelwork.authoring.runner import collect

    warned, flows = False, collect(paths or [])
    for flow, dialogues in flows.items():
        print(report := check(flow, dialogues))
        warned = warned or bool(report.warnings)
    if against:
        warned = _compare(flows, [path for path in paths or () if path.exists()], against) or warned
    raise typer.Exit(strict and warned)


def _compare(flows: "dict[Flow, list[Dialogue]]", paths: list[Path], version: str) -> bool:
    """Whether a session of that version would come to harm."""
    from heelwork.authoring.compatibility import compare
    from heelwork.authoring.revisions import earlier
    from heelwork.authoring.runner import collect

    by_id, harms = {flow.id: flow for flow in flows}, False
    with earlier(version, paths or [flow.folder for flow in flows]) as folders:
        olds = collect(folders) if folders else {}
        # Where one flow is checked against a folder of many, the others are not gone.
        is_whole = len(olds) == 1 or not any((path / "flow.yaml").is_file() for path in paths)
        for old, dialogues in olds.items():
            if new := by_id.pop(old.id, None):
                findings = compare(old, new, dialogues, flows[new])
                print("\n".join(map(str, findings)) or f"{old.id}: paused sessions go on as they were")
                harms = harms or any(finding.is_warning for finding in findings)
            elif is_whole:
                print(f"{old.id}: warning: the flow is gone, so all of its sessions are stranded")
                harms = True
    for id in by_id:
        print(f"{id}: it is not in {version}, so it has no sessions yet")
    return harms


@commands.command()
def test(
    paths: Paths = None,
    only: Annotated[str, typer.Option("-k", help="Only the dialogues with this in their name.")] = "",
    measure: Annotated[bool, option("coverage", "List the steps and branches that no dialogue takes.")] = False,
    mutate: Annotated[bool, option("mutate", "List the small changes to the flow that no dialogue notices.")] = False,
    fail_under: Annotated[float, option("fail-under", "Fail below this score, in per cent.", min=0, max=100)] = 0,
    junit: Annotated[Path | None, option("junit", "Write the results to this file, as JUnit XML.")] = None,
    generate: Annotated[bool, option("generate", "Write dialogues for the branches that none takes yet.")] = False,
    url: Annotated[str | None, option("url", "Play against this server, with its real side effects.")] = None,
    agent_key: Annotated[str | None, option("agent-key", "With --url, for the calls.")] = None,
    person_key: Annotated[str | None, option("person-key", "With --url, for decisions.")] = None,
    service_key: Annotated[str | None, option("service-key", "With --url, for events.")] = None,
) -> None:
    """Play dialogues through the real engine. A PATH may also be a dialogue file."""
    from heelwork.authoring import runner

    wants_coverage = any((measure, fail_under, generate))
    if url and (wants_coverage or mutate):
        sys.exit("A server does not tell which branches it took: leave out --url, or the options about coverage.")
    everything, scores = list[runner.Played](), [100.0]
    with _player(url, {"agent": agent_key, "person": person_key, "service": service_key}) as play:
        for flow, dialogues in runner.collect(paths or []).items():
            if generate:
                dialogues = _generate(flow)
            played = [play(each) for each in dialogues if only.casefold() in each.name.casefold()]
            print(runner.summary(flow, played))
            everything += played
            scores += _scores(flow, played, measure=wants_coverage, mutate=mutate)
    if junit:
        _write_junit(junit, everything)
    _require_played(everything, suggest_generating=not (only or url))
    if min(scores) < fail_under:
        sys.exit(f"{'A score' if mutate else 'Coverage'} is under {fail_under:g}%.")
    raise typer.Exit(any(each.failure for each in everything))


def _scores(flow: "Flow", played: "list[Played]", *, measure: bool, mutate: bool) -> Iterator[float]:
    from heelwork.authoring import coverage, mutants

    if measure:
        print(covered := coverage.coverage(flow, played))
        yield covered.percent
    if mutate:
        print(noticed := mutants.score(flow, played))
        yield noticed.percent


def _write_junit(file: Path, played: "list[Played]") -> None:
    from heelwork.authoring.junit import junit

    with _writing():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(junit(played), "utf-8")


def _require_played(played: "list[Played]", suggest_generating: bool) -> None:
    if all(each.skipped for each in played):
        hint = " `heelwork test --generate` writes a first set." if suggest_generating else ""
        sys.exit(f"No dialogue was played.{hint}")


@commands.command()
def graph(
    path: Annotated[Path, typer.Argument(help="A flow's folder.")],
    format: Annotated[Literal["mermaid", "dot"], option("format", "The diagram's language.")] = "mermaid",
) -> None:
    """Draw a flow."""
    from heelwork.authoring.graph import dot, graph, mermaid
    from heelwork.flow.load import load_flows

    print(*((dot if format == "dot" else mermaid)(graph(flow)) for flow in load_flows(path)), sep="\n\n")


@commands.command()
def translations(
    paths: Annotated[list[Path], typer.Argument(help="Flow folders, or folders of them.")],
    add: Annotated[list[str] | None, option("add", "Also start a catalogue for this language.")] = None,
) -> None:
    """Add a flow's new texts to its .po files."""
    from heelwork.authoring.catalogues import languages, update
    from heelwork.flow.catalogues import locale_of
    from heelwork.flow.load import load_flows

    for code in add or ():
        if not locale_of(code):
            sys.exit(f"unknown language '{code}': use a code such as sv or pt-BR")
    for flow in load_flows(*paths):
        codes = dict.fromkeys([*languages(flow), *(add or ())])
        with _writing():
            print(
                "\n".join(update(flow, code) for code in codes) or f"{flow.id} has one language: name more with --add"
            )


@commands.command()
def schema(kind: Literal["flow", "include", "dialogue"]) -> None:
    """Print the JSON Schema of a kind of file, for an editor."""
    from heelwork.authoring.schemas import file_schema

    print(json.dumps(file_schema(kind), indent=2))


@contextmanager
def _player(url: str | None, keys: dict[str, str | None]) -> "Iterator[Callable[[Dialogue], Played]]":
    from heelwork.authoring.runner import play

    if not url:
        yield play
        return
    import httpx

    from heelwork.authoring.live import play_live

    for kind, key in keys.items():
        if key and not re.fullmatch(r"[!-~]+", key):
            sys.exit(f"--{kind}-key has a space or a character that no key has: copy it again")
    if not url.lower().startswith(("http://", "https://")):
        sys.exit("--url is no address: begin it with http:// or https://")
    try:
        client = httpx.Client(base_url=url, timeout=60)
    except httpx.InvalidURL as error:
        sys.exit(f"--url is no address: {error}")
    with client:
        yield partial(play_live, client=client, keys=keys)


def _generate(flow: "Flow") -> "list[Dialogue]":
    from heelwork.authoring import coverage, dialogues, generate, runner

    file, written = flow.folder / dialogues.FOLDER / generate.FILE, dialogues.load_dialogues(flow)
    text, count = generate.generate(flow, written, coverage.covered_by(list(map(runner.play, written))))
    if count and file.exists():
        sys.exit(f"{file}: is there already: rename it to keep it, or delete it")
    if count:
        with _writing():
            file.parent.mkdir(exist_ok=True)
            file.write_text(text, "utf-8")
    print(f"{file}: wrote {count} dialogue{'s' * (count > 1)}" if count else f"{flow.id}: nothing to add")
    return dialogues.load_dialogues(flow)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        sys.exit(f"{error.filename}: cannot be written: {error.strerror}")
