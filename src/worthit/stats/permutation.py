"""Whether one side scores higher on these very tasks. That needs no assumption about tasks that were not run.

If the sides don't differ, the scores of one task are exchangeable between them. So they are shuffled within each task,
and the sum of the differences is compared with the observed one. The tasks of a group are shuffled together.
Where a judge compared two outputs, it is they that are exchangeable, so a shuffle turns a win into a loss.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from worthit.spec.pairs import TIE
from worthit.stats.levels import ALPHA, EQUAL_WITHIN, Array, holm
from worthit.stats.sample import Sample, by_column, row_means

SHUFFLES = 20_000
MOST_SHUFFLED = 100
"""With more units that vary, the sum over shuffles follows a smooth curve, whose moments are known exactly."""
_LEAST_SKEW = 0.001
_DECIMALS = 10

Direction = Literal["higher", "lower"]


def on_these_tasks(samples: Sequence[Sample]) -> list[Direction | None]:
    """For one family of comparisons, adjusted for their number."""
    leads = [_lead(sample) for sample in samples]
    adjusted = holm([2 * p_value for _, p_value in leads])
    return [direction if p_value < ALPHA else None for (direction, _), p_value in zip(leads, adjusted, strict=True)]


def _lead(sample: Sample) -> tuple[Direction, float]:
    """At most one side is ahead, so the other needs no test."""
    p_value = p_higher(sample)
    return ("higher", p_value) if p_value < 1 else ("lower", p_higher(sample.mirrored()))


def p_higher(sample: Sample) -> float:
    """One-sided, and 1 where the side is not ahead. A missing score counts as whatever speaks against the claim."""
    observed, units = _varying(sample)
    if observed <= EQUAL_WITHIN:
        return 1.0
    if len(units.scores) > MOST_SHUFFLED:
        return _from_moments(observed, units)
    splits = zip(units.scores, units.mine.tolist(), units.theirs.tolist(), strict=True)
    differences = [_splits(own, other) @ values[~np.isnan(values)] for values, own, other in splits]
    if (counted := _counted_out(observed, differences)) is not None:
        return counted
    rng = np.random.default_rng(0)
    sums = np.sum([rng.choice(possible, SHUFFLES) for possible in differences], axis=0)
    if as_high := int((sums >= observed - EQUAL_WITHIN).sum()):
        return (1 + as_high) / (1 + SHUFFLES)
    # Hundreds of comparisons need a smaller p value than the shuffles can show.
    return min(1 / (1 + SHUFFLES), _from_moments(observed, units))


def _counted_out(observed: float, differences: Sequence[Array]) -> float | None:
    """Over all shuffles, if their sum takes few values, as it does for passes and fails or for a rubric."""
    sums, chances = np.zeros(1), np.ones(1)
    for possible in differences:
        steps, shares = _merged(possible, np.full(len(possible), 1 / len(possible)))
        if len(sums) * len(steps) > SHUFFLES:
            return None
        sums, chances = _merged(np.add.outer(sums, steps).ravel(), np.outer(chances, shares).ravel())
    return float(chances[sums >= observed - EQUAL_WITHIN].sum())


def _merged(values: Array, chances: Array) -> tuple[Array, Array]:
    _, first, places = np.unique(values.round(_DECIMALS), return_index=True, return_inverse=True)
    return values[first], np.asarray(np.bincount(places, chances), float)


def least_p(sample: Sample) -> float:
    """What `p_higher` would be if each unit's highest scores were all on the one side."""
    _, units = _varying(sample)
    highest_first = -np.sort(-units.scores, axis=1)
    last_taken = highest_first[np.arange(len(highest_first)), units.mine - 1][:, None]
    above = (highest_first > last_taken + EQUAL_WITHIN).sum(axis=1)
    tied = (abs(highest_first - last_taken) <= EQUAL_WITHIN).sum(axis=1)
    return float(np.prod(special.comb(tied, units.mine - above) / special.comb(units.mine + units.theirs, units.mine)))


class _Units(NamedTuple):
    scores: Array
    """A row for each unit, with both sides' scores."""
    mine: NDArray[np.int64]
    theirs: NDArray[np.int64]
    """How many of a row's scores each side has."""


