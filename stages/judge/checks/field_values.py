"""Compares one field with its expected value: text as `exact` does, and numbers as `number` does."""

import functools
import re
from decimal import Decimal
from typing import Any

from worthit.answers import Number, final_numbers, is_one_number
from worthit.spec.fields import Node, Rule, as_text
from worthit.stages.judge.checks.exact import is_same_json, is_same_text

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d*+)(?:\.\d++)?")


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
    if _is_number(wanted) or (isinstance(wanted, str) and _stands_for_a_number(wanted, node.rule, given)):
        found = _numbers(given)
        return bool(found) and all(number.is_near(_numbers(wanted)[0], node.rule.tolerance) for number in found)
    return is_same_text(as_text(given), as_text(wanted))


def _stands_for_a_number(wanted: str, rule: Rule, given: Any) -> bool:
    """An export may have quoted 12.50, which the output's JSON can only give as 12.5. But "007" is not 7."""
    if rule.check:
        return rule.check.kind == "number" and is_one_number(wanted)
    if rule.has_own_tolerance:
        return is_one_number(wanted)
    return _is_number(given) and bool(_PLAIN_NUMBER.fullmatch(wanted))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@functools.lru_cache(maxsize=4096, typed=True)
def _numbers(value: str | float) -> list[Number]:
    if isinstance(value, str):
        return final_numbers(value)
    return [Number(repr(value), Decimal(repr(value)), 0)] if _is_number(value) else []
