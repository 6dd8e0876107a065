"""How one text differs from another, in few enough words to read."""

import difflib
import itertools
import re
import textwrap

from worthit.spec.figures import counted

MOST_LINES = 40
_LINE_WIDTH = 100
_CHARACTERS_SHOWN = 60
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=。)")


def in_one_line(before: str, after: str) -> str:
    """Of long texts, the part around their first difference."""
    texts = [text.replace("\n", "↵") for text in (before, after)]
    if max(map(len, texts)) > 2 * _CHARACTERS_SHOWN:
        alike = len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], zip(*texts, strict=False))))
        start = max(0, alike - _CHARACTERS_SHOWN // 3)
        end = start + _CHARACTERS_SHOWN
        texts = ["…" * bool(start) + text[start:end] + "…" * (len(text) > end) for text in texts]
    return " → ".join(texts)


def line_diff(before: str, after: str) -> list[str]:
    """Each line starts with -, + or a space, and … stands for what is left out. Empty if one line shows it all."""
    if all("\n" not in text and len(text) <= 2 * _CHARACTERS_SHOWN for text in (before, after)):
        return []
    # The first three lines name the files and the first hunk.
    unified = itertools.islice(difflib.unified_diff(_lines(before), _lines(after), n=1), 3, None)
    lines = ["…" if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in unified]
    if len(lines) <= MOST_LINES:
        return lines
    # A rewritten prompt has all its old lines first, so the start alone would show none of the new.
    half = MOST_LINES // 2
    return [*lines[:half], f"… {counted(len(lines) - MOST_LINES, 'more line')}", *lines[-half:]]


def _lines(text: str) -> list[str]:
    """A long line is broken after each sentence, so that an edit doesn't move the breaks of all that follows."""
    lines = []
    for line in text.split("\n") if text else ():
        if len(line) <= _LINE_WIDTH:
            lines.append(line)
            continue
        for sentence in _SENTENCE_END.split(line):
            lines += textwrap.wrap(sentence, _LINE_WIDTH, expand_tabs=False, drop_whitespace=False)
    return lines
