"""Look-ups in a task's own tables."""

import json
from collections.abc import Mapping
from typing import Any

from worthit.spec.errors import suggest
from worthit.spec.validation import as_list, as_text

MAX_ROWS = 25
MAX_CELL_CHARACTERS = 1000

Row = dict[str, Any]


class Records:
    def __init__(self, tables: Mapping[str, list[Row]]) -> None:
        self._tables = tables

    def lookup(self, table: str, where: dict[str, Any] | None = None, offset: int = 0) -> dict[str, Any]:
        """Gives rows of one of the task's tables, 25 at most. `offset` skips that many matching rows.

        `where` keeps the rows in which each named column equals its value, or any of a list of values, in any
        letter case: {"status": "open", "site": ["A", "B"]}. There are no ranges or patterns. Leave it out for all rows.
        """
        if table not in self._tables:
            raise ValueError(f'There is no table "{table}". {suggest(table, self._tables)}')
        if offset < 0:
            raise ValueError("offset can't be negative.")
        rows, columns = self._tables[table], self._columns(table)
        for column, wanted in (where or {}).items():
            if columns and column not in columns:
                raise ValueError(f'"{table}" has no column "{column}". {suggest(column, columns)}')
            if any(isinstance(value, dict | list) for value in as_list(wanted)):
                raise ValueError(f'Give "{column}" a value or a list of values. There are no ranges or operators.')
            rows = [row for row in rows if any(_equal(row.get(column), value) for value in as_list(wanted))]
        end = offset + MAX_ROWS
        shown = [{column: _bounded(cell) for column, cell in row.items()} for row in rows[offset:end]]
        result = {"matching_rows": len(rows), "rows": shown}
        if end < len(rows):
            result["note"] = f"Cut after row {end} of {len(rows)}. Ask again with offset {end}, or narrow `where`."
        return result

    def describe(self) -> str:
        lines = [
            f"- {name} ({len(rows)} rows): {', '.join(self._columns(name))}" for name, rows in self._tables.items()
        ]
        return "\n".join(["Tables and their columns:", *lines])

    def _columns(self, table: str) -> list[str]:
        return list(dict.fromkeys(column for row in self._tables[table] for column in row))


def _equal(cell: Any, wanted: Any) -> bool:
    """Models quote numbers and booleans as often as not, so 7 and "7" are the same. "007" is not."""
    if isinstance(cell, list):
        return any(_equal(item, wanted) for item in cell)
    if as_text(cell).strip().casefold() == as_text(wanted).strip().casefold():
        return True
    try:
        return type(cell) in (int, float) and not isinstance(wanted, bool) and cell == json.loads(as_text(wanted))
    except ValueError:
        return False


def _bounded(cell: Any) -> Any:
    text = as_text(cell)
    if len(text) <= MAX_CELL_CHARACTERS:
        return cell
    return f"{text[:MAX_CELL_CHARACTERS]}… [cut from {len(text)} characters]"
