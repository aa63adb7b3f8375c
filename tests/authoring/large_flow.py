"""Writes a flow with many independent branches."""

import json

KINDS = [
    ({"type": "boolean"}, "{}"),
    ({"enum": ["a", "b", "c"]}, "{} == 'b'"),
    ({"type": "integer", "minimum": 0}, "{} > 10"),
]


def write_large_flow(folder, fields=200, branches=30):
    """Each branch is a question, and two more that it may open: one by its own `when`, one by its step's."""
    declared, steps = {}, []
    for number in range(branches):
        (schema, condition), name = KINDS[number % len(KINDS)], f"choice{number}"
        when = condition.format(name)
        plain = [f"text{index}" for index in range(number, fields - 3 * branches, branches)]
        declared |= {name: schema, f"detail{number}": {"when": when}, f"extra{number}": {}}
        declared |= {each: {} for each in plain}
        steps += [{"ask": [name, *plain]}, {"ask": f"detail{number}"}, {"ask": f"extra{number}", "when": when}]
    steps += [{"confirm": "confirmed", "show": list(declared)}, {"end": "done", "result": list(declared)}]
    declared = {name: field | {"question": f"What is {name}?"} for name, field in declared.items()}
    flow = {"flow": "large", "fields": declared | {"confirmed": {"type": "boolean"}}, "steps": steps}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "flow.yaml").write_text(json.dumps(flow, indent=2), "utf-8")
    return folder
