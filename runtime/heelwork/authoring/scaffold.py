"""`heelwork init`: a flow that works as it comes, named after its folder."""

import json
import re
import unicodedata
from pathlib import Path

from heelwork.authoring.schemas import file_schema
from heelwork.flow.faults import Place, fault

_STARTER = Path(__file__).parent / "starter"
_FILES = ("flow.yaml", "actions.py", "dialogues/booking.yaml", "locales/sv/LC_MESSAGES/starter.po")


def scaffold(folder: Path) -> list[Path]:
    """Raises FlowError rather than overwrite a file."""
    id = _flow_id(folder.resolve().name)
    files = {
        folder / name.replace("starter", id): (_STARTER / name)
        .read_text("utf-8")
        .replace("flow: starter", f"flow: {id}")
        for name in _FILES
    }
    for kind in ("flow", "dialogue"):
        files[folder / ".schemas" / f"{kind}.json"] = json.dumps(file_schema(kind), indent=2) + "\n"
    if taken := [file for file in files if file.exists()]:
        raise fault(Place(taken[0]), "is there already: name another folder")
    for file, text in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    return list(files)


def _flow_id(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    id = re.sub(r"[^A-Za-z0-9_-]+", "_", plain).strip("_-")[:59]
    # YAML would not read the last three as text.
    return id if id[:1].isalpha() and id.lower() not in ("true", "false", "null") else f"flow_{id}".rstrip("_")
