"""Compares one field with its expected value: text as `exact` does, and numbers as `number` does."""

import functools
import re
from dataclasses import replace
from decimal import Decimal
from typing import Any

from worthit.answers import Number, final_numbers, is_one_number
from worthit.spec.fields import Node, Rule
from worthit.spec.validation import as_text
from worthit.stages.judge.checks.exact import is_same_json, is_same_text

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d*+)(?:\.\d++)?")
# A number with a currency or a unit. In a date, a range or an id, the last number is not the value.
_AMOUNT = re.compile(r"(?!\D*\w-)\D*?[\d.,'\s]++(?:[eE][-+]?\d++|/\d++)?(?![kK]\b)\D*+")
_CREDIT = re.compile(r"\((.+)\)|(.+)-")
_LONGEST_AMOUNT = 200


def is_right(node: Node, given: Any) -> bool | None:
    """None if the field's own check has to say."""
    wanted, check = node.value, node.rule.check
    if check and (check.python or (check.json_schema is not None and given is not wanted)):
        return None
    if wanted is None or given is None:
        return wanted is given
    if check and not check.uses_expected:
        return None
    kind = check and check.kind
    if isinstance(wanted, dict | list) or (kind == "exact" and not isinstance(wanted, str)):
        return not isinstance(given, str) and is_same_json(as_text(given), as_text(wanted))
    if kind not in (None, "exact", "number") and wanted != "":
        return None
    if isinstance(given, dict | list):
        return False
    if _is_number(wanted) or (isinstance(wanted, str) and _stands_for_a_number(wanted, node.rule, given)):
        found, right = _numbers(given), _numbers(wanted)
        if right:
            return bool(found) and all(number.is_near(right[0], node.rule.tolerance) for number in found)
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
        return _in_text(value.strip())
    return [Number(repr(value), Decimal(repr(value)), 0)] if _is_number(value) else []


def _in_text(text: str) -> list[Number]:
    """Accounts write a negative amount as (12.50) or 12.50-. A word such as "million" is part of the value."""
    credit = _CREDIT.fullmatch(text)
    amount = (credit[1] or credit[2]) if credit else text
    found = final_numbers(amount) if len(amount) <= _LONGEST_AMOUNT and _AMOUNT.fullmatch(amount) else []
    found = [replace(it, value=it.value.scaleb(it.scale), scale=0) if it.scale > 0 else it for it in found]
    return [replace(number, value=-abs(number.value)) for number in found] if credit else found
