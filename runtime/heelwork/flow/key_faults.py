"""What pydantic finds wrong with a key, in words for the file's author."""

from pydantic_core import ErrorDetails

from heelwork.flow.faults import unknown

# What other formats call a key.
_SYNONYMS = {"prompt": "question", "values": "enum", "options": "enum", "if": "when", "body": "with", "name": "title"}
_TEXT = "should be text: put it in quotes"
_WHOLE = "should be a whole number, such as 1000"
_NUMBER = "should be a number, such as 1000 or 2.5"
_BOOLEAN = "should be true or false"
_BY_TYPE = {
    "string_type": _TEXT,
    "int_type": _WHOLE,
    "int_parsing": _WHOLE,
    "float_type": _NUMBER,
    "float_parsing": _NUMBER,
    "bool_type": _BOOLEAN,
    "bool_parsing": _BOOLEAN,
    "list_type": "should be a list, such as [a, b]",
    "dict_type": "should be keys with values, such as {a: b}",
    "too_short": "is empty: fill it in",
    "string_too_short": "is empty: fill it in",
}
_PICKS = "should be a list of paths, or names mapped to expressions"
_BOUND = f"{_NUMBER}; for a date, use a `check`"
_BY_KEY = {
    "flow": "should begin with a letter, and have up to 64 of a-z, A-Z, 0-9, _ and -",
    "fields": "should be names with their keys, such as `age: {type: integer}`, without a dash before each",
    "type": "should be string, number, integer, boolean, object or array; for a date, write `format: date`",
    "required": "lists an object's keys; an asked field is required unless it has `optional: true`",
    "choices": "should be an expression; for fixed values, use `enum`",
    "ask": "should be a path or a list of paths; the question goes with its field, under `fields`",
    "on": "should map each outcome to a step's id, or to an edge such as {goto: ID, forget: [PATH]}",
    **dict.fromkeys(("with", "show", "result", "query"), _PICKS),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _BOUND),
}


def unknown_key(key: str, keys: list[str]) -> str:
    if _SYNONYMS.get(key) in keys:
        return f"unknown key '{key}': did you mean '{_SYNONYMS[key]}'?"
    return unknown("key", key, keys, otherwise="remove it, or check its indentation")


def explain(problem: ErrorDetails, *, of_flow: bool) -> str:
    """`of_flow` says that the key is one of flow.yaml; other files have keys of the same names."""
    key, kind = str(problem["loc"][0]), problem["type"]
    if kind == "missing":
        return f"'{problem['loc'][-1]}' is missing: add it"
    usual = _BY_TYPE.get(kind) or problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{key}: {_BY_KEY.get(key, usual) if of_flow else usual}"
