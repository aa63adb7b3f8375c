"""`example://NAME`: a back end that is the function NAME of the example.py beside the flow, or of its project's."""

import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path

from heelwork.flow.faults import unknown
from heelwork.payloads import Json


class NoExample(Exception):
    pass


class Examples:
    """Loads each file once, so that what it keeps in memory lasts as long as the runtime."""

    def __init__(self) -> None:
        self._functions: dict[Path, dict[str, Callable[..., Json]]] = {}

    def find(self, folder: Path, name: str) -> Callable[..., Json]:
        file, shared = folder / "example.py", folder.resolve().parent.parent / "example.py"
        if folder.resolve().parent.name == "flows" and not file.is_file() and shared.is_file():
            file = shared
        if file not in self._functions:
            self._functions[file] = _load(file)
        if name not in self._functions[file]:
            raise NoExample(f"{file}: {unknown('function', name, self._functions[file])}")
        return self._functions[file][name]


def _load(file: Path) -> dict[str, Callable[..., Json]]:
    if not file.is_file():
        raise NoExample(f"there is no {file}: add it, or give an address that begins with http:// or https://")
    spec = importlib.util.spec_from_file_location(f"heelwork_example_{file.parent.name}", file)
    assert spec and spec.loader
    # Dataclasses look their module up by its name.
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise NoExample(f"importing {file} raised {type(error).__name__}: {error}") from None
    return {name: value for name, value in vars(module).items() if callable(value)}
