"""Holds each subject against its earlier self, or each configuration of a study against the first."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from worthit.spec import figures
from worthit.spec.gate import GateSettings
from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Comparison, Pair, compare, with_tasks
from worthit.stages.rank.costs import Costs, Unit, costs_of
from worthit.stages.rank.families import Design, monitored
from worthit.stages.rank.gate import GateTest, Held, gate_tests
from worthit.stages.rank.reference import Reference
from worthit.stages.rank.slices import Slice, all_slices
from worthit.stages.rank.table import ScoreTable, group_numbers, score_table
from worthit.stats.fixed import fixed_test
from worthit.stats.monitor import Monitor
from worthit.stats.probes import by_position, goes_by_position
from worthit.stats.sample import Sample
from worthit.warehouse.facts import Facts

_ERROR_CHARACTERS = 160
_FEWEST_LOST = 3
"""A smaller slice can lose all its scores by chance."""


@dataclass(frozen=True)
class Change:
    comparison: Comparison
    """Of the subject against its reference."""
    tasks_needed: int | None = None
    """If it has no verdict, how many tasks would give one."""


@dataclass(frozen=True)
class Gated:
    facts: Facts
    reference: Reference | None
    """None in a study."""
    limits: GateSettings
    cost_unit: Unit
    samples: dict[str, Sample]
    """By subject, with a row for each of the run's tasks."""
    changes: list[Change]
    tests: list[GateTest]
    obstacle: str | None
    """Why the gate can't pass, even if no test fails."""

    @property
    def is_in_pairs(self) -> bool:
        """Whether each score is a win rate against the reference's outputs."""
        return bool(self.reference and self.reference.is_all_in_pairs)


def limits_of(facts: Facts) -> GateSettings:
    return GateSettings(**facts.settings.get("gate", {}))


def against_reference(facts: Facts, reference: Reference, limits: GateSettings) -> Gated:
    costs = costs_of(facts, _cost_unit(facts, reference))
    scored = _with_reference_scores(facts, reference.paired_tasks)
    table = score_table(scored, costs)
    is_paired = table.rows_of(reference.paired_tasks)
    samples = {
        name: Sample(
            table.sides[name].even_in(None), trials.side(table.task_ids, costs.unit).even_in(is_paired), table.groups
        )
        for name, trials in reference.trials.items()
    }
    if facts.monitor or reference.is_sequential:
        changes = _sequential_changes(scored, reference, table)
    else:
        changes = _fixed_changes(samples, reference, facts.run["margin"])
    # A run of version 0.2.0 kept only its reference's means, so it has only the sequential test.
    unread = {row.subject: row.sample for change in changes if (row := change.comparison).verdict == "worse"}
    gated = Gated(facts, reference, limits, costs.unit, samples, changes, [], reference.obstacle_for(facts))
    if not reference.fits(facts):
        return gated
    slices = all_slices(facts.tasks, facts.settings.get("slices", []))
    tests = gate_tests(_held(unread | samples, changes), slices, limits, is_pooled=bool(reference.pooled_run_ids))
    return replace(
        gated,
        tests=tests,
        obstacle=gated.obstacle or _gap(facts, list(reference.scores), changes) or _lost_slice(facts, samples, slices),
    )


def against_baseline(facts: Facts, costs: Costs, design: Design, overall: Sequence[Comparison]) -> Gated:
    baseline, limits = str(design.baseline), limits_of(facts)
    samples = {name: design.table.sample(name, baseline) for name in facts.kinds if name != baseline}
    changes = [Change(row) for row in overall if row.tasks]
    tests = gate_tests(_held(samples, changes), design.parts, limits)
    obstacle = _gap(facts, list(samples), changes) or _lost_slice(facts, samples, design.parts)
    if not obstacle and not facts.trials["score"].sum():
        obstacle = "the verify command did not pass in any trial, so a regression could not be detected"
    return Gated(facts, None, limits, costs.unit, samples, changes, tests, obstacle)


def between_runs(a: Facts, b: Facts, task_ids: Sequence[str]) -> Comparison | None:
    """For two runs of one configuration each."""
    costs, [earlier], [later] = costs_of(b), a.kinds, b.kinds
    table, before = score_table(b, costs, task_ids), score_table(a, costs_of(a, costs.unit), task_ids)
    pair = Pair("diff", OVERALL, later, earlier, Sample(table.sides[later], before.sides[earlier], table.groups))
    return next(
        (row for row in compare(with_tasks([pair]), fixed_test, b.run["margin"], exact=True) if row.tasks), None
    )


def why_unscored(facts: Facts) -> str | None:
    if rejected := facts.caveats.rejected:
        return f"The provider rejected trials: {figures.excerpt(rejected[0]['error'], _ERROR_CHARACTERS)}"
    error = facts.caveats.unscored_error
    return error and f"The commonest cause: {figures.excerpt(error, _ERROR_CHARACTERS)}"


