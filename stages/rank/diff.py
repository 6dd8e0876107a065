"""Compares each subject of one run with itself in an earlier run, on the tasks that both have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Comparison, Pair, compare, with_tasks
from worthit.stages.rank.costs import costs_of
from worthit.stages.rank.families import monitored
from worthit.stages.rank.table import ScoreTable, group_numbers, score_table
from worthit.stats.fixed import fixed_test
from worthit.stats.monitor import Monitor
from worthit.stats.sample import Sample
from worthit.warehouse.facts import Facts


@dataclass(frozen=True)
class Change:
    comparison: Comparison
    """Of B, the later run, against A."""
    task_ids: list[str]
    """One for each row of its sample."""
    tasks_needed: int | None
    """If it has no verdict, how many tasks would give one."""


def changes(a: Facts, b: Facts, shared: Sequence[str]) -> list[Change]:
    """One for each subject that has a score on the same task in both."""
    costs, margin = costs_of(b), b.run["margin"]
    table = score_table(b, costs, shared)
    if a.monitor or b.monitor:
        return _sequential_changes(a, b, table)
    before = score_table(a, costs_of(a, costs.unit), shared)
    pairs = [
        Pair("diff", OVERALL, in_b, in_a, Sample(table.sides[in_b], before.sides[in_a], table.groups))
        for in_a, in_b in _names(a, b)
    ]
    return [
        Change(row, table.task_ids, row.tasks_for_a_verdict() if row.verdict == "inconclusive" else None)
        for row in compare(with_tasks(pairs), fixed_test, margin, exact=True)
        if row.tasks
    ]


def _names(a: Facts, b: Facts) -> list[tuple[str, str]]:
    """Each subject's name in A and in B."""
    if a.run["kind"] == b.run["kind"] == "bench":  # Its one subject is named after the configuration.
        return list(zip(a.kinds, b.kinds, strict=True))
    return [(name, name) for name in b.kinds if name in a.kinds]


def _sequential_changes(a: Facts, b: Facts, table: ScoreTable) -> list[Change]:
    """By the test that `run --against` makes. The fixed one does not hold for a run that stopped early."""
    earlier = {in_b: a.task_means(in_a, table.task_ids) for in_a, in_b in _names(a, b)}
    if b.monitor:
        monitor = b.monitor.without_contests()
    else:
        monitor = Monitor({task_id: b.groups[task_id] for task_id in table.task_ids}, 1, b.run["margin"])
        later = {name: b.task_means(name, means) for name, means in earlier.items()}
        earlier = {name: {task: earlier[name][task] for task in means} for name, means in later.items()}
        monitor.record((name, task, 1, mean) for name, means in later.items() for task, mean in means.items())
        sides = {name: table.side_of(means) for name, means in later.items()}
        table = replace(table, groups=group_numbers(table.task_ids, b.groups, monitor), sides=sides)
    monitor.compare_with_earlier(a.run["run_id"], {name: means for name, means in earlier.items() if means})
    monitor.record([])
    return [
        Change(row, table.task_ids, (more := contest.more_tasks()) and row.tasks + more)
        for row, contest in zip(monitored(monitor, table, b.run["margin"]), monitor.contests, strict=True)
        if row.tasks
    ]
