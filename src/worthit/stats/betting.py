"""A test by betting, which may be checked after every task (Waudby-Smith and Ramdas, arXiv 2010.09686).

The evidence for "the true difference is above m" is the wealth of a gambler who bets on that, unit by unit. If it is
false, the chance that the wealth ever reaches 1/alpha is at most alpha. Evidence is kept in logarithms.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from worthit.stats.levels import ALPHA, Array
from worthit.stats.outcome import Outcome, Verdict
from worthit.stats.sample import Sample

STAKES = 0.9 * 0.7 ** np.arange(12)
_HALVINGS = 18
_FURTHER_UNITS = np.unique(np.geomspace(1, 1e6, 400).round())


class Unit(NamedTuple):
    """The least and the most that its difference can be. They differ only where a score is missing."""

    low: float
    high: float
    weight: float = 1.0
    """Its tasks over those of the largest group. Stakes follow it, so that the bet is on the mean over tasks."""


def sequential_test(samples: Sequence[Sample], margin: float) -> list[Outcome]:
    """It holds wherever the samples were cut off."""
    outcomes = []
    for sample in samples:
        sizes, lows, highs, largest = sample.units()
        bet = Bet(margin, len(samples))
        if len(sizes):
            bet.add(list(map(Unit, lows, highs, sizes / largest)), until_settled=False)
        outcomes.append(bet.outcome())
    return outcomes


class Bet:
    """One comparison, of `family_size` that share the error rate."""

    def __init__(self, margin: float, family_size: int) -> None:
        self.verdict: Verdict = "inconclusive"
        self.units: list[Unit] = []
        self._margin = margin
        self._to_differ, self._to_match = math.log(2 * family_size / ALPHA), math.log(family_size / ALPHA)
        self._wealth = np.zeros((4, len(STAKES)))

    def add(self, units: Sequence[Unit], *, until_settled: bool = True) -> None:
        """By default it takes no unit after the one that settles it, however they are split between calls."""
        wealth = np.concatenate([self._wealth[None], self._gains(units)]).cumsum(axis=0)[1:]
        verdicts = self._verdicts(wealth)
        last = next(map(int, np.flatnonzero((verdicts != "inconclusive") & until_settled)), len(units) - 1)
        self.verdict, self._wealth = cast(Verdict, str(verdicts[last])), wealth[last]
        self.units += units[: last + 1]

    def outcome(self) -> Outcome:
        if not self.units:
            return Outcome(method="sequential", verdict=self.verdict)
        low, high = self.interval(len(self.units))
        # Equivalence asks for less evidence than the interval does, and is itself a bound that allows for the family.
        most = self._margin if self.verdict == "equivalent" else 1.0
        return Outcome(
            method="sequential",
            verdict=self.verdict,
            ci_low=low,
            ci_high=high,
            most_below=min(most, -low),
            most_above=min(most, high),
        )

    def interval(self, units: int) -> tuple[float, float]:
        """After the first `units`: the differences that neither direction rejects."""
        lows, highs, weights = np.array(self.units[:units]).T
        return _lower_bound(lows, weights, self._to_differ), 0.0 - _lower_bound(-highs, weights, self._to_differ)

    def more_units(self) -> int | None:
        """How many would settle it if they went like those so far. None if a million would not."""
        wealth = self._wealth + _FURTHER_UNITS[:, None, None] * self._gains(self.units).mean(axis=0)
        return next(map(int, _FURTHER_UNITS[self._verdicts(wealth) != "inconclusive"]), None)

    def _gains(self, units: Sequence[Unit]) -> Array:
        """By unit, claim and stake. Each claim takes the end of a unit's range that speaks against it."""
        lows, highs, weights = np.array(units).T
        claims = [_gain(ends, weights, bound) for bound in (0, -self._margin) for ends in (lows, -highs)]
        return np.stack(claims, axis=1)

    def _verdicts(self, wealth: Array) -> NDArray[np.str_]:
        above, below, not_far_below, not_far_above = _evidence(wealth).T
        is_near = np.minimum(not_far_below, not_far_above) >= self._to_match
        shown = [above >= self._to_differ, below >= self._to_differ, is_near]
        return np.select(shown, ["better", "worse", "equivalent"], "inconclusive")


def _gain(differences: Array, weights: Array, bound: float) -> Array:
    return np.log1p(np.outer(weights * (differences - bound) / (1 + abs(bound)), STAKES))


def _evidence(wealth: Array) -> Array:
    return np.asarray(np.logaddexp.reduce(wealth, axis=-1) - math.log(len(STAKES)))


def _lower_bound(differences: Array, weights: Array, threshold: float) -> float:
    """The evidence falls as the bound rises, so halving finds where it crosses the threshold."""
    kinds, counts = np.unique(differences + 1j * weights, return_counts=True)  # One number, to sort the pairs quickly.
    rejected, kept = -1.0, 1.0
    for _ in range(_HALVINGS):
        middle = (rejected + kept) / 2
        is_rejected = _evidence(counts @ _gain(kinds.real, kinds.imag, middle)) >= threshold
        rejected, kept = (middle, kept) if is_rejected else (rejected, middle)
    return round(rejected, 5)