def _with_reference_scores(facts: Facts, task_ids: Sequence[str]) -> Facts:
    """On these tasks, each trial has the score of its pair with the reference's output.

    Trials that met the same output share its luck, so they count as one.
    """
    if not task_ids:
        return facts
    is_paired, same_rival = pl.col("task_id").is_in(task_ids), ["subject", "task_id", "reference_repetition"]
    parts = [facts.trials.filter(~is_paired)]
    if facts.pairs:
        paired = facts.trials.filter(is_paired).join(
            facts.pairs.against_reference, on="trial_id", maintain_order="left"
        )
        paired = paired.with_columns(score=pl.col("reference_score").mean().over(same_rival))
        parts.append(paired.unique(same_rival, keep="first", maintain_order=True).select(facts.trials.columns))
    partial = facts.partial_blocks
    if not partial.is_empty():
        partial = partial.filter(~is_paired | pl.col("score").is_null())
    return replace(facts, trials=pl.concat(parts), partial_blocks=partial)


def _cost_unit(facts: Facts, reference: Reference) -> Unit:
    """Dollars, unless a run has no prices or both were free."""
    own = facts.trials["cost_usd"]
    has_dollars = own.count() and reference.knows("cost") and (own.sum() or reference.has_spent)
    return "cost" if has_dollars or not reference.knows("tokens") else "tokens"


def _held(samples: dict[str, Sample], changes: Sequence[Change]) -> list[Held]:
    rows = [change.comparison for change in changes]
    worse = {row.subject for row in rows if (row.method, row.verdict) == ("sequential", "worse")}
    return [Held(name, sample, name in worse) for name, sample in samples.items()]


def _gap(facts: Facts, subjects: Sequence[str], changes: Sequence[Change]) -> str | None:
    """What is missing from the run that a pass would need."""
    run = f"run {facts.run['run_id']}"
    if facts.is_waiting:
        return f"{run} is waiting for its batches"
    if not facts.ending.is_complete and (facts.monitor or facts.whole_blocks < facts.planned_blocks):
        return _with_cause(f"{run} is not complete", facts.ending.stop_message or why_unscored(facts))
    if facts.pairs and goes_by_position(by_position(facts.pairs.orders.filter("is_of_gate"))):
        return "the judge's pick follows the order of the two outputs, so it would miss a regression. Change the judge"
    compared = {change.comparison.subject for change in changes}
    if lost := [name for name in subjects if name not in compared]:
        gap = f"{run} has no score for {figures.listed(lost)} where the reference has one"
        return _with_cause(gap, why_unscored(facts))
    return None


def _lost_slice(facts: Facts, samples: dict[str, Sample], slices: Sequence[Slice]) -> str | None:
    for (name, sample), part in itertools.product(samples.items(), slices):
        own = sample.on(part.rows)
        lost = own.mine.unscored.any(axis=1) & ~np.isnan(own.theirs.means)
        if lost.sum() >= _FEWEST_LOST and not own.observed.any():
            gap = f"{name} has no score in {part.name}, where the reference has one for {lost.sum():,} tasks"
            return _with_cause(gap, why_unscored(facts))
    return None


def _with_cause(gap: str, cause: str | None) -> str:
    return f"{gap}. {cause.removesuffix('.')}" if cause else gap


def _fixed_changes(samples: dict[str, Sample], reference: Reference, margin: float) -> list[Change]:
    pairs = [Pair("diff", OVERALL, name, reference.trials[name].subject, sample) for name, sample in samples.items()]
    return [
        Change(row, row.tasks_for_a_verdict() if row.verdict == "inconclusive" else None)
        for row in compare(with_tasks(pairs), fixed_test, margin, exact=True)
        if row.tasks
    ]


def _sequential_changes(facts: Facts, reference: Reference, table: ScoreTable) -> list[Change]:
    """By the test that stops `run --against`. The fixed one does not hold for a run that stopped early."""
    earlier, margin = reference.scores, facts.run["margin"]
    if facts.monitor:
        monitor = facts.monitor.without_contests()
    else:
        monitor = Monitor(facts.groups, 1, margin, seed=reference.order_seed)
        later = {name: facts.task_means(name, means) for name, means in earlier.items()}
        earlier = {name: {task: earlier[name][task] for task in means} for name, means in later.items()}
        monitor.record((name, task, 1, mean) for name, means in later.items() for task, mean in means.items())
        sides = {name: table.side_of(means) for name, means in later.items()}
        table = replace(table, groups=group_numbers(table.task_ids, facts.groups, monitor), sides=sides)
    known = {name: means for name, means in earlier.items() if means}
    monitor.compare_with_earlier(str(reference.run_id), known, reference.paired_tasks if facts.monitor else ())
    monitor.record([])
    return [
        Change(row, (more := contest.more_tasks()) and row.tasks + more)
        for row, contest in zip(monitored(monitor, table, margin), monitor.contests, strict=True)
        if row.tasks
    ]
