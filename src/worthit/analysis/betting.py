"""A test by betting, which may be checked after every task (Waudby-Smith and Ramdas, arXiv 2010.09686).

The evidence for "the true difference is above m" is the wealth of a gambler who bets on that, task by task. If it is
false, the chance that the wealth ever reaches 1/alpha is at most alpha. Evidence is kept in logarithms.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from worthit.analysis.paired import ALPHA

Array = NDArray[np.float64]
Span = tuple[float, float]
"""The least and the most that a value can be. They differ only where a score is missing."""

STAKES = 0.9 * 0.7 ** np.arange(12)
_HALVINGS = 18
_FURTHER_TASKS = np.unique(np.geomspace(1, 1e6, 400).round())


class Bet:
    """One comparison, of `family_size` that share the error rate. It takes no task after the one that settles it."""

    def __init__(self, margin: float, family_size: int) -> None:
        self.verdict = "inconclusive"
        self.differences: list[Span] = []
        self._margin = margin
        self._to_differ, self._to_match = math.log(2 * family_size / ALPHA), math.log(family_size / ALPHA)
        self._wealth = np.zeros((4, len(STAKES)))

    def add(self, differences: Sequence[Span]) -> None:
        """The result is the same however the tasks are split between calls."""
        wealth = np.concatenate([self._wealth[None], self._gains(differences)]).cumsum(axis=0)[1:]
        verdicts = self._verdicts(wealth)
        last = next(map(int, np.flatnonzero(verdicts != "inconclusive")), len(differences) - 1)
        self.verdict, self._wealth = str(verdicts[last]), wealth[last]
        self.differences += differences[: last + 1]

    def interval(self, tasks: int) -> Span:
        """After the first `tasks`: the differences that neither direction rejects."""
        lows, highs = np.array(self.differences[:tasks]).T
        return _lower_bound(lows, self._to_differ), 0.0 - _lower_bound(-highs, self._to_differ)

    def more_tasks(self) -> int | None:
        """How many would settle it if they went like those so far. None if a million would not."""
        wealth = self._wealth + _FURTHER_TASKS[:, None, None] * self._gains(self.differences).mean(axis=0)
        return next(map(int, _FURTHER_TASKS[self._verdicts(wealth) != "inconclusive"]), None)

    def _gains(self, differences: Sequence[Span]) -> Array:
        """By task, claim and stake. Each claim takes the end of a span that speaks against it."""
        lows, highs = np.array(differences).T
        return np.stack([_gain(ends, bound) for bound in (0, -self._margin) for ends in (lows, -highs)], axis=1)

    def _verdicts(self, wealth: Array) -> NDArray[np.str_]:
        above, below, not_far_below, not_far_above = _evidence(wealth).T
        is_near = np.minimum(not_far_below, not_far_above) >= self._to_match
        shown = [above >= self._to_differ, below >= self._to_differ, is_near]
        return np.select(shown, ["better", "worse", "equivalent"], "inconclusive")


def _gain(differences: Array, bound: float) -> Array:
    return np.log1p(np.outer((differences - bound) / (1 + abs(bound)), STAKES))


def _evidence(wealth: Array) -> Array:
    return np.asarray(np.logaddexp.reduce(wealth, axis=-1) - math.log(len(STAKES)))


def _lower_bound(differences: Array, threshold: float) -> float:
    """The evidence falls as the bound rises, so halving finds where it crosses the threshold."""
    values, counts = np.unique(differences, return_counts=True)
    rejected, kept = -1.0, 1.0
    for _ in range(_HALVINGS):
        middle = (rejected + kept) / 2
        is_rejected = _evidence(counts @ _gain(values, middle)) >= threshold
        rejected, kept = (middle, kept) if is_rejected else (rejected, middle)
    return round(rejected, 5)
