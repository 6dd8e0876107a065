"""Whether one side scores higher on these very tasks. That needs no assumption about tasks that were not run.

If the sides don't differ, the scores of one task are exchangeable between them. So they are shuffled within each task,
and the sum of the differences is compared with the observed one. The tasks of a group are shuffled together.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import special

from worthit.stats.levels import ALPHA, EQUAL_WITHIN, Array, holm
from worthit.stats.sample import Sample, row_means

SHUFFLES = 20_000
MOST_SHUFFLED = 100
"""With more units that vary, the sum over shuffles is as good as normal, and its variance is known exactly."""
_MOST_SPLITS = 1000

Direction = Literal["higher", "lower"]


def on_these_tasks(samples: Sequence[Sample]) -> list[Direction | None]:
    """For one family of comparisons, adjusted for their number."""
    one_sided = [(p_higher(sample), p_higher(sample.mirrored())) for sample in samples]
    adjusted = holm([2 * min(pair) for pair in one_sided])
    return [
        None if p_value >= ALPHA else "higher" if higher < lower else "lower"
        for p_value, (higher, lower) in zip(adjusted, one_sided, strict=True)
    ]


def p_higher(sample: Sample) -> float:
    """One-sided, and 1 where the side is not ahead. A missing score counts as whatever speaks against the claim."""
    mine, theirs = _by_unit(sample, sample.mine.filled(0)), _by_unit(sample, sample.theirs.filled(1))
    observed = float((row_means(mine) - row_means(theirs)).sum())
    if observed <= EQUAL_WITHIN:
        return 1.0
    pooled = np.hstack([mine, theirs])
    varies = np.nanmax(pooled, axis=1) - np.nanmin(pooled, axis=1) > EQUAL_WITHIN
    my_runs, their_runs = ((~np.isnan(side[varies])).sum(axis=1) for side in (mine, theirs))
    if varies.sum() > MOST_SHUFFLED:
        variance = np.nanvar(pooled[varies], axis=1, ddof=1) @ (1 / my_runs + 1 / their_runs)
        # The sum moves in steps, and half of one is taken off, as in any continuity correction.
        step = np.median(np.nanmax(pooled[varies], axis=1) - np.nanmin(pooled[varies], axis=1))
        return float(special.ndtr((step / min(my_runs.max(), their_runs.max()) - observed) / math.sqrt(variance)))
    rng, sums = np.random.default_rng(0), np.zeros(SHUFFLES)
    for values, own, other in zip(pooled[varies], my_runs.tolist(), their_runs.tolist(), strict=True):
        sums += rng.choice(_splits(own, other) @ values[~np.isnan(values)], SHUFFLES)
    return float((1 + (sums >= observed - EQUAL_WITHIN).sum()) / (1 + SHUFFLES))


def _by_unit(sample: Sample, scores: Array) -> Array:
    """Each group's total in each repetition. A task that lacks the repetition counts with its own mean."""
    whole = np.where(np.isnan(scores), row_means(scores)[:, None], scores)
    totals = np.column_stack([sample.sums(column, sample.counted) for column in whole.T])
    was_run = np.column_stack([sample.sums(1.0 - np.isnan(column), sample.counted) for column in scores.T])
    return np.where(was_run > 0, totals, np.nan)


@functools.cache
def _splits(mine: int, theirs: int) -> Array:
    """A row for each way to deal the scores to the two sides, with the weights that give the difference of means."""
    weights = np.repeat([1 / mine, -1 / theirs], [mine, theirs])
    if math.comb(mine + theirs, mine) > _MOST_SPLITS:
        return np.random.default_rng(0).permuted(np.tile(weights, (SHUFFLES, 1)), axis=1)
    places = np.arange(mine + theirs)
    chosen = [np.isin(places, own) for own in itertools.combinations(range(mine + theirs), mine)]
    return np.where(chosen, 1 / mine, -1 / theirs)
