"""Tells when an author has saved one of the flows' files."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Callable
from functools import cache
from pathlib import Path
from typing import Any

from watchfiles import Change, DefaultFilter, awatch

from heelwork.authoring.dialogues import folder_of

_SOURCES = (".yaml", ".yml", ".py", ".po", ".js", ".json", ".toml", ".csv")
_LOOK_EVERY_MS = 1000


async def saves(folders: Callable[[], list[Path]], stop: asyncio.Event) -> AsyncIterator[None]:
    """`folders` gives those that exist now, resolved. One that appears counts as a save."""
    written = _written_here()
    while not stop.is_set():
        watched = folders()
        async for changes in awatch(
            *watched, watch_filter=_Sources(), stop_event=stop, rust_timeout=_LOOK_EVERY_MS, yield_on_timeout=True
        ):
            paths = {path for _, path in changes}
            is_saved = bool(paths - written)
            written -= paths
            if is_saved or folders() != watched:
                yield
            if folders() != watched:
                break


class _Sources(DefaultFilter):
    def __call__(self, change: Change, path: str) -> bool:
        # The files of a folder that is copied in are there before it is watched.
        is_source = path.endswith(_SOURCES) or (change == Change.added and Path(path).is_dir())
        return is_source and super().__call__(change, path) and not folder_of(Path(path))


@cache
def _written_here() -> set[str]:
    """The files that this process writes from now on. They are an action's data, and no author's save."""
    written: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.mkdir" and isinstance(arguments[0], str | os.PathLike):
            written.add(os.path.realpath(arguments[0]))
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            paths = arguments[:1]
        else:
            paths = arguments[:2] if event in ("os.rename", "os.remove") else ()
        for path in paths:
            if isinstance(path, str | os.PathLike) and str(path).endswith(_SOURCES):
                written.add(os.path.realpath(path))

    sys.addaudithook(note)
    return written
