"""The tables among what a person is shown, as CSV that is safe to open in a spreadsheet."""

import csv
import io
import json
import unicodedata
from typing import NamedTuple

from heelwork.flow.compiled import Flow
from heelwork.flow.model import Selection
from heelwork.flow.paths import dig, without
from heelwork.payloads import Json

MAX_COLUMNS = 50


class Sheet(NamedTuple):
    columns: list[str]
    rows: list[dict[str, Json]]

    def csv(self) -> bytes:
        text = io.StringIO()
        # Every cell is quoted, so that a spreadsheet which splits at semicolons finds no cell within a cell.
        writer = csv.writer(text, quoting=csv.QUOTE_ALL)
        # Rows with keys of their own would otherwise make a table that grows with the square of their number.
        columns, is_cut = dict.fromkeys(self.columns[:MAX_COLUMNS]), len(self.columns) > MAX_COLUMNS
        writer.writerow(map(_cell, [*columns, *["others"] * is_cut]))
        for row in self.rows:
            writer.writerow(map(_cell, [*map(row.get, columns), *[without(row, columns) or None] * is_cut]))
        return text.getvalue().encode("utf-8-sig")  # Excel reads UTF-8 only after a byte order mark.


def sheets(flow: Flow, shown: Selection, data: dict[str, Json]) -> dict[str, Sheet]:
    """Each list of objects that is shown. Its columns are those that the field declares, then any others."""
    found = {}
    for part in shown:
        rows = dig(data, part.name.split("."))
        if isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
            schema = flow.fields[part.path].rules.schema if part.path else {}
            declared = dig(schema, ["items", "properties"]) or ()
            if columns := list(dict.fromkeys([*declared, *(key for row in rows for key in row)])):
                found[part.name] = Sheet(columns, rows)
    return found


def _cell(value: Json) -> str:
    text = _text(value)
    is_formula = unicodedata.normalize("NFKC", text).lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_formula and not isinstance(value, int | float) else text


def _text(value: Json) -> str:
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
