"""Reads people's labels: the marks on an audit's sheet, or a team's own scores."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from worthit.readers.importers.score import ScoreRow
from worthit.readers.importers.score_table import REQUIRED, score_rows
from worthit.readers.importers.spelling import composed, folded_name
from worthit.readers.tables import NoHeader, Row, has_columns, read_rows
from worthit.spec import figures
from worthit.spec.column_names import column_key, find_columns
from worthit.spec.errors import InputError, suggest

ITEM, MARK, PREFERENCE = "item", "met", "better"
REPETITION = "repetition"

# A spreadsheet writes TRUE and FALSE in its own language.
_SPELLINGS = {
    "yes": "yes|y|true|1|1.0|1,0|1.00|1,00|met|pass|wahr|vrai|verdadero|verdadeiro|vero|waar",
    "no": "no|n|false|0|0.0|0,0|0.00|0,00|unmet|not met|fail|falsch|faux|falso|onwaar",
    "first": "first|first answer|1|1.0|1,0|1.00|1,00|a",
    "second": "second|second answer|2|2.0|2,0|2.00|2,00|b",
    "tie": "tie|same|equal|both|neither",
}
_is_scores = has_columns(*REQUIRED)


class Score(NamedTuple):
    subject: str
    task_id: str
    repetition: int | None
    """None stands for each of them."""
    score: float


def read_label_rows(path: Path, encoding: str | None = None) -> list[Row]:
    hint = "Save it as CSV UTF-8 or as .xlsx, or name its --encoding."
    try:
        rows = read_rows(path, is_header=lambda it: _is_sheet(it) or _is_scores(it), encoding=encoding, hint=hint)
    except NoHeader as error:
        raise InputError(
            f"{error.source}: needs the sheet's columns {ITEM} and {MARK} (or {PREFERENCE}), or else the columns"
            f" task_id, subject and score. Found: {error.found}."
        ) from None
    if not rows:
        raise InputError(f"{path.name}: has no labels.")
    return rows


def is_sheet(rows: Sequence[Row]) -> bool:
    return any(_is_sheet(list(row.cells)) for row in rows)


def _is_sheet(names: Sequence[str]) -> bool:
    return bool(find_columns(names, ITEM) and find_columns(names, MARK, PREFERENCE))


def marks_in(path: Path, rows: Sequence[Row], choices: Mapping[str, Collection[str]]) -> dict[str, str]:
    """By item, one of its `choices`. Rows that were left unmarked are skipped."""
    marks: dict[str, str] = {}
    places: dict[str, str] = {}
    for row in rows:
        item = _cell(row, ITEM)
        for column in (MARK, PREFERENCE):
            if not (written := _cell(row, column)):
                continue
            if item not in choices:
                raise InputError(
                    f'{row.place}: this judging has no item "{item[:40]}". Leave the column {ITEM} as it was written,'
                    " and name the run that the sheet is from, under the same rubrics."
                )
            if not (mark := next((it for it in choices[item] if written in _SPELLINGS[it].split("|")), None)):
                wanted = figures.listed([*choices[item]], "or")
                raise InputError(f'{row.place}: {column} is "{written[:40]}". Write {wanted}, or leave it empty.')
            if marks.setdefault(item, mark) != mark:
                raise InputError(f"{row.place}: {item} already has another mark ({places[item]}). Keep one.")
            places.setdefault(item, row.place)
    if not marks:
        raise InputError(f"{path.name}: no row is marked. Fill in the column {MARK}, or for pairs {PREFERENCE}.")
    return marks


def unscored(rows: Sequence[Row]) -> int:
    return sum(not _cell(row, "score") for row in rows)


def scores_in(
    path: Path, rows: Sequence[Row], subjects: Collection[str], task_ids: Collection[str], repetitions: int
) -> list[Score]:
    """With the run's own spelling of each name. Rows without a score are skipped, and other columns are ignored."""
    wanted = (*REQUIRED, REPETITION)
    own = [Row(it.place, {k: v for k, v in it.cells.items() if column_key(k) in wanted}, it.separator) for it in rows]
    scored = [row for row in own if _cell(row, "score")]
    if not scored:
        raise InputError(f"{path.name}: no row has a score. Write a number from 0 to 1 in the column score.")
    known_subjects, known_tasks = _by_spelling(subjects, folded_name), _by_spelling(task_ids, composed)
    found: dict[tuple[str, str], dict[int | None, tuple[float, str]]] = {}
    for row, read in zip(scored, score_rows(path, scored), strict=True):
        subject = _known(row, "subject", read.subject, known_subjects, folded_name)
        task_id = _known(row, "task", read.task_id, known_tasks, composed)
        repetition, score = _repetition(row, read, repetitions), read.score or 0.0
        earlier = found.setdefault((subject, task_id), {})
        for number, (other, place) in earlier.items():
            if other != score and (number == repetition or None in (number, repetition)):
                raise InputError(
                    f'{row.place}: "{subject}" already has another score on "{task_id}" ({place}). Keep one or their'
                    f" mean, or give each its own `{REPETITION}`."
                )
        earlier[repetition] = score, row.place
    return [Score(*names, number, score) for names, each in found.items() for number, (score, _) in each.items()]


def _by_spelling(names: Collection[str], spelling: Callable[[str], str]) -> dict[str, str]:
    return {spelling(name): name for name in names} | {name: name for name in names}


def _known(row: Row, kind: str, name: str, known: Mapping[str, str], spelling: Callable[[str], str]) -> str:
    if found := known.get(name) or known.get(spelling(name)):
        return found
    raise InputError(f'{row.place}: this run has no {kind} "{name[:60]}". {suggest(name, set(known.values()))}')


def _repetition(row: Row, read: ScoreRow, repetitions: int) -> int | None:
    if not _cell(row, REPETITION):
        return None
    if not 1 <= read.repetition <= repetitions:
        raise InputError(f"{row.place}: {REPETITION} is {read.repetition}, but this run's go from 1 to {repetitions}.")
    return read.repetition


def _cell(row: Row, name: str) -> str:
    values = [row.cells[column] for column in find_columns(row.cells, name)]
    if len(values) > 1:
        raise InputError(f'{row.place}: two columns could each be "{name}". Rename one.')
    return "" if not values or values[0] is None else " ".join(str(values[0]).casefold().split())
