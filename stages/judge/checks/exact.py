"""The answer is the reference, apart from case, spacing and decoration. JSON is compared as JSON."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from worthit.answers import first_sentence, stated_answers, without_latex_text
from worthit.spec.checks import Check
from worthit.spec.json_in_text import fenced_blocks
from worthit.spec.task import Task
from worthit.stages.judge.checks.text import Decision, folded, quoted, references

_WRAPPERS = [(r"\(", r"\)"), (r"\[", r"\]"), *((mark, mark) for mark in "*_`\"'$")]
_MAX_WRAPPERS = 8
_SPARE_WORDS = 2


def exact(check: Check, task: Task, output: str) -> Decision:
    wanted = references(check, task)
    accepted = {_bare(answer): answer for answer in wanted}
    stated = next(stated_answers(output), output)
    for candidate in (output, stated, first_sentence(stated)):
        if right := next((accepted[text] for text in _unwrappings(candidate) if text in accepted), None):
            return Decision(True, f"The answer is {quoted([candidate])}.", right)
    if structures := [structure for structure in map(_structure, wanted) if structure is not None]:
        for candidate in (output, stated, *fenced_blocks(output)[-1:]):
            if (structure := _structure(candidate.strip().removesuffix(".").strip("`*"))) is None:
                continue
            if any(_is_same(structure, right) for right in structures):
                return Decision(True, f"The answer is {quoted([candidate])}.", candidate.strip())
            return Decision(False, f"The answer is {quoted([candidate])}, not {quoted(wanted)}.", candidate.strip())
    # Much longer than any right answer, it is prose with an answer somewhere in it.
    if stated is output and len(output.split()) > 2 * max(len(answer.split()) for answer in wanted) + _SPARE_WORDS:
        return Decision(None, f"The output states no answer, and is not itself {quoted(wanted)}.")
    return Decision(False, f"The answer is {quoted([stated])}, not {quoted(wanted)}.", stated.strip())


def is_same_text(given: str, wanted: str) -> bool:
    """For a text that is all answer, such as the value of a field."""
    return given == wanted or _bare(wanted) in _unwrappings(given)


def is_same_json(given: str, wanted: str) -> bool:
    return _is_same(_structure(f"[{given}]"), _structure(f"[{wanted}]"))


def _bare(reference: str) -> str:
    return folded(reference).removesuffix(".") or reference


def _structure(text: str) -> Any:
    """The JSON object or list that the text is, or else None."""
    try:
        value = json.loads(text, parse_float=Decimal, parse_int=Decimal)
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None


def _is_same(given: Any, right: Any) -> bool:
    if type(given) is not type(right):  # Or true would equal 1.
        return False
    if isinstance(right, dict):
        return given.keys() == right.keys() and all(_is_same(given[key], part) for key, part in right.items())
    if isinstance(right, list):
        return len(given) == len(right) and all(map(_is_same, given, right))
    return bool(folded(given) == folded(right) if isinstance(right, str) else given == right)


def _unwrappings(answer: str) -> Iterator[str]:
    """The answer as it stands, then less each layer of full stop, emphasis, quotes and code fence."""
    lines = answer.strip().split("\n")
    yield folded(answer)
    if len(lines) > 2 and lines[0].startswith("```") and lines[-1] == "```":
        answer = "\n".join(lines[1:-1])
    answer = folded(without_latex_text(answer))
    for _ in range(_MAX_WRAPPERS):
        yield answer
        for opening, closing in _WRAPPERS:
            if answer.startswith(opening) and answer.endswith(closing):
                answer = answer[len(opening) : -len(closing)].strip()
                break
        else:  # "**Answer: yes**" leaves the closing stars alone.
            answer = answer[:-1] if answer.endswith((".", "!")) else answer.removesuffix("**")
