"""An earlier version of some flows: a folder, or a revision of the git repository that they are in."""

import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from heelwork.flow.faults import Place, fault
from heelwork.flow.load import FLOW_FILE


@contextmanager
def earlier(version: str, paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Where the flows at `paths` are to be found in that version. Raises FlowError."""
    if Path(version).is_dir():
        yield [Path(version)]
        return
    folders = [(path.parent if path.is_file() else path).resolve() for path in paths]
    top = Path(_git(version, folders[0], "rev-parse", "--show-toplevel").strip()).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        # All of it, since a flow may include a file from anywhere.
        archive, tree = Path(scratch, "archive.tar"), Path(scratch, "tree")
        _git(version, top, "archive", f"--output={archive}", "--end-of-options", version)
        with tarfile.open(archive) as files:
            files.extractall(tree, filter=_within)
        found = [tree / folder.relative_to(top) for folder in folders if folder.is_relative_to(top)]
        yield [folder for folder in found if any(folder.rglob(FLOW_FILE))]


def _within(member: tarfile.TarInfo, tree: str) -> tarfile.TarInfo | None:
    """Leaves out a link that leads out of the repository."""
    try:
        return tarfile.data_filter(member, tree)
    except tarfile.FilterError:
        return None


def _git(version: str, folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)
    except OSError as error:
        raise fault(Place(Path(version)), f"this is no folder, and git could not be run: {error.strerror}") from None
    if done.returncode:
        raise fault(Place(Path(version)), f"this is neither a folder nor a git revision: {done.stderr.strip()}")
    return done.stdout
