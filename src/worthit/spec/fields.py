"""The fields of an expected object: their names, and the settings that a `fields` check gives each."""

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from worthit.spec.checks import Check, FieldSetting
from worthit.spec.validation import as_text

MAX_FIELDS = 2000
WHOLE = "(the object)"
INVENTS = "The output has fields that are not expected"

Path = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

_PLAIN_KEY = re.compile(r'[^\s.\[\]"()]++(?: [^\s.\[\]"()]++)*+')
_GRADE_AS_ONE = ("exact", "json_schema", "python")
"""On an object or a list, these checks grade the whole. Any other applies to each field in it."""


@dataclass(frozen=True)
class Rule:
    """How a value is graded. What it holds inherits this."""

    check: Check | None = None
    tolerance: float = 0
    weight: float = 1
    has_own_tolerance: bool = False
    """Then text that is a number is compared as one. An inherited tolerance leaves a code such as "007" alone."""

    def changed_by(self, setting: FieldSetting | None) -> "Rule":
        given = {name: value for name, value in setting or () if value is not None}
        return replace(self, **given, has_own_tolerance="tolerance" in given)


@dataclass(frozen=True)
class Node:
    """An expected value. One without parts is a field."""

    path: Path
    value: Any
    rule: Rule
    parts: tuple["Node", ...]

    @functools.cached_property
    def fields(self) -> list["Node"]:
        return [field for part in self.parts for field in part.fields] if self.parts else [self]

    @property
    def text(self) -> str:
        check, margin = self.rule.check, f", within {self.rule.tolerance:g}" if self.rule.tolerance else ""
        name = name_of(self.path)
        return f"Field {name}: {check.text}{margin}" if check else f"The field {name} is right{margin}"


def name_of(path: Path, *, positions: bool = True) -> str:
    """Such as `items[0].price`, or without positions `items[].price`. An odd key is quoted: `["a.b"]`."""
    name = ""
    for step in path:
        if isinstance(step, int):
            name += f"[{step}]" if positions else "[]"
        elif _PLAIN_KEY.fullmatch(step):
            name += f".{step}" if name else step
        else:
            name += f"[{json.dumps(step, ensure_ascii=False)}]"
    return name or WHOLE


def spellings(path: Path) -> list[str]:
    """The names by which a setting may mean this path. Lists are in any order, so none has a position."""
    name = name_of(path, positions=False)
    return [name, name.replace("[]", "[*]"), ".".join(step for step in path if isinstance(step, str))]


def rule_at(path: Path, inherited: Rule, check: Check) -> Rule:
    if not (check.fields and path):
        return inherited
    return inherited.changed_by(next((check.fields[name] for name in spellings(path) if name in check.fields), None))


def tree_of(expected: Any, check: Check) -> Node:
    def node(path: Path, value: Any, inherited: Rule) -> Node:
        rule = rule_at(path, inherited, check)
        is_one = rule.check and rule.check.kind in _GRADE_AS_ONE
        parts = () if is_one else tuple(node((*path, step), part, rule) for step, part in parts_of(value))
        return Node(path, value, rule, parts)

    return node((), expected, Rule(tolerance=check.tolerance))


def parts_of(value: Any) -> list[tuple[str | int, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def paths_in(value: Any, path: Path = ()) -> Iterator[Path]:
    """Of everything in it, objects and lists included."""
    for step, part in parts_of(value):
        yield (*path, step)
        yield from paths_in(part, (*path, step))


def require_gradable_fields(expected: Any, check: Check) -> None:
    if not isinstance(expected, dict):
        raise ValueError(
            'the check "fields" needs an object as "expected", such as {"total": 12.5}. In a cell of a table, write it'
            " as JSON. Put a list under a key"
        )
    fields = tree_of(expected, check).fields
    if len(fields) > MAX_FIELDS:
        raise ValueError(f'"expected" has {len(fields):,} fields, and the limit is {MAX_FIELDS:,}. Split the task')
    for field in fields:
        if field.rule.check and field.value not in (None, "", [], {}):
            try:
                field.rule.check.require_comparable([as_text(field.value)])
            except ValueError as error:
                raise ValueError(f"the field {name_of(field.path)}: {error}") from None
