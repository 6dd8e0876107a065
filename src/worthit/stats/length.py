"""How far the length of outputs goes with their scores, and so with the differences between subjects."""

import math
from dataclasses import dataclass

import polars as pl
from scipy import special

from worthit.stats.levels import ALPHA, EQUAL_WITHIN

LEAST_SPREAD = 0.05
"""In doublings. Where lengths vary less than this, a slope would rest on a word or two."""

_SWEEPS = 20


@dataclass(frozen=True)
class Slope:
    """The score that goes with twice the length, for one subject on one task."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Gap:
    subject: str
    length_ratio: float
    delta: float
    delta_at_equal_length: float | None


@dataclass(frozen=True)
class LengthEffect:
    slope: Slope | None
    """None if length follows from the subject and the task, so that nothing tells its effect from theirs."""
    gaps: list[Gap]

    @property
    def explained_share(self) -> float | None:
        """Of the subjects' differences from the reference, the part that is gone at equal length."""
        total = sum(abs(gap.delta) for gap in self.gaps)
        if not self.slope or total <= EQUAL_WITHIN:
            return None
        apart = [gap for gap in self.gaps if gap.delta]
        left = sum(min(max((gap.delta_at_equal_length or 0) / gap.delta, 0), 1) * abs(gap.delta) for gap in apart)
        return round(1 - left / total, 9)


def length_effect(trials: pl.DataFrame, subjects: list[str], reference: str) -> LengthEffect:
    """`trials` has subject, task_id, score and the output's `characters`."""
    trials = trials.drop_nulls("score").filter(pl.col("characters") > 0)
    trials = trials.with_columns(doublings=pl.col("characters").log(2))
    slope = _slope(trials)
    means = trials.group_by("subject", "task_id").agg(pl.col("score", "doublings").mean())
    both = means.filter(pl.col("subject") != reference).join(means.filter(subject=reference), on="task_id")

    def mean_differences(column: str) -> dict[str, float]:
        difference = (pl.col(column) - pl.col(f"{column}_right")).mean().round(9) + 0.0
        return dict(both.group_by("subject").agg(difference).iter_rows())

    deltas, doublings = mean_differences("score"), mean_differences("doublings")
    adjusted = {name: round(delta - slope.value * doublings[name], 9) for name, delta in deltas.items() if slope}
    gaps = [
        Gap(name, round(2 ** doublings[name], 9), deltas[name], adjusted.get(name))
        for name in subjects
        if name in deltas
    ]
    return LengthEffect(slope, gaps)


def _slope(trials: pl.DataFrame) -> Slope | None:
    """Least squares with a level for each task and each subject, and an error that allows for tasks as clusters."""
    both = pl.col("score", "doublings")
    for _ in range(_SWEEPS):  # One would do if every subject had a score in every block.
        trials = trials.with_columns(both - both.mean().over("task_id"))
        trials = trials.with_columns(both - both.mean().over("subject"))
    x, y = pl.col("doublings"), pl.col("score")
    tasks = trials.group_by("task_id").agg(xx=(x * x).sum(), xy=(x * y).sum())
    xx, xy, count = tasks["xx"].to_numpy(), tasks["xy"].to_numpy(), tasks.height
    if count < 2 or xx.sum() < LEAST_SPREAD**2 * trials.height or xx.sum() - xx.max() <= EQUAL_WITHIN:
        return None
    slope = xy.sum() / xx.sum()
    # The jackknife over tasks: the usual cluster error is too small when there are few.
    without_each = (xy.sum() - xy) / (xx.sum() - xx)
    error = math.sqrt((count - 1) / count * ((without_each - slope) ** 2).sum())
    reach = special.stdtrit(count - 1, 1 - ALPHA / 2) * error
    return Slope(*(round(float(bound), 9) + 0.0 for bound in (slope, slope - reach, slope + reach)))
