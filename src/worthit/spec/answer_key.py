"""Works out which options `expected` names: by letter, by text, or by an index from 0 or 1.

An answer such as 2 or "A" may fit in more than one way. The other rows of its file then decide, or nothing does.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainSerializer, ValidationError

from worthit.spec.checks import Check
from worthit.spec.choices import LETTERS, NOT_OPTIONS, Options, read_options
from worthit.spec.validation import Text, as_list

Readings = dict[str, tuple[int, ...]]
"""For each way to read an answer that fits, the positions of the options that it names."""

_INDEXES = {"an index from 0": 0, "an index from 1": 1}
_LETTER, _TEXT = "a letter", "an option's text"
_WHOLE = re.compile(r"(\d{1,9})(?:\.0+)?(?:[eE]\+?0+)?")
_SEPARATOR = re.compile(r",? and |[,;&] ?| ")
_MARK = re.compile(r"[(\[]?([A-Za-z]|\d\d?)[)\].]?")


class AnswerKey:
    """How the rows of one file write their answers."""

    def __init__(self, rows: Iterable[Any] = ()) -> None:
        self._of_all = {_LETTER, _TEXT, *_INDEXES}
        self._of_numbers = set(self._of_all)
        for row in rows:
            if isinstance(row, dict) and row.get("choices"):
                with suppress(ValueError):  # The row's own validation reports it, with its place.
                    options = read_options(row["choices"])
                    for answer in _answers(row):
                        self._learn(_readings(answer, options, row.get("index_base")), answer)

    def _learn(self, readings: Readings, answer: str) -> None:
        if readings:
            self._of_all &= readings.keys()
            if _WHOLE.fullmatch(answer):
                self._of_numbers &= readings.keys()

    def letters(self, row: Mapping[str, Any], options: Options) -> list[str]:
        """Each of the row's answers, such as "B" or "B, D". Raises ValueError unless it is sure."""
        base = row.get("index_base")
        return [as_letters(self._positions(answer, options, base)) for answer in _answers(row)]

    def _positions(self, answer: str, options: Options, base: Any) -> tuple[int, ...]:
        readings = _readings(answer, options, base)
        if not readings:
            counted = "" if base is None else f", with index_base: {base}"
            raise ValueError(
                f'the expected answer "{answer[:60]}" is not the letter, text or index of any of the '
                f"{len(options.texts)} options{counted}. {NOT_OPTIONS}"
            )
        ways = self._of_all or (self._of_numbers if _WHOLE.fullmatch(answer) else set())
        fitting = {way: named for way, named in readings.items() if way in ways}
        if not fitting and base is None and readings.keys() <= _INDEXES.keys():
            raise ValueError(
                f"the expected answer {answer} is an index, but the other answers don't all count from 0 or all "
                "from 1. Correct them, or set index_base: 0 or 1, as in tasks: {path: ..., index_base: 0}"
            )
        fitting = fitting or readings
        if len(set(fitting.values())) == 1:
            return next(iter(fitting.values()))
        meanings = " or ".join(f"({as_letters(named)}) as {way}" for way, named in fitting.items())
        way_out = "Write the letter in brackets"
        if fitting.keys() & _INDEXES:
            way_out = "Set index_base: 0 or 1, as in tasks: {path: ..., index_base: 0}, or write the letter"
        raise ValueError(f'the expected answer "{answer[:60]}" could be {meanings}. {way_out}')


def with_letters(row: dict[str, Any], key: AnswerKey) -> dict[str, Any]:
    """The fields of a task, with its options as bare texts and its answers as letters."""
    options = read_options(row["choices"])
    if (base := row.get("index_base")) is not None and str(base) not in ("0", "1"):
        raise ValueError(f'index_base should be 0 or 1, not "{base}"')
    letters = key.letters(row, options)
    if [answer.upper() for answer in _answers(row)] != letters:
        _require_choice_checks(row.get("checks"))
    letters = list(dict.fromkeys(letters))
    expected = letters if len(letters) > 1 else next(iter(letters), None)
    return row | {"choices": options.texts, "expected": expected, "index_base": None}


