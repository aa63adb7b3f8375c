"""What a field's `choices` give: bare values, or rows as a back end sends them."""

from collections.abc import Hashable

from heelwork.payloads import Json, canonical


def key_of(value: Json) -> Hashable:
    """Equal for values that JSON holds the same: true is not 1."""
    return canonical(value) if isinstance(value, dict | list | bool) else value


def value_and_label(row: Json) -> tuple[Json, Json]:
    """Either is None if the row has none."""
    if not isinstance(row, dict):
        return row, None
    if "value" in row:
        return row["value"], row.get("label")
    return row.get("id"), row.get("label") or row.get("name")


def rows(choices: Json) -> list[Json]:
    return choices if isinstance(choices, list) else []


def offered(choices: Json, enum: list[Json] | None = None) -> list[tuple[Json, Json]]:
    """Each value that `choices` give and `enum` allows, with its label if it has one."""
    allowed = None if enum is None else set(map(key_of, enum))
    pairs = map(value_and_label, rows(choices))
    return [pair for pair in pairs if pair[0] is not None and (allowed is None or key_of(pair[0]) in allowed)]


def has_nameless_row(choices: Json) -> bool:
    return any(isinstance(row, dict) and "value" not in row and "id" not in row for row in rows(choices))
