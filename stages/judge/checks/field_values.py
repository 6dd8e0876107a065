"""Compares one field with its expected value: text as `exact` does, and numbers as `number` does."""

import functools
from decimal import Decimal
from typing import Any

from worthit.answers import Number, final_numbers, is_one_number
from worthit.spec.fields import Node, as_text
from worthit.stages.judge.checks.exact import is_same_json, is_same_text


def is_right(node: Node, given: Any) -> bool | None:
    """None if the field's own check has to say."""
    wanted, check = node.value, node.rule.check
    if check and (check.python or not check.uses_expected):
        return True if wanted is None and given is None and not check.python else None
    if wanted is None or given is None:
        return wanted is given
    kind = check and check.kind
    if isinstance(wanted, dict | list) or (kind == "exact" and not isinstance(wanted, str)):
        return not isinstance(given, str) and is_same_json(as_text(given), as_text(wanted))
    if kind not in (None, "exact", "number") and wanted != "":
        return None
    if isinstance(given, dict | list):
        return False
    is_numeric_text = isinstance(wanted, str) and (kind == "number" or (node.rule.has_own_tolerance and not kind))
    if _is_number(wanted) or (is_numeric_text and is_one_number(wanted)):
        found = _numbers(given)
        return bool(found) and all(number.is_near(_numbers(wanted)[0], node.rule.tolerance) for number in found)
    return is_same_text(as_text(given), as_text(wanted))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@functools.lru_cache(maxsize=4096, typed=True)
def _numbers(value: str | float) -> list[Number]:
    if isinstance(value, str):
        return final_numbers(value)
    return [Number(repr(value), Decimal(repr(value)), 0)] if _is_number(value) else []
