"""An option that is also a HEELWORK_* variable."""

from typing import Any

import typer


def option(name: str, help: str, **more: Any) -> object:
    return typer.Option(f"--{name}", help=help, envvar=f"HEELWORK_{name.upper().replace('-', '_')}", **more)
