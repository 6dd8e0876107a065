"""Joins a file of known answers to the calls of a log."""

from pathlib import Path
from typing import Any

from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.index import request_text
from worthit.readers.picks import json_or_text
from worthit.readers.tables import NoHeader, Row, read_rows
from worthit.runtime.progress import current_progress
from worthit.spec.column_names import find_columns
from worthit.spec.digest import digest
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few

_IDS = ("id", "task_id", "request_id", "custom_id", "call_id", "span_id", "observation_id", "trace_id")
_ANSWERS = ("expected", "label", "labels", "target", "ideal", "answer")
_DERIVED = "call-"


def derived_id(call: LoggedCall) -> str:
    """For a call that has no id of its own."""
    return _DERIVED + digest(request_text(call), length=12)


class KnownAnswers:
    def __init__(self, path: Path | None, encoding: str | None) -> None:
        self._path = path
        self.rows: list[tuple[str, Any]] = []
        """Each row's place and answer."""
        self._by_id: dict[str, int] = {}
        self._joined: dict[int, tuple[str, str]] = {}
        """By row, the place and the derived id of its call."""
        self._ids_seen: list[str] = []
        for row in _read(path, encoding) if path else ():
            self._add(row)
        if path and not self.rows:
            raise InputError(f"{path.name}: no row has an answer.")
        self._has_derived_ids = any(id.startswith(_DERIVED) for id in self._by_id)

    def row_for(self, call: LoggedCall) -> int | None:
        if not self.rows:
            return None
        ids = [*call.ids, *filter(None, [call.trace, self._has_derived_ids and derived_id(call)])]
        self._ids_seen = self._ids_seen or call.ids or [derived_id(call)]
        if (id := next((id for id in ids if id in self._by_id), None)) is None:
            return None
        row, own = self._by_id[id], derived_id(call)
        place, request = self._joined.setdefault(row, (call.place, own))
        if request != own:
            raise InputError(
                f'{self.rows[row][0]}: "{id[:80]}" is the id of two different calls ({place}, and {call.place}). Use'
                " an id that only one call has, or choose the calls with `where`."
            )
        return row

    @property
    def answers(self) -> list[Any]:
        return [answer for _, answer in self.rows]

    def require_joined(self) -> None:
        """Once the log has been read."""
        left = [f'"{id[:80]}"' for id, row in self._by_id.items() if row not in self._joined]
        if not (self._path and left):
            return
        if not self._joined:
            seen = first_few([f'"{id}"' for id in self._ids_seen])
            raise InputError(
                f"{self._path.name}: none of its ids, such as {left[0]}, is that of a call that can be used. The first"
                f" such call is known as {seen}."
            )
        current_progress().warn(
            f"{self._path.name}: {len(left):,} of {len(self.rows):,} ids belong to no call that can be used:"
            f" {first_few(left)}."
        )

    def _add(self, row: Row) -> None:
        id, answer = _cell(row, _IDS), _cell(row, _ANSWERS)
        if answer in (None, "", []):
            return
        if not isinstance(id, str) or not id:
            raise InputError(f"{row.place}: has an answer but no id. Add the id of its call.")
        answer = json_or_text(answer) if isinstance(answer, str) else answer
        if (first := self._by_id.setdefault(str(id), len(self.rows))) == len(self.rows):
            self.rows.append((row.place, answer))
        elif self.rows[first][1] != answer:
            raise InputError(f'{row.place}: "{id[:80]}" already has another answer ({self.rows[first][0]}). Keep one.')


def _read(path: Path, encoding: str | None) -> list[Row]:
    def is_header(names: Any) -> bool:
        return bool(find_columns(names, *_IDS) and find_columns(names, *_ANSWERS))

    try:
        rows = read_rows(path, is_header=is_header, encoding=encoding, hint='Save it as UTF-8, or name its "encoding".')
        if rows and not any(is_header(row.cells) for row in rows):
            raise NoHeader(path.name, rows[0].cells)
    except NoHeader as error:
        raise InputError(
            f"{error.source}: a file of labels needs the columns id and expected (or label). Found: {error.found}."
        ) from None
    return rows


def _cell(row: Row, names: tuple[str, ...]) -> Any:
    """Of the first of these columns that the row has."""
    value = next((row.cells[column] for name in names for column in find_columns(row.cells, name)), None)
    return value.strip() if isinstance(value, str) else value
