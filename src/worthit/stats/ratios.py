"""How many times as much money or time one side takes as another, paired by task."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from worthit.stats.levels import ALPHA, Array, holm
from worthit.stats.sample import Sample, row_means

SKEW_ALLOWANCE = 2.0
"""A few tasks often miss the expensive ones, and then look more alike than they are. Set by simulation."""
_WIDEST = 20.0
"""In logarithms. A wider interval says nothing."""


@dataclass(frozen=True)
class Ratio:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float = 1.0
    """Against a ratio of 1, on trials like those that were seen."""


def cost_ratio(sample: Sample) -> Ratio:
    """The interval allows for an unseen kind of trial, on either side, that costs as much as its limits permit."""
    mine, theirs = sample.mine, sample.theirs
    found = paired_ratio(sample, mine.costs, theirs.costs)
    if found.low is None or found.high is None:
        return found
    low = found.low / _unseen_factor(theirs.costs, theirs.cost_limit)
    high = found.high * _unseen_factor(mine.costs, mine.cost_limit)
    return Ratio(found.value, round(low, 9), round(high, 9), found.p_value)


def latency_ratio(sample: Sample) -> Ratio:
    return paired_ratio(sample, sample.mine.latencies, sample.theirs.latencies)


def paired_ratio(sample: Sample, my_amounts: Array, their_amounts: Array) -> Ratio:
    """A bill is a sum, so this is not the mean of the tasks' ratios. The interval is a jackknife of the logarithm."""
    mine, theirs = _by_unit(sample, my_amounts, their_amounts)
    if not theirs.sum():
        return Ratio()
    ratio, units = round(float(mine.sum() / theirs.sum()), 9), len(mine)
    if not ratio:  # Free has no logarithm.
        return Ratio(0.0, p_value=0.0)
    if min(np.count_nonzero(mine), np.count_nonzero(theirs)) < 2:
        return Ratio(ratio)
    without_each = np.log((mine.sum() - mine) / (theirs.sum() - theirs))
    error = math.sqrt(without_each.var() * (units - 1)) * (1 + SKEW_ALLOWANCE / math.sqrt(units))
    p_value = float(2 * special.stdtr(units - 1, -abs(math.log(ratio)) / max(error, 1e-12)))
    reach = special.stdtrit(units - 1, 1 - ALPHA / 2) * error
    if reach >= _WIDEST:
        return Ratio(ratio, p_value=p_value)
    return Ratio(ratio, round(ratio / math.exp(reach), 9), round(ratio * math.exp(reach), 9), p_value)


def p_above_one(sample: Sample, my_amounts: Array, their_amounts: Array) -> float:
    """One-sided."""
    mine, theirs = _by_unit(sample, my_amounts, their_amounts)
    if not theirs.sum():  # No ratio to what was free exists, so each unit that now costs something is a sign.
        return float(0.5 ** np.count_nonzero(mine))
    found = paired_ratio(sample, my_amounts, their_amounts)
    return found.p_value / 2 if (found.value or 0) > 1 else 1.0


def _by_unit(sample: Sample, my_amounts: Array, their_amounts: Array) -> tuple[Array, Array]:
    mine, theirs = row_means(my_amounts), row_means(their_amounts)
    is_known = ~np.isnan(mine + theirs)
    return sample.sums(mine, is_known), sample.sums(theirs, is_known)


def differ_from_one(ratios: Sequence[Ratio]) -> list[bool]:
    """For one family, adjusted for their number."""
    return [p_value < ALPHA for p_value in holm([ratio.p_value for ratio in ratios])]


def unseen_share(cases: float, level: float) -> float:
    """The most that a kind of case may make up of all, if none of these was of that kind."""
    return float(1 - level ** (1 / cases))


def _unseen_factor(costs: Array, limit: float | None) -> float:
    """By how much the mean could rise."""
    known = costs[~np.isnan(costs)]
    if not limit:
        return 1.0
    return 1 + unseen_share(len(known), ALPHA / 2) * max(0.0, limit / float(known.mean()) - 1)
