"""Reads a table with one row for each trial's score."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from worthit.readers.importers.score import ENCODING_HINT, ScoreRow, Source
from worthit.readers.importers.spelling import composed, respelled
from worthit.readers.importers.table_numbers import NUMERIC, with_numbers
from worthit.readers.picks import json_or_text
from worthit.readers.tables import NoHeader, Number, Row, has_columns, plain_name, read_rows
from worthit.spec.column_names import column_key
from worthit.spec.errors import InputError
from worthit.spec.plain_values import Plain
from worthit.spec.validation import validate

REQUIRED = ("subject", "task_id", "score")
_OF_THE_TASK = ("category", "prompt", "expected")


def read_table(source: Source) -> list[ScoreRow]:
    """Repetitions are numbered from 1, and each row has all that any row says of its task."""
    path = source.path
    try:
        rows = read_rows(path, is_header=has_columns(*REQUIRED), encoding=source.encoding, hint=ENCODING_HINT)
    except NoHeader as error:
        raise InputError(f"{error.source}: needs the columns {', '.join(REQUIRED)}. Found: {error.found}.") from None
    if not rows:
        raise InputError(f"{path.name}: has no scores.")
    scores = respelled(score_rows(path, rows))
    tasks: dict[str, dict[str, str]] = {}
    places: dict[tuple[str, str, int], Row] = {}
    for row, score in zip(rows, scores, strict=True):
        if (first := places.setdefault((score.subject, score.task_id, score.repetition), row)) is not row:
            raise InputError(
                f'{row.place}: "{score.subject}" already has a score on "{score.task_id}" ({first.place}).'
                " Give each its own `repetition`."
            )
        task = tasks.setdefault(score.task_id, {})
        for name in _OF_THE_TASK:
            if (value := getattr(score, name)) and composed(task.setdefault(name, value)) != composed(value):
                raise InputError(f'{row.place}: an earlier row gives the task "{score.task_id}" a different {name}.')
    numbers = {given: number for number, given in enumerate(sorted({score.repetition for score in scores}), 1)}
    return [
        score.model_copy(update={"repetition": numbers[score.repetition], **tasks[score.task_id]}) for score in scores
    ]


def score_rows(path: Path, rows: Sequence[Row]) -> list[ScoreRow]:
    """Each row as it was written."""
    is_yaml = plain_name(path).suffix.lower() in (".yaml", ".yml")
    fields = with_numbers(rows, [_fields(row, is_yaml) for row in rows])
    return [validate(ScoreRow, cells, row.place) for row, cells in zip(rows, fields, strict=True)]


def _fields(row: Row, is_yaml: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    for column, value in row.cells.items():
        if (key := column_key(column)) in fields:
            raise InputError(f'{row.place}: two columns could each be "{key}". Rename one.')
        if key == "output":
            fields[key] = value or ""  # An empty answer is an answer.
        elif key in NUMERIC and isinstance(value, Plain) and not is_yaml:  # In YAML, 0,5 needs no quotes either.
            fields[key] = Number(value)
        elif key == "metadata" and isinstance(nested := json_or_text(value) if isinstance(value, str) else value, dict):
            extra = nested | extra
        elif key in ScoreRow.model_fields and key != "metadata":
            fields[key] = None if isinstance(value, str) and not value.strip() else value
        elif value is not None:
            extra[column.strip()] = value
    return fields | {"metadata": extra}