def _require_choice_checks(checks: Any) -> None:
    """Any other would be given a letter, where its author meant the text or the number."""
    for given in as_list(checks or []):
        try:
            check = Check.model_validate(given)
        except ValidationError:
            continue  # The field reports it.
        if check.uses_expected and check.kind != "choice":
            raise ValueError(
                f'a task with options expects a letter, so the check "{check.kind}" would misgrade it. Use "choice", '
                "or ask without the options: tasks: {path: ..., columns: {choices: null}}"
            )


def as_letters(positions: Iterable[int]) -> str:
    return ", ".join(LETTERS[position] for position in sorted(positions))


def positions_of(letters: str) -> list[int]:
    return [LETTERS.index(letter) for letter in letters.split(", ")]


def _as_stored(texts: list[str]) -> list[str] | dict[str, str]:
    """By letter where a text could pass for a letter, so that the task reads back the same."""
    letters = list(LETTERS[: len(texts)])
    return dict(zip(letters, texts, strict=True)) if any(_by_label(text, letters) for text in texts) else texts


IndexBase = Annotated[int, Field(ge=0, le=1)]
Choices = Annotated[
    list[Text],
    BeforeValidator(list, json_schema_input_type=list[Text | dict[str, Any]] | dict[str, Any] | str),
    PlainSerializer(_as_stored),
]


def _answers(row: Mapping[str, Any]) -> list[str]:
    answers = (str(answer).strip() for answer in as_list(row.get("expected")) if answer is not None)
    return [answer for answer in answers if answer]


def _readings(answer: str, options: Options, base: Any) -> Readings:
    whole, count = _WHOLE.fullmatch(answer), len(options.texts)
    indexes: Readings = {
        way: (int(whole[1]) - start,)
        for way, start in _INDEXES.items()
        if whole and 0 <= int(whole[1]) - start < count and (base is None or str(base) == str(start))
    }
    if whole and base is not None:
        return indexes
    labels = options.labels or list(LETTERS[:count])
    by_label, by_text = _by_label(whole[1] if whole else answer, labels), _by_text(answer, options.texts)
    is_as_stored = options.labels and answer == as_letters(by_label)
    if by_text and len(by_label) > 1 and not is_as_stored:  # The blood group AB, or an option "A and B".
        by_label = ()
    if by_label and options.labels:
        return {_LETTER: by_label}
    by_label = by_label or _by_label_and_text(answer, labels, options.texts)
    return {way: named for way, named in {_LETTER: by_label, _TEXT: by_text, **indexes}.items() if named}


def _by_label(answer: str, labels: list[str]) -> tuple[int, ...]:
    """For "B", "(b)", "B, D", "B and D" and "BD"."""
    answer = unicodedata.normalize("NFKC", answer)  # Full-width letters and commas.
    is_run_together = answer.isalpha() and answer.isupper() and list(answer) == sorted(set(answer))
    parts = list(answer) if is_run_together else _SEPARATOR.split(answer, len(LETTERS))
    named = [mark[1].upper() if (mark := _MARK.fullmatch(part)) else "" for part in parts]
    return tuple(sorted(map(labels.index, set(named)))) if set(named) <= set(labels) else ()


def _by_label_and_text(answer: str, labels: list[str], texts: list[str]) -> tuple[int, ...]:
    """For "B) Paris"."""
    match = re.fullmatch(r"\(?([A-Za-z])[).:]\s*+(.+)", answer, re.DOTALL)
    named = _by_label(match[1], labels) if match else ()
    return named if match and named and _folded(match[2]) == _folded(texts[named[0]]) else ()


def _by_text(answer: str, texts: list[str]) -> tuple[int, ...]:
    """Letter case counts only where it tells options apart, as with the genotypes Aa and aa."""
    wanted = _folded(answer)
    alike = {answer} if answer in texts else {text for text in texts if _folded(text) == wanted}
    return (texts.index(alike.pop()),) if len(alike) == 1 else ()


def _folded(text: str) -> str:
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else " ".join(unicodedata.normalize("NFC", text).casefold().split()).removesuffix(".")
