"""The pytest plugin: each dialogue is a test, and the `conversation` fixture talks to a flow from Python.

pytest imports this in every project that has Heelwork installed, so the rest is imported only once it is needed.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from heelwork.authoring.conversation import Conversation
    from heelwork.authoring.dialogues import Dialogue

_LOADED = pytest.StashKey["dict[Path, list[Dialogue]]"]()


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml") or "dialogues" not in file_path.parts:
        return None
    from heelwork.authoring.dialogues import folder_of

    folder = folder_of(file_path)
    return DialogueFile.from_parent(parent, path=file_path, folder=folder) if folder else None


class DialogueFile(pytest.File):
    def __init__(self, *, folder: Path, **more: Any) -> None:
        super().__init__(**more)
        self.folder = folder

    def collect(self) -> Iterator[pytest.Item]:
        from heelwork.authoring.runner import collect
        from heelwork.flow.faults import FlowError

        loaded = self.config.stash.setdefault(_LOADED, {})
        try:
            if self.folder not in loaded:
                (loaded[self.folder],) = collect([self.folder]).values()
        except FlowError as error:
            raise self.CollectError(str(error)) from None
        for dialogue in loaded[self.folder]:
            if dialogue.place.file == self.path:
                yield DialogueItem.from_parent(self, name=dialogue.name, dialogue=dialogue)


class DialogueItem(pytest.Item):
    def __init__(self, *, dialogue: "Dialogue", **more: Any) -> None:
        super().__init__(**more)
        self.dialogue = dialogue

    def runtest(self) -> None:
        from heelwork.authoring.runner import play

        if failure := play(self.dialogue).failure:
            pytest.fail(failure, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.dialogue.place.line - 1, self.name


@pytest.fixture
def conversation() -> "Iterator[Callable[..., Conversation]]":
    """`conversation(folder, stubs, host=, now=, real=)` begins one, with a fixed clock and a store of its own."""
    from heelwork.authoring.conversation import Conversation
    from heelwork.flow.load import load_flows

    with ExitStack() as stack:

        def begin(folder: str | PathLike[str], stubs: dict[str, Any] | None = None, **options: Any) -> Conversation:
            (flow,) = load_flows(folder)
            talk = Conversation(flow, stubs, **options)
            stack.callback(talk.close)
            return talk

        yield begin
