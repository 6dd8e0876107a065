"""Reads the labels that an output gives, and tells each `label` check which labels there are.

A label is read only where the output sets it apart. One that is merely mentioned, as in "not spam", is no answer.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from worthit.answers import stated_answers, without_latex_text
from worthit.spec.json_in_text import json_in
from worthit.spec.label_names import by_key, label_key, labels_among
from worthit.spec.task import Task

_MOST_LINES = 100
_LONGEST_LINE = 2000
_MOST_WRAPPERS = 8
_MOST_PARTS_OF_A_LABEL = 6
_MOST_NESTING = 3
_LONGEST_UNKNOWN_LABEL, _MOST_WORDS = 60, 5

_NAME = r"(?:labels?|categor(?:y|ies)|class(?:es|ification)?|intents?|sentiment|topics?|tags?|prediction|answer)"
_NAMES_A_LABEL = re.compile(rf"(?:(?:the|my|final|predicted|correct|best) )*{_NAME}")
_ASIDE = re.compile(r"\b(?:confidence|probability|score|reason\w*|rationale|explanation|notes?|thoughts?)\b")
_DOUBT = re.compile(
    r"\b(?:not|no|never|neither|or|either|maybe|perhaps|possibl[ey]|could|might|unless|alternatives?|rejected"
    r"|excluded|unlikely|nicht|pas)\b|n't\b|[不非或]"
)
_HEDGE = re.compile(r"\b(?:or|either|maybe|perhaps|possibly|could|might|also|actually|alternatively)\b|或")
_HEADED = re.compile(r"([^:\uff1a]{1,40})[:\uff1a](?:[*_]{1,2}(?=\s|$))?(.*)")
_SENTENCE = re.compile(r"(?:it|this|that|the)(?: \w++){0,2}?(?: is|'s) (.+)", re.IGNORECASE)
_ARTICLE = re.compile(r"^an? ", re.IGNORECASE)
_TAGGED = re.compile(r"<(\w{1,30})>([^<>]*+)</\1>")
_BULLET = re.compile(r"^(?:[-*•>]|#{1,6}|\d{1,2}[.)]) +")
_EXPLANATION = re.compile(r"[.!] |。|,? (?:because|since) | [-–—] |—| \(")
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
        value = json_in(output)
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
    return _text_of(values[0]) if len(values) == 1 and isinstance(values[0], str | int) else ""


def _text_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _heading(text: str) -> str:
    return label_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:80]).strip('*_#`" '))


def _in_json(value: Any, known: Known, depth: int = 0) -> frozenset[str] | None:
    if value is None or depth > _MOST_NESTING:
        return None
    if isinstance(value, list):
        return _together([_in_json(item, known, depth + 1) for item in value[: _MOST_LINES + 1]])
    if not isinstance(value, dict):
        return _listed(_text_of(value), known)
    headings = {key: _heading(key) for key in list(value)[:_MOST_LINES]}
    keys = [key for key, heading in headings.items() if heading in ("label", "labels")]
    keys = keys or [key for key, heading in headings.items() if _NAMES_A_LABEL.fullmatch(heading)]
    keys = keys or [key for key, heading in headings.items() if len(value) == 1 or _may_head_a_label(heading)]
    return _agreed([_in_json(value[key], known, depth + 1) for key in keys])


def _in_lines(output: str, known: Known) -> frozenset[str] | None:
    lines = [line.strip()[:_LONGEST_LINE] for line in output.split("\n")]
    lines = [_BULLET.sub("", line) for line in lines if line and not line.startswith("```")]
    if len(lines) > 2 * _MOST_LINES:
        lines[_MOST_LINES:-_MOST_LINES] = []
    for number, line in reversed(list(enumerate(lines))):
        if (statement := _statement(line)) is None or _one(line, known):
            continue
        if statement:
            return _explained(statement, known)
        return _together(list(takewhile(bool, (_explained(below, known) for below in lines[number + 1 :]))))
    if all(bare := [_listed(line, known) for line in lines]):
        return _together(bare)
    readings = [_in_line(line, known) for line in lines]
    found = _agreed(readings) if readings[0] or readings[-1] else None
    return None if found and _hedges(lines[1] if readings[0] and len(lines) > 1 else "", found, known) else found


def _statement(line: str) -> str | None:
    """What follows "Label:", "Answer:" or the like."""
    *_, bare = _unwrappings(line)
    for headed in filter(None, map(_HEADED.fullmatch, (line, bare))):
        if _NAMES_A_LABEL.fullmatch(_heading(headed[1])):
            return headed[2].strip()
    if (tagged := _TAGGED.search(line)) and _NAMES_A_LABEL.fullmatch(_heading(tagged[1])):
        return tagged[2].strip()
    return next(stated_answers(line), None)


def _in_line(line: str, known: Known) -> frozenset[str] | None:
    if found := _explained(line, known):
        return found
    if (headed := _HEADED.fullmatch(line)) and _may_head_a_label(_heading(headed[1])):
        return _explained(headed[2], known)
    if sentence := _SENTENCE.fullmatch(line):
        return _explained(sentence[1], known) or _explained(_ARTICLE.sub("", sentence[1]), known)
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
    """Whether the text after the labels offers another one."""
    rest = label_key(rest)
    others = [key for key, label in known.items() if label not in found]
    if label_key(rest.strip("()*. ")) in others:
        return True
    hedge = _HEDGE.search(rest)
    return bool(hedge) and any(re.search(rf"(?<![a-z\d]){re.escape(key)}(?![a-z\d])", rest) for key in others)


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
