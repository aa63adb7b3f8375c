"""The flow author's commands."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()

Paths = Annotated[
    list[Path] | None, typer.Argument(help="Flow folders, or folders of them; none means the bundled flows.")
]


@commands.command()
def check(paths: Paths = None, strict: bool = False) -> None:
    """Load flows and their dialogues."""
    from heelwork.authoring.runner import collect

    from heelwork.authoring.check import check

    reports = [check(flow, dialogues) for flow, dialogues in collect(paths or []).items()]
    print(*reports, sep="\n")
    raise typer.Exit(strict and any(report.warnings for report in reports))


@commands.command()
def test(
    paths: Paths = None,
    only: Annotated[str, typer.Option("-k")] = "",
    show_coverage: Annotated[bool, typer.Option("--coverage")] = False,
    fail_under: float = 0,
) -> None:
    """Play dialogues through the real engine."""
    from heelwork.authoring.coverage import coverage
    from heelwork.authoring.runner import collect, play

    failed = False
    for flow, dialogues in collect(paths or []).items():
        played = [play(each) for each in dialogues if only.casefold() in each.name.casefold()]
        failures = [each.failure for each in played if each.failure]
        print(*failures, f"{flow.id}: {len(played) - len(failures)} passed, {len(failures)} failed", sep="\n\n")
        covered = coverage(flow, {branch for each in played for branch in each.taken})
        if show_coverage or fail_under:
            print(covered)
        failed = failed or bool(failures) or covered.percent < fail_under
    raise typer.Exit(failed)
