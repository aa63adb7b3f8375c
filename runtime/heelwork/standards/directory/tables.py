"""CSV as spreadsheets save it: with any usual separator, a title above the header, and empty rows."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path

from heelwork.flow.faults import Faults, Place, fault
from heelwork.flow.text_file import read_text

MAX_BYTES = 32 * 1024 * 1024
_HEADER_WITHIN = 20

Row = tuple[Place, dict[str, str]]


def column_name(heading: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


def read_table(file: Path, required: Collection[str], name: Callable[[str], str] = column_name) -> list[Row]:
    """The rows under the first line that has the `required` columns. Raises FlowError."""
    text = read_text(file, MAX_BYTES)
    for separator in ",;\t|":
        top = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=separator, skipinitialspace=True)
        for index, cells in enumerate(islice(top, _HEADER_WITHIN)):
            if set(required) <= set(map(name, cells)):
                return _rows(islice(_lines(file, text, separator), index, None), name)
    raise fault(Place(file, 1), f"no header here: one of the first rows must name the columns {', '.join(required)}")


def _lines(file: Path, text: str, separator: str) -> Iterator[tuple[Place, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Place(file, line), [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise fault(Place(file, line), f"this row cannot be read ({error}): check its quotes") from None


def _rows(lines: Iterator[tuple[Place, list[str]]], name: Callable[[str], str]) -> list[Row]:
    faults, rows = Faults(), []
    place, headings = next(lines)
    columns = list(map(name, headings))
    while not columns[-1]:
        columns.pop()
    for column in {column for column in columns if column and columns.count(column) > 1}:
        faults.add(place, f"two columns mean '{column}': keep one")
    for place, cells in lines:
        if any(cells[len(columns) :]):
            faults.add(place, "this row has more cells than the header: quote a cell that holds the separator")
        elif any(cells) and cells != headings:
            rows.append((place, dict(zip(columns, cells + [""] * len(columns), strict=False))))
    faults.check()
    return rows
