"""Lets a table become a list of labelled figures where it has no room. The saved report has no script to do that."""

import math
import re
from dataclasses import dataclass

from markupsafe import Markup

# This is the markup of our own templates, in which whatever came from a user is escaped.
_ROW = re.compile(r"<tr\b.*?</tr>", re.DOTALL)
_CELL = re.compile(r"<(?P<tag>t[hd])(?P<attributes>[^>]*)>(?P<content>.*?)</t[hd]>", re.DOTALL)
_UNSEEN = re.compile(r'<span class="unseen">.*?</span>', re.DOTALL)
_UNBROKEN = re.compile(r'\b(figure|whole|verdict|status|heat\d+)[ "]')

_LETTER_PX, _PADDING_PX = 7.5, 20
_NAME_LETTERS, _WORD_LETTERS = 22, 12
_STEP_PX, _MOST_STEPS = 100, 13


@dataclass(frozen=True)
class Stackable:
    rows: Markup
    """Each cell has the heading of its column as `data-label`, and `data-long` if a word may have to break."""
    steps: int
    """About how wide the table has to be, in the steps for which base.css has classes."""


def stackable(rows: Markup) -> Stackable:
    cells = [list(_CELL.finditer(row)) for row in _ROW.findall(rows)]
    if not cells:
        return Stackable(rows, 0)
    headings = [_words(cell["content"]) for cell in cells[0]]
    letters = [min(max(map(len, heading.split()), default=0), _WORD_LETTERS) for heading in headings]
    for row in cells[1:]:
        for column, cell in enumerate(row[: len(letters)]):
            letters[column] = max(letters[column], _letters(cell))
    width = sum(_LETTER_PX * count + _PADDING_PX for count in letters) - _PADDING_PX

    def labelled(row: re.Match[str]) -> str:
        labels = iter(headings)

        def with_label(cell: re.Match[str]) -> str:
            label, words = next(labels, ""), _words(cell["content"]).split()
            marks = Markup(' data-label="{}"').format(label) if cell["tag"] == "td" else Markup()
            if max(map(len, words), default=0) > _WORD_LETTERS:
                marks += Markup(" data-long")
            return f"<{cell['tag']}{cell['attributes']}{marks}>{cell['content']}</{cell['tag']}>"

        return _CELL.sub(with_label, row[0])

    return Stackable(Markup(_ROW.sub(labelled, rows)), min(math.ceil(width / _STEP_PX), _MOST_STEPS))


def _letters(cell: re.Match[str]) -> int:
    longest = max(len(_words(line)) for line in cell["content"].split("<br>"))
    return longest if _UNBROKEN.search(cell[0]) and cell["tag"] == "td" else min(longest, _NAME_LETTERS)


def _words(content: str) -> str:
    return Markup(_UNSEEN.sub("", content).replace("<br>", " ")).striptags()
