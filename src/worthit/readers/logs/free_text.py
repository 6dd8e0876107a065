"""Finds the fields of logged JSON that no two runs would fill alike, such as a reason or a confidence."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from worthit.spec.checks import Check
from worthit.spec.fields import Node, name_of, tree_of

FEWEST_WORDS = 5
_SELF_ASSESSMENT = re.compile(r"confidence|probability|certainty", re.IGNORECASE)
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{1,2}|\w+")


def field_names(record: dict[str, Any]) -> list[str]:
    return [name_of(field.path, positions=False) for field in _fields(record)]


def free_fields(answers: Iterable[tuple[dict[str, Any], str]]) -> list[str]:
    """Takes each answer with all that its call was told. What is copied from that, as an address is, is not free."""
    values, free = defaultdict(list), defaultdict(set)
    for record, given in answers:
        words = " ".join(_WORD.findall(given.casefold()))
        for field in _fields(record):
            name = name_of(field.path, positions=False)
            if field.value not in (None, ""):
                values[name].append(field.value)
                if _is_own_wording(field.value, words):
                    free[name].add(field.value)
    return [
        name
        for name, found in values.items()
        if 2 * len(free[name]) > len(found) or (_SELF_ASSESSMENT.search(name) and float in map(type, found))
    ]


def _fields(record: dict[str, Any]) -> list[Node]:
    return tree_of(record, Check(kind="fields")).fields


def _is_own_wording(value: Any, given: str) -> bool:
    words = _WORD.findall(value.casefold()) if isinstance(value, str) else []
    return len(words) >= FEWEST_WORDS and not all(map(str.isdigit, words)) and " ".join(words) not in given
