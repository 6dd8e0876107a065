"""Fills a row's columns into the `code` checks that a file's tasks share, so that each task holds its own tests."""

import functools
from typing import Any

from worthit.readers.picks import find_picks, list_or_text, part_of
from worthit.readers.tables import NoHeader, Row
from worthit.spec.checks import Check
from worthit.spec.errors import InputError
from worthit.spec.template import filled
from worthit.spec.validation import validate


def with_own_tests(defaults: dict[str, Any], row: Row) -> dict[str, Any]:
    if not any(check.code for check in defaults.get("checks", ())):
        return defaults
    return defaults | {"checks": [_with_columns(check, row) for check in defaults["checks"]]}


def _with_columns(check: Check, row: Row) -> Check:
    if not check.code:
        return check
    text_of = functools.partial(_source_in, row)
    own = {"code": filled(check.code, text_of), "starter": check.starter and filled(check.starter, text_of)}
    return validate(Check, dict(check) | own, row.place)


def _source_in(row: Row, name: str) -> str:
    picks = find_picks(name, list(row.cells))
    value = part_of(row.cells[picks[0][0]], picks[0][1]) if picks else None
    if len(picks) != 1 or (value is None and picks[0][1]):
        raise InputError(
            f'{row.place}: the "code" check names "{name[:60]}", which is not one of the columns. Columns found:'
            f" {NoHeader(row.place, row.cells).found}. For a literal brace in the Python code, write {{{{ or }}}}."
        )
    lines = list_or_text(value) if isinstance(value, str) else value  # A table holds a list as text.
    if isinstance(lines, list) and all(isinstance(line, str) for line in lines):
        return "\n".join(lines)
    return "" if value is None else str(value)
