"""A flow of any size: independent branches, each with a choice, its follow-up questions and a look-up."""

import json
from pathlib import Path

from bench.dialogue import Json

FOLLOW_UPS = 5


def write_flow(folder: Path, branches: int) -> list[Json]:
    """Gives the updates that complete it, one a turn. A branch has 7 fields and 3 steps."""
    fields: Json = {}
    steps: list[Json] = []
    turns: list[Json] = []
    for branch in range(branches):
        choice, found = f"choice{branch}", f"found{branch}"
        details, when = [f"detail{branch}_{each}" for each in range(FOLLOW_UPS)], f"{choice} == 'a'"
        fields[choice], fields[found] = {"enum": ["a", "b"], "question": "Which?"}, {"when": when}
        fields |= {name: {"type": "integer", "minimum": 0, "when": when, "question": "How many?"} for name in details}
        look_up = {"id": f"look_up{branch}", "call": "look_up", "with": {"count": details[0]}, "sets": [found]}
        steps += [{"ask": choice}, {"ask": details}, look_up | {"when": when, "pure": True}]
        turns += [{choice: "a"}, dict.fromkeys(details, 1)]
    steps += [{"confirm": "confirmed", "show": list(fields)}, {"end": "done"}]
    folder.mkdir()
    flow = {"flow": folder.name, "fields": fields | {"confirmed": {"type": "boolean"}}, "steps": steps}
    (folder / "flow.yaml").write_text(json.dumps(flow, indent=2))
    (folder / "actions.py").write_text("async def look_up(count):\n    return str(count)\n")
    return [*turns, {"confirmed": True}]
