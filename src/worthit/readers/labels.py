"""Reads a person's marks back from an audit's sheet."""

from collections.abc import Collection
from pathlib import Path

from worthit.readers.tables import NoHeader, Row, has_columns, read_rows
from worthit.spec.column_names import find_columns
from worthit.spec.errors import InputError

ITEM, MARK = "item", "met"

# A spreadsheet writes TRUE and FALSE in its own language.
_YES = "yes y true 1 1.0 1,0 1.00 1,00 met pass wahr vrai verdadero verdadeiro vero waar"
_NO = "no n false 0 0.0 0,0 0.00 0,00 unmet fail falsch faux falso onwaar"
_MARKS = dict.fromkeys(_YES.split(), True) | dict.fromkeys([*_NO.split(), "not met"], False)


def read_labels(path: Path, known: Collection[str], encoding: str | None = None) -> dict[str, bool]:
    """By item. Rows that were left unmarked are skipped."""
    hint = "Save it as CSV UTF-8 or as .xlsx, or name its --encoding."
    try:
        rows = read_rows(path, is_header=has_columns(ITEM, MARK), encoding=encoding, hint=hint)
    except NoHeader as error:
        raise InputError(
            f"{error.source}: needs the sheet's columns {ITEM} and {MARK}. Found: {error.found}."
        ) from None
    labels: dict[str, bool] = {}
    places: dict[str, str] = {}
    for row in rows:
        item, mark = _cell(row, ITEM), _cell(row, MARK)
        if not mark:
            continue
        if item not in known:
            raise InputError(
                f'{row.place}: this judging has no item "{item[:40]}". Leave the column {ITEM} as it was written, and'
                " name the run that the sheet is from, under the same rubrics."
            )
        if mark not in _MARKS:
            raise InputError(f'{row.place}: {MARK} is "{mark[:40]}". Write yes or no, or leave it empty.')
        if labels.setdefault(item, _MARKS[mark]) != _MARKS[mark]:
            raise InputError(f"{row.place}: {item} already has the opposite mark ({places[item]}). Keep one.")
        places.setdefault(item, row.place)
    if not labels:
        raise InputError(f"{path.name}: no row is marked. Write yes or no in the column {MARK}.")
    return labels


def _cell(row: Row, name: str) -> str:
    values = [row.cells[column] for column in find_columns(row.cells, name)]
    if len(values) > 1:
        raise InputError(f'{row.place}: two columns could each be "{name}". Rename one.')
    return "" if not values or values[0] is None else " ".join(str(values[0]).casefold().split())
