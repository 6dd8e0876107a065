"""How far the length of outputs goes with their scores, and so with the differences between subjects."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from worthit.stats.levels import ALPHA, EQUAL_WITHIN, Array
from worthit.stats.sample import Mask

LEAST_SPREAD = 0.05
"""In doublings. Where lengths vary less than this, a slope would rest on a word or two."""

LIKE_LENGTH = math.log2(1.05)
LIKE_CHARACTERS = 20
"""The outputs of a pair count as equally long if they are within either of these."""
_NOTABLE = math.log2(1.1)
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


def length_ratio(mine: Array, theirs: Array) -> float:
    """The geometric mean over the pairs in which both lengths are known."""
    known = _log_ratios(mine, theirs)[~np.isnan(mine - theirs)]
    return round(float(2 ** known.mean()), 9) if len(known) else 1.0


def doublings(mine: Array, theirs: Array) -> Array:
    """For each pair of lengths, the logarithm of their ratio. It is 0 for like lengths, and where one is unknown."""
    ratios = _log_ratios(mine, theirs)
    return np.where((abs(ratios) > LIKE_LENGTH) & (abs(mine - theirs) > LIKE_CHARACTERS), ratios, 0.0)


def _log_ratios(mine: Array, theirs: Array) -> Array:
    return np.asarray(np.log2(np.maximum(mine, 1) / np.maximum(theirs, 1)))


def lengths_differ(leads: Array) -> bool:
    """Takes `doublings`. Whether one side is notably longer on average, or longer more often than chance explains."""
    longer, shorter = int((leads > 0).sum()), int((leads < 0).sum())
    is_one_sided = longer != shorter and 2 * special.bdtr(min(longer, shorter), longer + shorter, 0.5) < ALPHA
    return bool(is_one_sided or abs(leads.mean()) > _NOTABLE)


def balanced(leads: Array) -> Mask:
    """Takes `doublings`. The pairs among which each side is the longer one equally often, and by about as much.

    A judge's taste for length then cancels, whatever its shape. A regression would have to assume one, and would
    take the wins of a subject that is always longer for wins at equal length.
    """
    order = np.argsort(abs(leads), kind="stable")
    few, many = sorted((order[leads[order] > 0], order[leads[order] < 0]), key=len)
    # Each pair of the rarer kind gets the nearest of the other kind that is still free.
    steps = np.arange(len(few))
    nearest = np.searchsorted(abs(leads[many]), abs(leads[few]))
    partners = many[np.minimum(np.maximum.accumulate(nearest - steps), len(many) - len(few)) + steps]
    # The worst matches go, until those that are left balance.
    gaps = leads[few] + leads[partners]
    best_first = np.argsort(abs(gaps), kind="stable")
    is_level = abs(gaps[best_first].cumsum()) <= LIKE_LENGTH * (steps + 1)
    matches = best_first[: np.flatnonzero(is_level).max(initial=-1) + 1]
    is_kept: Mask = leads == 0
    is_kept[few[matches]] = is_kept[partners[matches]] = True
    return is_kept
