"""What each level of a grid's factors is worth, against the factor's first level."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from worthit.stages.rank.comparison import Pair, compare, with_tasks
from worthit.stages.rank.table import ScoreTable
from worthit.stats.fixed import fixed_test
from worthit.stats.sample import Sample, Side
from worthit.warehouse.facts import Facts

Grid = Mapping[str, dict[str, str]]
"""Each subject's level of each factor."""


class _Change(NamedTuple):
    factor: str
    level: str
    reference: str


def factor_effects(facts: Facts, table: ScoreTable) -> list[dict[str, Any]]:
    """One row for each level but the first of its factor. Empty without a grid, and without a fixed size."""
    factors: dict[str, list[str]] = facts.settings.get("factors") or {}
    if not factors or facts.trials.is_empty() or facts.monitor:
        return []
    definitions = facts.subjects.select("subject", "definition").iter_rows()
    grid = {name: levels for name, text in definitions if (levels := json.loads(text or "{}").get("levels"))}
    used = {
        factor: [label for label in labels if any(levels[factor] == label for levels in grid.values())]
        for factor, labels in factors.items()
    }
    changes = [_Change(factor, level, labels[0]) for factor, labels in used.items() for level in labels[1:]]
    matches = {change: _matches(grid, change) for change in changes}
    pairs = [_pooled(table, change, found) for change, found in matches.items() if found]
    tests = {
        (row.bucket, row.subject): row.row() for row in compare(with_tasks(pairs), fixed_test, facts.run["margin"])
    }
    reversals = _reversals(table, grid, matches, facts.run["margin"])
    return [
        tests.get(change[:2], {"tasks": 0, "method": "fixed"})
        | change._asdict()
        | {"combinations": len(matches[change]), "reversals": reversals[change]}
        for change in changes
    ]


def _matches(grid: Grid, change: _Change) -> list[tuple[str, str]]:
    """Only subjects that differ in nothing else are compared, so an excluded combination can't confound an effect."""
    return [
        (subject, reference)
        for subject, levels in grid.items()
        for reference, theirs in grid.items()
        if levels[change.factor] == change.level and theirs == levels | {change.factor: change.reference}
    ]


def _pooled(table: ScoreTable, change: _Change, matches: list[tuple[str, str]]) -> Pair:
    """The factor is the bucket."""
    mine, theirs = (Side.pooled([table.sides[name] for name in names]) for names in zip(*matches, strict=True))
    return Pair("effect", *change, Sample(mine, theirs, table.groups))


def _reversals(
    table: ScoreTable, grid: Grid, matches: Mapping[_Change, list[tuple[str, str]]], margin: float
) -> dict[_Change, list[dict[str, Any]]]:
    """Effects that are a gain with one level of another factor, and a loss with another. All are one Holm family."""
    parts = defaultdict(list)
    for change, found in matches.items():
        for subject, reference in found:
            for factor, level in grid[subject].items():
                if factor != change.factor:
                    parts[change, factor, level].append((subject, reference))
    pairs = {key: _pooled(table, key[0], found) for key, found in parts.items()}
    pairs = {key: pair for key, pair in pairs.items() if pair.sample.counted.any()}
    levels: dict[tuple[_Change, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (change, factor, level), row in zip(pairs, compare(list(pairs.values()), fixed_test, margin), strict=True):
        levels[change, factor][row.verdict].append(level)
    reversals = defaultdict(list)
    for (change, factor), shown in levels.items():
        if shown["better"] and shown["worse"]:
            reversals[change].append({"factor": factor, "better_with": shown["better"], "worse_with": shown["worse"]})
    return reversals
