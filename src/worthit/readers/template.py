"""Builds a row's prompt from its columns, and says which columns a prompt should or should not hold."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from worthit.readers.picks import Pick, find_picks, part_of
from worthit.readers.tables import NoHeader, Row
from worthit.spec.column_names import find_columns
from worthit.spec.errors import InputError
from worthit.spec.passages import CONTEXT
from worthit.spec.plain_values import typed
from worthit.spec.task_source import USUAL_NAMES
from worthit.spec.template import LITERAL_BRACES, filled, names_in

_ANSWERS = (*USUAL_NAMES["expected"], "answer_key", "answerkey", "solution", "canonical_solution", "rationale")
_INPUTS = ("context", "passage", "paragraph", "article", "story", "premise", "body")


class Template:
    def __init__(self, text: str) -> None:
        self._text = text
        self.names = names_in(text)

    def is_header(self, columns: Sequence[str]) -> bool:
        """One is enough, so that a misspelt name is reported as such."""
        return any(find_picks(name, columns) for name in self.names)

    def picks(self, row: Row) -> dict[str, Pick]:
        found = {name: find_picks(name, list(row.cells)) for name in self.names}
        for name, picks in found.items():
            if not picks:
                raise unknown_column(name, NoHeader(row.place, row.cells))
            if len(picks) > 1:
                first, second = picks[0][0], picks[1][0]
                raise InputError(
                    f'{row.place}: "{{{name}}}" could be "{first}" or "{second}". Spell it as one of them.'
                )
        return {name: picks[0] for name, picks in found.items()}

    def prompt(self, row: Row, picks: Mapping[str, Pick], given: Mapping[str, str]) -> str:
        """`given` has the text of some names already."""

        def text_of(name: str) -> str:
            column, steps = picks[name]
            value = part_of(row.cells[column], steps)
            if value is None and steps:
                raise InputError(f'{row.place}: "template" names "{name}", but "{column}" has no such part.')
            try:
                return given.get(name) or _as_text(value)
            except ValueError as error:
                raise InputError(f"{row.place}, {column}: {error}.") from None

        texts = {name: text_of(name) for name in self.names}
        if (own := [name for name in texts if name not in given]) and not any(texts[name].strip() for name in own):
            raise InputError(f'{row.place}: the columns that "template" names are empty, so the task has no prompt.')
        return filled(self._text, texts.__getitem__)


def unknown_column(name: str, columns: NoHeader) -> InputError:
    return InputError(
        f'{columns.source}: "template" names "{name[:60]}", which is not a column. Columns found: {columns.found}.'
        f" {LITERAL_BRACES}."
    )


def doubts(
    inserted: Sequence[Pick], expected: Pick | None, unused: Sequence[str], rows: Sequence[Row]
) -> Iterator[str]:
    """`inserted` is what a template puts into the prompt, and `unused` the columns that nothing reads."""
    for column, steps in inserted:
        holds_expected = expected and expected[0] == column and all(map(str.__eq__, steps, expected[1]))
        if holds_expected or (not steps and find_columns([column], *_ANSWERS)):
            yield f'the template includes "{column}", so the subjects may read the answer in their prompt.'
        if all(row.cells.get(column) in (None, "") for row in rows):
            yield f'the template includes "{column}", which is empty in every row.'
    for column in find_columns(unused, *_INPUTS, *(USUAL_NAMES["prompt"] if inserted else ())):
        if any(row.cells.get(column) for row in rows):
            for_the_judge = f' If it is only for the judge, say so with columns: {{context: "{column}"}}.'
            yield (
                f'the column "{column}" is not part of the prompt, so no subject sees it. '
                f'If they need it, put {{{column}}} into "template", as in tasks: {{path: ..., template: ...}}.'
                f"{for_the_judge if find_columns([column], CONTEXT) else ''}"
            )


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return json.dumps(typed(value), ensure_ascii=False, default=str)
