"""A measure's result, and how it prints."""

from typing import NamedTuple

Row = dict[str, str | float | None]


class Table(NamedTuple):
    title: str
    rows: list[Row]

    def markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        head = [column.replace("_", " ") for column in columns]
        body = [[_cell(row.get(column)) for column in columns] for row in self.rows]
        widths = [max(map(len, cells)) for cells in zip(head, *body, strict=True)]
        lines = [head, ["-" * width for width in widths], *body]
        grid = "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
        return f"## {self.title}\n\n{grid}\n"


def _cell(value: str | float | None) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else f"{value:,}"
