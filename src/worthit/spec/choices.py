"""The options of a multiple-choice task: the shapes that data sets give them, and how a prompt lists them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

LETTERS = ascii_uppercase
NOT_OPTIONS = "If a file's column does not contain options, write tasks: {path: ..., columns: {choices: null}}"

# "A.D. 79", "A:B" and "1.5" carry no label.
_LABEL = re.compile(
    r"""(?: [(\[\uff08]?([A-Za-z])\ ?[)\]\uff09]
          | ([A-Za-z])(?:\.(?![A-Za-z]\.)|:\s|[\uff0e\uff1a\u3001])
          | \(?(\d\d?)[.)]\s )
    \s*(\S.*)""",
    re.DOTALL | re.VERBOSE,
)
_FIRST_LABEL = re.compile(r"(\(?)([Aa])( ?\)|[.:](?=\s))")


@dataclass(frozen=True)
class Options:
    texts: list[str]
    labels: list[str]
    """What the file itself calls each, in upper case. Empty if it doesn't name them."""


def read_options(given: Any) -> Options:
    """Raises ValueError for what is not surely a list of options."""
    labels, values = _labelled(_split(given.strip()) if isinstance(given, str) else given)
    if not 2 <= len(values) <= len(LETTERS):
        raise ValueError(f'"choices" takes 2 to {len(LETTERS)} options, and has {len(values):,}. {NOT_OPTIONS}')
    if len(set(labels)) < len(labels) or not all(re.fullmatch(r"[A-Z]|\d\d?", label) for label in labels):
        found = ", ".join(label[:20] for label in labels)
        raise ValueError(f'each option in "choices" needs a letter or number of its own, not {found}. {NOT_OPTIONS}')
    texts = [_text(value, number) for number, value in enumerate(values, 1)]
    for _ in range(2):  # Some data sets have lettered theirs twice.
        own, texts = _without_labels(texts)
        labels = labels or own
    return Options(texts, labels)


def listing(texts: Sequence[str]) -> str:
    return "\n".join(f"{letter}) {text}" for letter, text in zip(LETTERS, texts, strict=False))


def with_options(prompt: str, texts: Sequence[str]) -> str:
    """The prompt and then the options, unless it lists them already."""
    is_listed = all(text in prompt for text in texts) and all(
        re.search(rf"(?<!\w)(?i:{letter}) ?[)\].:]\s*{re.escape(text)}", prompt)
        for letter, text in zip(LETTERS, texts, strict=False)
    )
    return prompt if is_listed else f"{prompt.rstrip()}\n\n{listing(texts)}"


def _labelled(given: Any) -> tuple[list[str], list[Any]]:
    if isinstance(given, list | tuple):
        if not (given and all(isinstance(item, dict) and {"label", "text"} <= item.keys() for item in given)):
            return [], list(given)
        pairs = [(item["label"], item["text"]) for item in given]
    elif not isinstance(given, dict):
        raise ValueError(f'"choices" should be a list of options. {NOT_OPTIONS}')
    elif isinstance(given.get("label"), list) and isinstance(given.get("text"), list):
        if len(given["label"]) != len(given["text"]):
            raise ValueError(f'"choices" has {len(given["label"])} labels for {len(given["text"])} texts')
        pairs = list(zip(given["label"], given["text"], strict=True))
    else:
        # In Parquet every row has the keys of the longest, with no value.
        pairs = [(label, text) for label, text in given.items() if text is not None]
        pairs.sort(key=lambda pair: str(pair[0]).upper().zfill(2))
    return [str(label).strip().upper() for label, _ in pairs], [text for _, text in pairs]


def _text(value: Any, number: int) -> str:
    if not isinstance(value, str | int | float | None):
        raise ValueError(f'option {number} of "choices" should be text. In YAML, quote text that has a colon')
    if value is None or not str(value).strip():
        raise ValueError(f'option {number} of "choices" is empty. Remove it, or give it a text')
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def _without_labels(texts: list[str]) -> tuple[list[str], list[str]]:
    """Only if all carry one. With a full stop they must run from A, since "E. coli" and "S. aureus" are names."""
    found = [match for text in texts if (match := _LABEL.fullmatch(text))]
    if len(found) < len(texts):
        return [], texts
    labels, rest = [(match[1] or match[2] or match[3]).upper() for match in found], [match[4] for match in found]
    if labels == [str(number) for number in range(1, len(texts) + 1)]:
        return [], rest  # An index beside these may still count from 0.
    is_bracketed = all(match[1] for match in found) and labels == sorted(set(labels))
    return (labels, rest) if is_bracketed or labels == list(LETTERS[: len(texts)]) else ([], texts)


def _split(text: str) -> list[str] | dict[str, str]:
    """Options in one text: one a line, or lettered as in "A) 4 B) 5"."""
    first = _FIRST_LABEL.match(text)
    if not first:
        lines = [line for line in text.split("\n") if line.strip()]
        if len(lines) < 2 or text.startswith(("['", '["', "{'", '{"')):
            raise ValueError(
                f'can\'t tell the options apart in "{text[:60]}". Write a JSON list, one option per line, or "A) ...'
                f' B) ...". {NOT_OPTIONS}'
            )
        return lines
    letters = LETTERS if first[2] == "A" else LETTERS.lower()
    mark = rf"{re.escape(first[1])}([{letters}]){re.escape(first[3])}" + (r"(?=\s)" if first[3] in ".:" else "")
    on_lines = list(re.finditer(rf"^[ \t]*+{mark}", text, re.MULTILINE))
    is_inline = len(on_lines) < 2
    marks: list[re.Match[str]] = []
    for match in re.finditer(rf"(?<![^\s,;|]){mark}", text) if is_inline else on_lines:
        ahead = letters.index(match[1]) - len(marks)
        before = text[marks[-1].end() : match.start()] if marks and ahead == 0 and is_inline else ""
        if ahead == 0 and sum(map(before.count, "([")) <= sum(map(before.count, ")]")):
            marks.append(match)
        elif ahead <= 1:  # A letter further on, as in "(x + y)", is part of a text.
            raise ValueError(
                f'can\'t tell whether "{match[0].strip()}" starts an option in "{text[:60]}". Write a JSON list, or'
                " one option per line"
            )
    ends = [match.start() for match in marks[1:]] + [len(text)]
    return {
        match[1]: text[match.end() : end].rstrip().rstrip(",;|" if is_inline and end < len(text) else "")
        for match, end in zip(marks, ends, strict=True)
    }
