"""Finds a column, or a part of one, by a name such as `turns[0]`."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from warnings import catch_warnings

from worthit.readers.document import parse_json
from worthit.spec.column_names import find_columns
from worthit.spec.errors import InputError

_STEP = re.compile(r"[^.\[\]]+")
_QUOTED = re.compile(r"'(?:[^'\\]|\\.)*+'" r'|"(?:[^"\\]|\\.)*+"')
_NO_COMMA = re.compile(r'"\s*+"')
_MAX_LITERAL_CHARACTERS = 100_000

Pick = tuple[str, list[str]]
"""A column, and the steps to a part of it: `turns[0]` is ("turns", ["0"])."""


def find_picks(wanted: str, names: Sequence[str]) -> list[Pick]:
    if whole := [wanted] if wanted in names else find_columns(names, wanted):
        return [(column, []) for column in whole]
    first, *steps = _STEP.findall(wanted) or [wanted]
    return [(column, steps) for column in find_columns(names, first)]


def part_of(value: Any, steps: list[str]) -> Any:
    for step in steps:
        value = list_or_text(value) if isinstance(value, str) else value
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def json_or_text(text: str) -> Any:
    if text.lstrip().startswith(("[", "{")):
        with suppress(InputError):
            return parse_json(text, "")
    return text


def list_or_text(text: str) -> Any:
    """JSON, or a list or mapping as pandas writes it into a cell."""
    value = json_or_text(text)
    if value is text and text.lstrip().startswith(("[", "{")) and len(text) <= _MAX_LITERAL_CHARACTERS:
        # NumPy writes ['a' 'b'], which Python would read as one text.
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError), catch_warnings(action="error"):
            if not _NO_COMMA.search(_QUOTED.sub('"', text)):
                return ast.literal_eval(text.strip())
    return value
