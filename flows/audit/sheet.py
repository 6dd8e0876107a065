"""The sheet that a person marks. It has the labelling page's tasks, in the same order."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from worthit.flows.audit.items import Item, Question
from worthit.readers.labels import ITEM, MARK, PREFERENCE
from worthit.report.document import printable
from worthit.report.rows import spreadsheet_csv
from worthit.runtime.output_file import writing
from worthit.spec.errors import InputError
from worthit.spec.figures import counted

CELL_CHARACTERS = 16_000
"""Excel breaks a row at a cell of over 32,767, and counts an emoji as two."""

_HOW_TO_MARK = {
    MARK: f"In the column {MARK}, write yes where the criterion is true of the answer and no where it isn't.",
    PREFERENCE: f"In the column {PREFERENCE}, write first, second or tie for each pair of answers.",
}


class _Line(NamedTuple):
    question: Question
    column: str
    texts: dict[str, str]
    answers: dict[str, str]


def write_sheet(path: Path, items: Sequence[Item]) -> str:
    """One row for each question that has no mark yet. Returns what to do with it."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: the sheet is CSV, so its name should end in .csv.")
    if path.is_file():
        raise InputError(f"{path} already exists and may contain marks, so it was left as it is. Name another file.")
    lines = [line for item in items for line in _lines(item) if not line.question.mark]
    order = dict.fromkeys(
        [*(name for it in lines for name in it.texts), *(name for it in lines for name in it.answers)]
    )
    texts = [{name: printable((line.texts | line.answers).get(name, "")) for name in order} for line in lines]
    parts = [
        (name, start) for name in order for start in range(0, max(1, *(len(it[name]) for it in texts)), CELL_CHARACTERS)
    ]
    names = [f"{name}, part {start // CELL_CHARACTERS + 1}" if start else name for name, start in parts]
    marks = sorted({line.column for line in lines}, reverse=True)
    rows = [
        [
            line.question.id,
            *(text[name][start : start + CELL_CHARACTERS] for name, start in parts),
            printable(line.question.text),
            *("" for _ in marks),
        ]
        for line, text in zip(lines, texts, strict=True)
    ]
    with writing(path) as draft:
        # Without the byte order mark, Excel takes the file for its local encoding.
        draft.write_text(spreadsheet_csv([[ITEM, *names, "criterion", *marks], *rows]), "utf-8-sig", newline="")
    how = " ".join(_HOW_TO_MARK[column] for column in marks)
    return (
        f"Wrote {counted(len(rows), 'row')} on {counted(len(items), 'task')} to {path}. {how} Work from the top, and"
        " skip nothing. Then give the file to --labels."
    )


def _lines(item: Item) -> Iterator[_Line]:
    for output in item.outputs:
        for question in output.questions:
            yield _Line(question, MARK, item.texts | output.texts, {"answer": output.text})
    for pair in item.pairs:
        sides = {"first": pair.first, "second": pair.second}
        own = {f"{name} ({side})": text for side, output in sides.items() for name, text in output.texts.items()}
        answers = {f"{side} answer": output.text for side, output in sides.items()}
        yield _Line(pair.question, PREFERENCE, item.texts | own, answers)
