"""How many times as much money or time one side takes as another, paired by task."""

from collections.abc import Sequence

import polars as pl
from scipy import special

from worthit.analysis.facts import Facts
from worthit.analysis.paired import ALPHA, PAIR, holm, task_differences
from worthit.analysis.value import with_expense
from worthit.spec.task import OVERALL

SKEW_ALLOWANCE = 2.0
"""A few tasks often miss the expensive ones, and then look more alike than they are. Set by simulation."""
_WIDEST = 20.0
"""In logarithms. A wider interval says nothing."""


def task_amounts(trials: pl.DataFrame, pairs: pl.DataFrame, column: str, by: Sequence[str] = ()) -> pl.DataFrame:
    """As `task_differences`, with `column` in the place of the score."""
    return task_differences(trials.with_columns(score=pl.col(column).cast(pl.Float64)), pairs, by)


def paired_ratios(amounts: pl.DataFrame, by: Sequence[str] = ()) -> pl.DataFrame:
    """For each pair in `task_amounts`: the `ratio` of the means, `low` and `high`, and whether it `differs` from 1.

    A bill is a sum, so this is not the mean of the tasks' ratios. The interval is a jackknife of the logarithm.
    """
    mine, theirs, tasks, ratio = pl.col("score"), pl.col("reference_score"), pl.col("tasks"), pl.col("ratio")
    without_each = ((mine.sum() - mine) / (theirs.sum() - theirs)).log()
    found = (
        amounts.group_by(*by, *PAIR, maintain_order=True)
        .agg(tasks=pl.len().cast(pl.Int64), ratio=mine.sum() / theirs.sum(), spread=without_each.var(ddof=0))
        .filter(ratio.is_finite())
        .with_columns(error=(pl.col("spread") * (tasks - 1)).sqrt() * (1 + SKEW_ALLOWANCE / tasks.sqrt()))
    )
    freedom = found["tasks"].to_numpy() - 1
    t = found.select(-(ratio.log() / pl.col("error")).abs()).to_series().to_numpy()
    found = found.with_columns(
        p_value=pl.Series(2 * special.stdtr(freedom, t)).fill_nan(1.0),
        reach=pl.Series(special.stdtrit(freedom, 1 - ALPHA / 2)) * pl.col("error"),
    )
    factor = pl.when(pl.col("reach") < _WIDEST).then(pl.col("reach").exp())
    return holm(found, [*by, "family"]).select(
        *by,
        *PAIR,
        ratio.round(9),
        low=(ratio / factor).round(9),
        high=(ratio * factor).round(9),
        differs=(ratio == 0) | ((pl.col("p_adjusted") < ALPHA) & (ratio.round(9) != 1)),  # Free has no logarithm.
    )


def cost_and_latency(costs: pl.DataFrame, latencies: pl.DataFrame) -> pl.DataFrame:
    """The ratios of two `task_amounts` side by side, under the names that reports use."""

    def named(amounts: pl.DataFrame, name: str) -> pl.DataFrame:
        names = {"ratio": "ratio", "low": "ratio_low", "high": "ratio_high", "differs": "differs"}
        return paired_ratios(amounts).rename({old: f"{name}_{new}" for old, new in names.items()})

    return named(costs, "cost").join(named(latencies, "latency"), on=PAIR, how="full", coalesce=True)


def baseline_ratios(facts: Facts) -> pl.DataFrame:
    """Each subject against the baseline, in each bucket. The baseline's own ratios are 1."""
    pairs = pl.DataFrame(
        [
            ("overall" if bucket == OVERALL else "category", bucket, subject, facts.baseline)
            for bucket in [*facts.categories, OVERALL]
            for subject in facts.kinds
        ],
        schema=dict.fromkeys(PAIR, pl.String),
        orient="row",
    )
    trials = with_expense(facts.trials)
    ratios = cost_and_latency(task_amounts(trials, pairs, "expense"), task_amounts(trials, pairs, "duration_ms"))
    if facts.test:  # The intervals hold only at a fixed size.
        return ratios.select(*PAIR, "cost_ratio", "latency_ratio", cost_differs=pl.lit(False))
    return ratios
