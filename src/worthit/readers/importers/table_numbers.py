"""Numbers as spreadsheets write them: 0,5 or 1.200,50 or 50% or TRUE.

Whether 1.200 is about one or over a thousand is decided by the file's other numbers, and never guessed.
"""

import re
from collections.abc import Sequence
from typing import Any

from worthit.readers.tables import Number, Row
from worthit.spec.errors import InputError

NUMERIC = ("score", "cost_usd", "duration_ms")
_OTHER_MARK = {".": ",", ",": "."}
_SHAPES = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other}'’ ]\d{{3}})+)([{mark}]\d*)?(e[+-]?\d+)?")  # noqa: RUF001
    for mark, other in _OTHER_MARK.items()
}
"""By decimal mark."""


def with_numbers(rows: Sequence[Row], fields: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The `fields` of each row with their numbers read. What is no number stays, for validation to refuse."""
    marks: dict[str, set[str]] = {column: set() for column in NUMERIC}
    for cells in fields:
        for column in NUMERIC:
            if len(readings := _readings(cells.get(column), column)) == 1:
                marks[column].update(readings)
    of_the_file = set[str]().union(*marks.values())
    return [
        cells | {it: _number(cells[it], it, marks[it] or of_the_file, row) for it in NUMERIC if it in cells}
        for row, cells in zip(rows, fields, strict=True)
    ]


def _readings(value: Any, column: str) -> dict[str, float]:
    """What the text means under each decimal mark with which it is a number."""
    if not isinstance(value, str) or isinstance(value, Number):
        return {}
    text = " ".join(value.lower().split())
    divisor = 100 if column == "score" and text.endswith("%") else 1
    text = text.strip("$ ") if column == "cost_usd" else text.removesuffix("%").strip() if divisor > 1 else text
    readings = {
        mark: float(re.sub(rf"[^\d{mark}e+-]", "", text).replace(",", ".")) / divisor
        for mark, shape in _SHAPES.items()
        if re.match(r"[.,]?\d", text) and shape.fullmatch(text)
    }
    if column == "score" and len(set(readings.values())) > 1:  # A score is never in the thousands.
        mark = min(readings, key=readings.__getitem__)
        return {mark: readings[mark]}
    return readings


def _number(value: Any, column: str, marks: set[str], row: Row) -> Any:
    if not isinstance(value, str):
        return value
    if isinstance(value, Number):
        return float(value[:-1]) / 100 if column == "score" and value.endswith("%") else value
    if not (readings := _readings(value, column)):
        return {"true": 1, "false": 0}.get(value.strip().lower(), value) if column == "score" else value
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if len(marks) == 1:
        return readings[next(iter(marks))]
    # Spreadsheets separate cells with semicolons where the comma is the decimal mark.
    if not marks and "." in value and row.separator != ";":
        return readings["."]
    low, high = sorted(readings.values())
    raise InputError(
        f'{row.place}: {column} "{value.strip()}" could be {low:g} or {high:g}, and the other numbers don\'t show'
        f" which. Save numbers without thousands separators, or write {value.strip()}0 if it is {low:g}."
    )