def _varying(sample: Sample) -> tuple[float, _Units]:
    """The sum of the differences, and the units in which a shuffle can change it."""
    if not (is_paired := sample.is_paired).any():
        return _of_own_scores(sample)
    observed, units = _of_own_scores(sample.on(~is_paired))
    leads = _leads_in_pairs(sample.on(is_paired))
    scores = np.full((len(leads), units.scores.shape[1]), np.nan)
    scores[:, 0], scores[:, 1] = leads, 0
    counts = (np.append(own, np.ones(len(leads), np.int64)) for own in (units.mine, units.theirs))
    return observed + float(leads.sum()), _Units(np.vstack([units.scores, scores]), *counts)


def _leads_in_pairs(sample: Sample) -> Array:
    """What each group's pairs of one repetition add to the sum, where that is not 0."""
    is_mine_even = sample.mine.is_even is not None
    leads = TIE - sample.theirs.filled(1) if is_mine_even else sample.mine.filled(0) - TIE
    rival = sample.mine if is_mine_even else sample.theirs
    if rival.tried.sum(axis=1).max() <= 1:  # All repetitions met one output, and share its luck.
        leads = row_means(leads)[:, None]
    shares = np.nan_to_num(leads) / np.maximum(1, (~np.isnan(leads)).sum(axis=1, keepdims=True))
    totals = np.concatenate([sample.sums(column, sample.counted) for column in shares.T])
    return np.asarray(totals[abs(totals) > EQUAL_WITHIN])


def _of_own_scores(sample: Sample) -> tuple[float, _Units]:
    pooled = _by_unit(sample, np.hstack([sample.mine.filled(0), sample.theirs.filled(1)]))
    mine, theirs = np.hsplit(pooled, [sample.mine.scores.shape[1]])
    varies = np.nanmax(pooled, axis=1) - np.nanmin(pooled, axis=1) > EQUAL_WITHIN
    my_runs, their_runs = ((~np.isnan(side[varies])).sum(axis=1) for side in (mine, theirs))
    return float((row_means(mine) - row_means(theirs)).sum()), _Units(pooled[varies], my_runs, their_runs)


def _from_moments(observed: float, units: _Units) -> float:
    """The tail of a curve with the sum's variance and skew. Sides of unequal size make it skewed."""
    scores, mine, theirs = units
    both = mine + theirs
    scores = by_column(scores)
    residuals = scores - row_means(scores)[:, None]
    squares, cubes = row_means(residuals**2), row_means(residuals**2 * residuals)  # A third power is far slower.
    deviation = math.sqrt((squares * both / (both - 1)) @ (1 / mine + 1 / theirs))
    third_moment = cubes @ (both**3 * (theirs - mine) / ((mine * theirs) ** 2 * (both - 1) * np.maximum(1, both - 2)))
    # The sum moves in steps, and half of one is taken off, as in any continuity correction.
    spread = np.median(np.nanmax(scores, axis=1) - np.nanmin(scores, axis=1))
    step = spread * (1 / mine.max() + 1 / theirs.max())
    z, skew = (observed - step / 2) / deviation, third_moment / deviation**3
    if skew < _LEAST_SKEW:
        return float(special.ndtr(-z))
    shape = 4 / skew**2
    return float(special.gammaincc(shape, max(0.0, shape + z * math.sqrt(shape))))


def _by_unit(sample: Sample, scores: Array) -> Array:
    """Each group's total in each repetition. A gap counts as the task's mean on both sides, which favours neither."""
    whole = np.where(np.isnan(scores), row_means(scores)[:, None], scores)
    totals = np.column_stack([sample.sums(column, sample.counted) for column in whole.T])
    was_run = np.column_stack([sample.sums(1.0 - np.isnan(column), sample.counted) for column in scores.T])
    return by_column(np.where(was_run > 0, totals, np.nan))


@functools.cache
def _splits(mine: int, theirs: int) -> Array:
    """A row for each way to deal the scores to the two sides, with the weights that give the difference of means."""
    weights = np.repeat([1 / mine, -1 / theirs], [mine, theirs])
    if math.comb(mine + theirs, mine) > SHUFFLES:
        return np.random.default_rng(0).permuted(np.tile(weights, (SHUFFLES, 1)), axis=1)
    chosen = np.array(list(itertools.combinations(range(mine + theirs), mine)))
    splits = np.full((len(chosen), mine + theirs), -1 / theirs)
    np.put_along_axis(splits, chosen, 1 / mine, axis=1)
    return splits
