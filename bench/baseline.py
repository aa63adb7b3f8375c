"""Another commit of Heelwork, installed in an environment of its own."""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from bench.lineup import Entry, heelwork_in
from bench.worker import ROOT

HOME = Path(__file__).with_name(".baselines")


def baseline(revision: str) -> Entry:
    commit = _run("git", "rev-parse", "--short", "--verify", "--end-of-options", f"{revision}^{{commit}}").strip()
    home = HOME / commit.decode()
    python, installed = str(home / ".venv/bin/python"), home / ".installed"
    if not installed.exists():
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        _run("tar", "-x", cwd=home, given=_run("git", "archive", commit.decode()))
        _run(sys.executable, "-m", "venv", ".venv", cwd=home)
        _run(python, "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", ".", cwd=home)
        installed.touch()
    return Entry(f"heelwork@{home.name}", partial(heelwork_in, python))


def _run(*command: str, cwd: Path = ROOT, given: bytes | None = None) -> bytes:
    return subprocess.run(command, cwd=cwd, input=given, stdout=subprocess.PIPE, check=True).stdout
