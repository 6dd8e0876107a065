"""A lower bound on a mean difference that allows for a kind of task that the run missed.

A t interval trusts a subject whose rare failures the tasks happened to miss. Gaffke's bound does not: it adds one unit
that is lost, and takes a quantile of the mean under uniformly random weights. Such weights are exponential variables
over their sum, so the mean is at most m when a weighted sum of exponentials is at most 0. A saddlepoint approximation
gives the chance of that without drawing anything.
"""

import math

import numpy as np
from scipy import optimize, special

from worthit.stats.levels import EQUAL_WITHIN, Array
from worthit.stats.sample import Units

_NEAR_THE_MEAN = 1e-3
"""In standard deviations. There the approximation divides 0 by 0, and its limit is used."""
_MOST_DEVIATIONS = 38.0
"""Further out, a chance is too small for a float."""


class LowerBound:
    def __init__(self, units: Units, unseen_loss: float) -> None:
        """The unseen unit is as large as the largest, and the subject loses it by `unseen_loss`."""
        sizes, values = np.append(units.sizes, units.largest), np.append(units.lows, -unseen_loss)
        # Few units differ in both size and value, which lies from -1 to 1. Taking each kind once is much quicker.
        _, first, counts = np.unique(4 * sizes + values.round(9), return_index=True, return_counts=True)
        self._sizes, self._values, self._counts = sizes[first], values[first], counts.astype(float)

    def p_value(self, difference: float) -> float:
        """One-sided, against the claim that the true difference is no more than this."""
        return float(special.ndtr(self._deviations(difference)))

    def at(self, level: float) -> float:
        """The true difference is below this with a chance of at most `level`."""
        least, most, wanted = float(self._values.min()), float(self._values.max()), special.ndtri(level)
        if most - least <= EQUAL_WITHIN:
            return least
        bound = optimize.brentq(lambda difference: self._deviations(difference) - wanted, least, most, xtol=1e-8)
        return round(float(bound), 7) + 0.0

    def _deviations(self, difference: float) -> float:
        return _normal_score(self._sizes * (self._values - difference), self._counts)


def _normal_score(weights: Array, counts: Array) -> float:
    """The z for which P(Z ≤ z) is the chance that the sum is at most 0. It is Barndorff-Nielsen's r*."""
    least, most = weights.min(), weights.max()
    if most <= EQUAL_WITHIN:
        return _MOST_DEVIATIONS
    if least >= -EQUAL_WITHIN:
        return -_MOST_DEVIATIONS
    inside = 1 - 1e-13
    # A report with slices evaluates the slope 100,000 times, so it is written with the fewest operations on arrays.
    poles, own_counts = 1 / weights[weights != 0], counts[weights != 0]
    saddle = optimize.brentq(lambda s: own_counts.dot(np.reciprocal(poles - s)), inside / least, inside / most)
    tilted = weights / (1 - saddle * weights)
    root = math.copysign(math.sqrt(max(0, 2 * counts @ np.log1p(-saddle * weights))), saddle)
    if abs(root) < _NEAR_THE_MEAN:
        return float(root + counts @ weights**3 / (3 * (counts @ weights**2) ** 1.5))
    score = root + math.log(saddle * math.sqrt(counts @ tilted**2) / root) / root
    return max(-_MOST_DEVIATIONS, min(_MOST_DEVIATIONS, score))
