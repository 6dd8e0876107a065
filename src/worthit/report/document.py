"""A result as neutral blocks of plain text, which the terminal, markdown and HTML each lay out in their own way."""

import re
from dataclasses import dataclass

from worthit.spec.image import Image
from worthit.stats.levels import Status

STATUS_LABELS: dict[Status, str] = {"pass": "✓ Pass", "warn": "! Warning", "fail": "✗ Fail"}

_TERMINAL_STYLE = re.compile(r"\x1b\[[\d;:]{0,60}[mK]|\x1b\[\?25[hl]|\x1b\(B")
_RETURNS = re.compile(r"\r+\n?|\n\r+(?![\r\n])")
# Control codes, and the marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    is_key: bool = False


@dataclass(frozen=True)
class Verbatim:
    """A prompt, an output, a log or a command."""

    text: str
    label: str


@dataclass(frozen=True)
class Beside:
    """Two texts to be compared. Where there is no room, one follows the other."""

    left: Verbatim
    right: Verbatim


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Table:
    """The first column names the row. The others are figures, but for those in `prose`, which may wrap."""

    columns: list[str]
    rows: list[list[str]]
    prose: tuple[str, ...] = ()


@dataclass(frozen=True)
class Picture:
    image: Image


Block = Heading | Paragraph | Verbatim | Beside | Bullets | Table | Picture


def printable(text: str) -> str:
    """Without colour codes, and with other control codes spelled out, so that it can't steer a terminal.

    What a progress display wrote over with a carriage return keeps a line of its own, so no text is hidden.
    """
    text = _TERMINAL_STYLE.sub("", text) if "\x1b" in text else text
    text = _RETURNS.sub("\n", text) if "\r" in text else text
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
