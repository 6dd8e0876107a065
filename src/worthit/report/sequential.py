"""What a run that stops when the answer is clear adds to its report: how far each comparison went, and the saving."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from worthit.analysis.checklist import counted
from worthit.analysis.facts import Facts
from worthit.analysis.sequential import AGAINST, Comparison, SequentialTest
from worthit.report import figures
from worthit.report.data import Checkpoint, Sequential, SequentialComparison

_CHECKPOINTS, _FIRST_CHECKPOINT = 20, 10


def sequential_part(facts: Facts, test: SequentialTest) -> Sequential:
    comparisons = [_comparison(comparison) for comparison in test.awaited]
    spared, trials = _spared_trials(facts, test), facts.trials.height
    planned = facts.planned_blocks * facts.subjects.height
    saved_usd = _cost_of(spared, facts)
    saving = f"It ran {trials:,} of {counted(planned, 'trial')}."
    if spared:
        money = f" and {figures.about_usd(saved_usd)}" if saved_usd else ""
        saving += f" Stopping early saved {counted(sum(spared.values()), 'trial')}{money}."
    against = [row for row in comparisons if row.family == AGAINST]
    still_open = [row for row in comparisons if row.verdict == "inconclusive" and row.tasks]
    limits = list(_limits(facts, test, comparisons))
    return Sequential(
        trials=trials,
        planned_trials=planned,
        saved_usd=saved_usd,
        against=against[0].reference if against else None,
        regression=any(row.verdict == "worse" for row in against),
        comparisons=comparisons,
        sentence=" ".join([saving, *(_estimate([row]) for row in still_open), *limits]),
        brief=" ".join([saving, *([_estimate(still_open)] if still_open else []), *limits]),
    )


def name_of(comparison: Comparison | SequentialComparison) -> str:
    return f"{comparison.subject} against {'run ' * (comparison.family == AGAINST)}{comparison.reference}"


def standings(comparisons: list[Comparison]) -> list[str]:
    """A line of progress for each that has begun."""
    rows = [(comparison, comparison.row()) for comparison in comparisons if comparison.tasks]
    return [
        f"{name_of(comparison)}: {figures.interval(row['ci_low'], row['ci_high'])} after"
        f" {counted(row['tasks'], 'task')}, {'still open' if comparison.is_open else row['verdict']}"
        for comparison, row in rows
    ]


def _comparison(comparison: Comparison) -> SequentialComparison:
    bet, tasks = comparison.bet, comparison.tasks
    sizes = np.geomspace(min(_FIRST_CHECKPOINT, tasks / 2 + 0.5), tasks, _CHECKPOINTS).tolist() if tasks else []
    intervals = {size: bet.interval(size) for size in dict.fromkeys(map(round, sizes))}
    return SequentialComparison(
        **comparison.row(),
        more_tasks=bet.more_tasks() if tasks and comparison.is_open else None,
        checkpoints=[Checkpoint(tasks=size, ci_low=low, ci_high=high) for size, (low, high) in intervals.items()],
    )


def _spared_trials(facts: Facts, test: SequentialTest) -> dict[str, int]:
    """By subject. What an open comparison still lacks is no saving."""
    needed = {subject for comparison in test.awaited if comparison.is_open for subject in comparison.sides}
    left = {subject: facts.planned_blocks - row["trials"] for subject, row in facts.overall.items()}
    return {subject: count for subject, count in left.items() if count and subject not in needed}


def _cost_of(trials: dict[str, int], facts: Facts) -> float | None:
    """At each subject's mean cost so far, with judging."""
    rows = [facts.overall[subject] for subject in trials]
    if any(row["cost_usd"] is None for row in rows):
        return None
    shared_usd = float(facts.spend.filter(pl.col("kind").is_in(["judge", "user"]))["cost_usd"].sum())
    each_usd = shared_usd / max(1, facts.trials.height)
    return round(float(sum(trials[row["subject"]] * (row["cost_usd"] / row["trials"] + each_usd) for row in rows)), 9)


def _estimate(rows: list[SequentialComparison]) -> str:
    """For several, the one that needs most."""
    most = max(row.more_tasks or math.inf for row in rows)
    more = "over a million tasks" if math.isinf(most) else f"about {counted(int(float(f'{most:.2g}')), 'more task')}"
    what = name_of(rows[0]) if len(rows) == 1 else f"all {len(rows)} open comparisons"
    return f"Settling {what} would take {more}, if the results stay similar."


def _limits(facts: Facts, test: SequentialTest, comparisons: list[SequentialComparison]) -> Iterator[str]:
    if test.unfinished and facts.judging["status"] == "complete":
        names = figures.listed([name_of(comparison) for comparison in test.unfinished])
        yield f"The stored outputs can't settle {names}, since the run stopped generating outputs too early."
    if any(row.family == AGAINST and not row.tasks for row in comparisons) and not test.unfinished:
        yield "If the earlier run has a different judge, or no task has a score in both, nothing is compared."
