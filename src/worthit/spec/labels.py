"""Reads the labels that an output gives, and tells each `label` check which labels there are.

A label is read only where the output sets it apart. One that is merely mentioned, as in "not spam", is no answer.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from worthit.answers import stated_answers, without_latex_text
from worthit.spec.hedges import takes_back
from worthit.spec.json_in_text import json_in
from worthit.spec.label_names import by_key, label_key, labels_among
from worthit.spec.task import Task
from worthit.spec.validation import as_text

_MOST_LINES = 100
_LONGEST_LINE = 2000
_MOST_WRAPPERS = 8
_MOST_PARTS_OF_A_LABEL = 6
_MOST_NESTING = 3
_WORDS_OF_A_LABEL = 3
"""A statement with more is prose."""
_LONGEST_UNKNOWN_LABEL, _MOST_WORDS = 60, 5

_NAME = r"(?:labels?|categor(?:y|ies)|class(?:es|ification)?|intents?|sentiment|topics?|tags?|prediction|answer)"
_NAMES_A_LABEL = re.compile(rf"(?:(?:the|my|final|predicted|correct|best) )*{_NAME}")
_ASIDE = re.compile(r"\b(?:confidence|probability|score|reason\w*|rationale|explanation|notes?|thoughts?)\b")
_DOUBT = re.compile(
    r"\b(?:not|no|never|neither|or|either|maybe|perhaps|possibl[ey]|could|might|unless|alternatives?|rejected"
    r"|excluded|unlikely|ruled out|runner up|previous|former|id|index|count|nicht|pas)\b|n't\b|[不非或]"
)
_HEADED = re.compile(r"([^:\uff1a]{1,40})[:\uff1a](?:[*_]{1,2}(?=\s|$))?(.*)")
_SENTENCE = re.compile(r"((?:(?!if )[^,]{1,60}, )?(?:it|this|that|the)(?: \w++){0,5}?)(?: is|'s) (.+)", re.IGNORECASE)
_LOOSE_NAMES = ("topic", "topics", "tag", "tags", "sentiment", "answer")
"""An output may have these beside its label."""
_ARTICLE = re.compile(r"^an? ", re.IGNORECASE)
_TAGGED = re.compile(r"<(\w{1,30})>([^<>]*+)</\1>")
_BULLET = re.compile(r"^(?:[-*•>]|#{1,6}|(\d{1,2})[.)]) +")
_EXPLANATION = re.compile(
    r"[.!] |。|,? (?:because|since) | [-–—] |—| \(|[,:] (?=(?i:the|it|this|that|there|they|as|confidence|reason)\b)"
)
_SEPARATOR = re.compile(r"(,? and |[,;\uff0c、]| [&+] )")
_WRAPPERS = [*((mark, mark) for mark in "*_`\"'"), "[]", "()", "“”", "\u2018\u2019", "«»", "「」", "【】"]

Known = Mapping[str, str]
"""The labels by their keys."""


def read_labels(output: str, labels: Sequence[str]) -> list[str] | None:
    """Sorted, and spelled as in `labels`. None if the output gives none, hedges, or gives one that is not there."""
    known = by_key(tuple(labels))
    if label := _one(output, known):
        return [label]
    try:
        is_python = output.lstrip().startswith("{'") and '"' not in output
        value = json_in(output.replace("'", '"') if is_python else output)
    except (ValueError, RecursionError):
        value = None
    found = None if output.lstrip().startswith(("{", "```json")) else _in_lines(output, known)
    # A list in prose may be a citation, as in "See [1]".
    if not found and (isinstance(value, dict) or output.lstrip().startswith(("[", "```"))):
        found = _in_json(value, known)
    return sorted(found) if found else None


def stated_label(output: str) -> str | None:
    """With no list to go by: the label of a short output such as `x`, `Category: **x**` or `{"label": "x"}`."""
    text = output.strip()
    if text.startswith(("{", "```")):
        text = _only_value(text)
    elif headed := _HEADED.fullmatch(text):
        text = headed[2] if headed[2].startswith(" ") or not text.isascii() else text
    if len(text) > 2 * _LONGEST_UNKNOWN_LABEL or "\n" in text:
        return None
    *_, label = _unwrappings(text)
    is_short = len(label) <= _LONGEST_UNKNOWN_LABEL and len(label.split()) <= _MOST_WORDS
    if not is_short or re.search(r" or |[,;?{}\"]|[.!] ", label) or not any(map(str.isalnum, label)):
        return None
    return label if read_labels(output, [label]) else None


def with_labels(tasks: Sequence[Task]) -> list[Task]:
    """Each `label` check without a list gets the labels that those tasks expect. Call it before drawing a sample."""
    open_ended = [task for task in tasks if task.label_check and task.label_check.label is None]
    labels = labels_among(task.expected for task in open_ended if isinstance(task.expected, str | list))
    listed = [
        _changed(task, label=labels) if task.label_check and not task.label_check.label else task for task in tasks
    ]
    # Where no task has several labels, an output that gives several is hedging.
    with_several = {_list_of(task) for task in listed if len(task.expected_labels) > 1}
    return [_changed(task, multiple=True) if _list_of(task) in with_several else task for task in listed]


def _list_of(task: Task) -> tuple[str, ...]:
    return tuple(task.label_check.label or ()) if task.label_check else ()


def _changed(task: Task, **settings: Any) -> Task:
    checks = [check.model_copy(update=settings) if check.kind == "label" else check for check in task.checks]
    return task.model_copy(update={"checks": checks})


def _only_value(text: str) -> str:
    try:
        found = json_in(text)
    except (ValueError, RecursionError):
        return ""
    if not isinstance(found, dict):
        return ""
    values = [value for key, value in found.items() if len(found) == 1 or not _ASIDE.search(_heading(key))]
    return as_text(values[0]) if len(values) == 1 and isinstance(values[0], str | int) else ""


def _heading(text: str) -> str:
    return label_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:80]).strip('*_#`" '))


def _in_json(value: Any, known: Known, depth: int = 0) -> frozenset[str] | None:
    if value is None or depth > _MOST_NESTING:
        return None
    if isinstance(value, list):
        return _together([_in_json(item, known, depth + 1) for item in value[: _MOST_LINES + 1]])
    if not isinstance(value, dict):
        return _listed(as_text(value), known)
    headings = {key: _heading(key) for key in list(value)[:_MOST_LINES]}
    by_preference = [
        [key for key, heading in headings.items() if heading in ("label", "labels")],
        [key for key, heading in headings.items() if _NAMES_A_LABEL.fullmatch(heading)],
        [key for key, heading in headings.items() if len(value) == 1 or _may_head_a_label(heading)],
        [key for key, heading in headings.items() if heading == "score"],
    ]
    for keys in filter(None, by_preference):
        found = _agreed([_in_json(value[key], known, depth + 1) for key in keys])
        if found or any(headings[key] not in _LOOSE_NAMES for key in keys):
            return found
    return None


def _in_lines(output: str, known: Known) -> frozenset[str] | None:
    lines = [line.strip()[:_LONGEST_LINE] for line in output.split("\n")]
    lines = [_without_bullet(line, known) for line in lines if line and not line.startswith("```")]
    if len(lines) > 2 * _MOST_LINES:
        lines[_MOST_LINES:-_MOST_LINES] = []
    statements = {n: said for n, line in enumerate(lines) if (said := _statement(line)) and not _one(line, known)}
    for number, (heading, text) in reversed(statements.items()):
        below = lines[number + 1 :]
        if not text:
            return _together(list(takewhile(bool, (_explained(line, known) for line in below))))
        if found := _explained(text, known):
            return None if _hedges("\n".join(below), found, known) else found
        if not _is_aside(heading, text, {said[0] for n, said in statements.items() if n < number}, known):
            return None
    if all(bare := [_listed(line, known) for line in lines]):
        return _together(bare)
    readings = [_in_line(line, known) for line in lines]
    if len(lines) > 1 and lines[-2].endswith(":") and _DOUBT.search(_heading(lines[-2])):
        readings[-1] = None
    found = _agreed(readings) if readings[0] or readings[-1] else None
    return None if found and _hedges("\n".join(lines[1:]) if readings[0] else "", found, known) else found


def _without_bullet(line: str, known: Known) -> str:
    """In "4. The review is good", the number may be the label."""
    bullet = _BULLET.match(line)
    return line[bullet.end() :] if bullet and bullet[1] not in known else line


def _statement(line: str) -> tuple[str, str] | None:
    """A heading such as "Label:" or "Answer:", and what follows it."""
    *_, bare = _unwrappings(line)
    for headed in filter(None, (_HEADED.fullmatch(line), _HEADED.fullmatch(bare), _TAGGED.search(line))):
        if _NAMES_A_LABEL.fullmatch(heading := _heading(headed[1])):
            return heading, headed[2].strip()
    if _NAMES_A_LABEL.fullmatch(heading := _heading(bare)):
        return heading, ""
    return next((("answer", text) for text in stated_answers(line)), None)


def _is_aside(heading: str, text: str, earlier_headings: set[str], known: Known) -> bool:
    """As are "Tags: card" after "Category: billing", and "The answer is based on the second line"."""
    if heading not in _LOOSE_NAMES or heading in earlier_headings:
        return False
    words = label_key(text.replace("*", ""))
    if len(words.split()) > _WORDS_OF_A_LABEL:
        return True
    return bool(earlier_headings) and not any(f" {key} " in f" {words} " for key in known)


def _in_line(line: str, known: Known) -> frozenset[str] | None:
    if found := _explained(line, known):
        return found
    headed = _HEADED.fullmatch(line)
    if headed and (_may_head_a_label(heading := _heading(headed[1])) or heading == "score"):
        return _explained(headed[2], known)
    if (sentence := _SENTENCE.fullmatch(line)) and _may_head_a_label(label_key(sentence[1])):
        return _explained(sentence[2], known) or _explained(_ARTICLE.sub("", sentence[2]), known)
    return None


def _may_head_a_label(heading: str) -> bool:
    return not (_ASIDE.search(heading) or _DOUBT.search(heading))


def _explained(text: str, known: Known) -> frozenset[str] | None:
    """Labels, with or without an explanation after them."""
    if found := _listed(text, known):
        return found
    for cut in list(_EXPLANATION.finditer(text))[:_MOST_PARTS_OF_A_LABEL][::-1]:
        if found := _listed(text[: cut.start()], known):
            return None if _hedges(text[cut.end() :], found, known) else found
    return None


def _hedges(rest: str, found: frozenset[str], known: Known) -> bool:
    others = [key for key, label in known.items() if label not in found]
    return takes_back(rest[:_LONGEST_LINE], list(map(label_key, found)), others)


def _listed(text: str, known: Known) -> frozenset[str] | None:
    """The text is nothing but labels. A label may itself hold a comma or an "and", so the longest is tried first."""
    if len(text) > _LONGEST_LINE:
        return None
    if label := _one(text, known):
        return frozenset([label])
    *_, bare = _unwrappings(text)
    return _split(text, known) or _split(bare, known)


def _split(text: str, known: Known) -> frozenset[str] | None:
    pieces, found = _SEPARATOR.split(text), set()
    while pieces:
        for count in range(min(len(pieces), 2 * _MOST_PARTS_OF_A_LABEL - 1), 0, -2):
            if label := _one("".join(pieces[:count]), known):
                found.add(label)
                del pieces[: count + 1]
                break
        else:
            return None
    return frozenset(found)


def _one(text: str, known: Known) -> str | None:
    if len(text.strip()) > _LONGEST_LINE:
        return None
    return next(filter(None, (known.get(label_key(bare)) for bare in _unwrappings(text))), None)


def _unwrappings(text: str) -> Iterator[str]:
    """The text as it stands, then less each layer of emphasis, quotes and full stop."""
    text = without_latex_text(text).strip()
    for _ in range(_MOST_WRAPPERS):
        yield text
        wrapper = next((pair for pair in _WRAPPERS if text[:1] == pair[0] and text[-1:] == pair[1]), None)
        # "**Label: x**" leaves the closing stars alone.
        inner = text[1:-1] if wrapper else text[:-1] if text.endswith((".", "!", "。")) else text.removesuffix("**")
        if inner == text:
            return
        text = inner.strip()


def _together(readings: Sequence[frozenset[str] | None]) -> frozenset[str] | None:
    found = [reading for reading in readings if reading]
    return frozenset().union(*found) if found and len(found) == len(readings) else None


def _agreed(readings: Sequence[frozenset[str] | None]) -> frozenset[str] | None:
    found = {reading for reading in readings if reading}
    return found.pop() if len(found) == 1 else None
