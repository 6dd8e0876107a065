"""What a plan needs to know of a run: the comparisons that its report makes, and what a block costs."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from worthit.spec.errors import InputError
from worthit.stages.rank import Ranked
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.families import BEST
from worthit.stages.rank.table import score_table
from worthit.stats.fixed import choice_level
from worthit.stats.noise import Noise, paired_noise, rerun_noise
from worthit.stats.power import PlannedTest, tasks_to_bound
from worthit.warehouse.facts import Facts


def planned_tests(ranked: Ranked) -> dict[tuple[str, str], PlannedTest]:
    """By subject and reference: each against the baseline, or else the best, and each pattern against its control."""
    facts = ranked.facts
    found = _paired(ranked) if len(facts.overall) > 1 else _rerun(ranked)
    if not found:
        raise InputError(
            f"Run {facts.run['run_id']} has too little data to estimate the variance. A plan needs scores on 2"
            " unrelated tasks or more, from 2 subjects or from 2 repetitions of one subject."
        )
    return found


def _paired(ranked: Ranked) -> dict[tuple[str, str], PlannedTest]:
    best = next(iter(ranked.facts.overall))
    against_best = [row for row in ranked.comparisons if row.family == BEST and row.reference == best]
    tests: dict[tuple[str, str], PlannedTest] = {}
    # A control may also be the best, and then the family of all pairs is the stricter.
    for row in [*(ranked.overall().values() or against_best), *ranked.overall("control").values()]:
        if noise := paired_noise(row.sample):
            tests.setdefault((row.subject, row.reference), PlannedTest(noise, row.family_size))
    return tests


def _rerun(ranked: Ranked) -> dict[tuple[str, str], PlannedTest]:
    facts = ranked.facts
    table = score_table(facts, ranked.costs)
    noises = {name: rerun_noise(table.sample(name, name)) for name in facts.overall}
    return {(name, name): PlannedTest(noise, 1) for name, noise in noises.items() if noise}


def tasks_to_settle(
    comparisons: Sequence[Comparison], subject: str, margin: float, power: float, runs: int
) -> tuple[int | None, bool]:
    """The tasks that would show whether `subject` is good enough, and whether that supposes it to be as good as any.

    A small run's gaps are mostly chance, so only a clear lead counts. But where this many tasks should already have
    settled that, the gaps are taken as they are. The tasks are None if a gap is too near the margin.
    """
    rows = [row for row in comparisons if row.family == BEST and subject in (row.subject, row.reference)]
    level, so_far = choice_level(len(rows) + 1), min(row.tasks for row in rows)
    leads: list[tuple[Noise, float]] = []
    gaps: list[tuple[Noise, float]] = []
    for row in rows:
        if noise := paired_noise(row.sample):
            sign, shortfall = (1, row.most_below) if row.subject == subject else (-1, row.most_above)
            leads.append((noise, margin + max(0, -(shortfall or 0))))
            gaps.append((noise, margin + sign * (row.paired_delta or 0)))
    tasks = tasks_to_bound(leads, level, power, runs) if leads else None
    if tasks is None or tasks > so_far:
        return tasks, True
    noise, distance = min(gaps, key=lambda gap: gap[1])
    # To rule it out, one rival is enough.
    tasks = tasks_to_bound(gaps if distance > 0 else [(noise, -distance)], level, power, runs)
    return tasks and max(tasks, so_far + 1), False


@dataclass(frozen=True)
class BlockCost:
    """Of one task, once, for all subjects, with its judging."""

    usd: float | None
    is_partial: bool


def block_cost(facts: Facts, graded: int) -> BlockCost:
    """`graded` counts the trials that the judging's spend bought."""
    paid = facts.trials.filter(pl.col("subject").is_in(facts.paid_subjects))
    solving = float(paid.group_by("subject").agg(pl.col("cost_usd").mean())["cost_usd"].sum())
    judging = facts.spend.filter(pl.col("kind").is_in(["judge", "user"]))
    known = solving + facts.shared_usd / max(1, graded) * facts.trials["subject"].n_unique()
    is_partial = bool(
        paid["cost_usd"].null_count()
        or paid["is_cost_partial"].any()
        or judging["unpriced_calls"].sum()
        or (facts.judging["judge_models"] and not graded)
    )
    return BlockCost(None if is_partial and not known else round(known, 12), is_partial)
