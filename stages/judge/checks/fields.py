"""Grades each field of the output's JSON against the expected object."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from worthit.spec.checks import Check
from worthit.spec.fields import Node, Path, Rule, name_of, parts_of, rule_at, tree_of
from worthit.spec.json_in_text import json_in
from worthit.spec.listing import first_few
from worthit.spec.task import Task
from worthit.spec.validation import as_text
from worthit.stages.judge.checks.field_values import is_right
from worthit.stages.judge.checks.list_items import best_pairs, likeliest_pairs
from worthit.stages.judge.checks.text import QUOTED_CHARACTERS, Decision

MOST_COMPARISONS = 250_000
"""Two lists that would need more are paired by the values that their items share."""

# Between pairings that earn the same: the one with more right fields, and then the one that invents fewer.
_PER_RIGHT_FIELD, _PER_INVENTED_FIELD = 1e-5, 1e-9

Decide = Callable[[Check, Task, str], Decision]


@dataclass
class _Match:
    found: dict[Path, tuple[float, Any]] = field(default_factory=dict)
    """For each expected field that the output has: how right it is, and its value there."""
    invented: list[tuple[Path, float]] = field(default_factory=list)
    """Each with its weight."""

    def add(self, other: "_Match") -> None:
        self.found |= other.found
        self.invented += other.invented

    def earned(self, node: Node, extra_weight: float = 0) -> float:
        found = [it for it in node.fields if it.path in self.found]
        return sum((it.rule.weight + extra_weight) * self.found[it.path][0] for it in found)


def right_fields(check: Check, task: Task, output: str, decide: Decide) -> list[Decision]:
    """One for each expected field, and a last one for those that are invented. `decide` runs a field's own check."""
    tree = tree_of(task.expected, check)
    try:
        given = json_in(output, prefers_object=True)
    except (ValueError, RecursionError) as error:
        return _unreadable(tree, f"The output has no valid JSON: {error}.")
    if not isinstance(given, dict):
        return _unreadable(tree, "The output's JSON is not an object.")
    try:
        match = _Matcher(check, task, decide).match(tree, given, ())
        return [*(_of_field(node, match) for node in tree.fields), _of_invented(tree, match)]
    except RecursionError:
        return _unreadable(tree, "The output's JSON is nested too deeply.")


def _unreadable(tree: Node, reason: str) -> list[Decision]:
    return [Decision(None, reason)] * (len(tree.fields) + 1)


def _of_field(node: Node, match: _Match) -> Decision:
    if node.path not in match.found:
        return Decision(False, f"It is missing, and should be {_shown(node.value)}.")
    value, given = match.found[node.path]
    miss = "" if value == 1 else f", not {_shown(node.value)}"
    if miss and node.rule.check and not node.rule.check.uses_expected:
        miss = ", which fails its check" if not value else f", which its check gives {value:.2f}"
    return Decision(value, f"It is {_shown(given)}{miss}.", json.dumps(given, ensure_ascii=False))


def _of_invented(tree: Node, match: _Match) -> Decision:
    """Its value is what they take off the share of right fields, by counting as that many more wrong ones."""
    names = [name_of(path)[:QUOTED_CHARACTERS] for path, weight in match.invented if weight]
    if not names:
        return Decision(False, "It has none.")
    total, earned = sum(node.rule.weight for node in tree.fields), match.earned(tree)
    lost = earned / total - earned / (total + sum(weight for _, weight in match.invented)) if total else 0
    return Decision(lost, f"It has {first_few(names)}.", json.dumps(names, ensure_ascii=False), is_met=True)


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= QUOTED_CHARACTERS else f"{text[:QUOTED_CHARACTERS]}…"


class _Matcher:
    def __init__(self, check: Check, task: Task, decide: Decide) -> None:
        self._check, self._task, self._decide = check, task, decide
        self._decided: dict[tuple[int, str, str], float] = {}

    def match(self, node: Node, given: Any, at: Path) -> _Match:
        """`at` is where `given` is in the output, whose lists may be in another order."""
        if not node.parts:
            is_filled_in = node.value in ({}, []) and type(given) is type(node.value) and not node.rule.check
            invented = self._invented(parts_of(given), at, node.rule) if is_filled_in else []
            return _Match({node.path: (self._value(node, given), given)}, invented)
        if isinstance(node.value, list):
            # One item where several are expected, as with calls of a tool, is a part of the answer.
            items = given if isinstance(given, list) else [given] if isinstance(given, dict) else []
            return self._items(node.parts, items, at, node.rule)
        if isinstance(given, list) and given:
            return self._items((node,), given, at, node.rule)
        match = _Match()
        if isinstance(given, dict):
            for part in node.parts:
                if (key := part.path[-1]) in given:
                    match.add(self.match(part, given[key], (*at, key)))
            match.invented += self._invented([it for it in given.items() if it[0] not in node.value], at, node.rule)
        return match

    def _items(self, nodes: tuple[Node, ...], items: list[Any], at: Path, rule: Rule) -> _Match:
        sizes = [sum(1 for _ in self._leaves(item, (), rule)) for item in items]
        matches: dict[tuple[int, int], _Match] = {}

        def paired(row: int, column: int) -> _Match:
            if (row, column) not in matches:
                matches[row, column] = self.match(nodes[row], items[column], (*at, column))
            return matches[row, column]

        def gain(row: int, column: int) -> float:
            match = paired(row, column)
            spared = sizes[column] - len(match.invented)
            return match.earned(nodes[row], _PER_RIGHT_FIELD) + _PER_INVENTED_FIELD * spared

        if sum(len(node.fields) for node in nodes) * sum(sizes) <= MOST_COMPARISONS:
            pairs = best_pairs([[gain(row, column) for column in range(len(items))] for row in range(len(nodes))])
        else:
            pairs = likeliest_pairs([node.value for node in nodes], items)
        match, taken = _Match(), {column for _, column in pairs}
        for pair in pairs:
            match.add(paired(*pair))
        match.invented += self._invented([it for it in enumerate(items) if it[0] not in taken], at, rule)
        return match

    def _invented(self, parts: list[tuple[Any, Any]], at: Path, rule: Rule) -> list[tuple[Path, float]]:
        return [leaf for step, part in parts for leaf in self._leaves(part, (*at, step), rule)]

    def _leaves(self, value: Any, at: Path, inherited: Rule) -> Iterator[tuple[Path, float]]:
        rule = rule_at(at, inherited, self._check)
        if not (parts := parts_of(value)):
            yield at, rule.weight
        for step, part in parts:
            yield from self._leaves(part, (*at, step), rule)

    def _value(self, node: Node, given: Any) -> float:
        check = node.rule.check
        if (met := is_right(node, given)) is not None:
            return float(met)
        assert check
        texts = as_text(node.value), json.dumps(given) if check.json_schema is not None else as_text(given)
        if (key := (id(check), *texts)) not in self._decided:
            own = check.model_copy(update={"tolerance": node.rule.tolerance})
            task = self._task.model_copy(update={"expected": texts[0], "checks": [own]})
            self._decided[key] = float(self._decide(own, task, texts[1]).value or 0)
        return self._decided[key]
