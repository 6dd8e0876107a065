"""What several checks do with text."""

import unicodedata
from typing import NamedTuple

from worthit.answers import reference_answer
from worthit.spec.checks import Check
from worthit.spec.task import Task

QUOTED_CHARACTERS = 80

_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


class Decision(NamedTuple):
    value: float | None
    """From 0 to 1, or whether it is met. None says that no answer could be read, which meets no check."""
    reason: str
    answer: str | None = None
    """What the check read in the output."""
    is_met: bool | None = None
    """Given where a value below 1 still counts as met."""


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES).casefold().split())


def quoted(texts: list[str]) -> str:
    texts = [" ".join(text.split()) for text in texts]
    return " or ".join(f'"{text[:QUOTED_CHARACTERS]}{"…" * (len(text) > QUOTED_CHARACTERS)}"' for text in texts)


def references(check: Check, task: Task) -> list[str]:
    """The answers that the check accepts."""
    given = task.alternatives if check.uses_expected else [getattr(check, check.kind)]
    return [reference_answer(reference) for reference in given]
