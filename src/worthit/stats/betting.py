"""A test by betting, which may be checked after every task (Waudby-Smith and Ramdas, arXiv 2010.09686).

The evidence for "the true difference is above m" is the wealth of a gambler who bets on that, unit by unit. If it is
false, the chance that the wealth ever reaches 1/alpha is at most alpha. Evidence is kept in logarithms.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from worthit.stats.levels import ALPHA, Array
from worthit.stats.outcome import Outcome, Verdict
from worthit.stats.sample import Mask, Sample

STAKES = 0.9 * 0.7 ** np.arange(12)
_HALVINGS = 18
_FURTHER_UNITS = np.unique(np.geomspace(1, 1e6, 400).round())
_HOPE = 2.0
"""In standard errors: how much better than so far a finalist is assumed to go on, before it is given up."""


class Unit(NamedTuple):
    """The least and the most that its difference can be. They differ only where a score is missing."""

    low: float
    high: float
    weight: float = 1.0
    """Its tasks over those of the largest group. Stakes follow it, so that the bet is on the mean over tasks."""


def sequential_test(samples: Sequence[Sample], margin: float, *, is_one_sided: bool = False) -> list[Outcome]:
    """It holds wherever the samples were cut off."""
    kind = OneSidedBet if is_one_sided else Bet
    return [kind(margin, len(samples)).on(sample).outcome() for sample in samples]


def units_to_confirm(sample: Sample, margin: float, family_size: int) -> int | None:
    """How many further units would show on which side of the margin it is. 0 if these do."""
    bet = OneSidedBet(margin, family_size).on(sample)
    return bet.more_units() if bet.is_open else 0


class Bet:
    """One comparison, of `family_size` that share the error rate."""

    _CLAIMS = 4

    def __init__(self, margin: float, family_size: int) -> None:
        self.verdict: Verdict = "inconclusive"
        self.is_open = True
        self.units: list[Unit] = []
        self._margin = margin
        self._to_differ, self._to_match = math.log(2 * family_size / ALPHA), math.log(family_size / ALPHA)
        self._wealth = np.zeros((self._CLAIMS, len(STAKES)))

    def add(self, units: Sequence[Unit], *, until_settled: bool = True) -> None:
        """By default it takes no unit after the one that settles it, however they are split between calls."""
        wealth = np.concatenate([self._wealth[None], self._gains(units)]).cumsum(axis=0)[1:]
        verdicts = self._verdicts(wealth)
        has_ended = (verdicts != "inconclusive") | self._is_hopeless(units, wealth)
        last = next(map(int, np.flatnonzero(has_ended & until_settled)), len(units) - 1)
        self.verdict, self._wealth = cast(Verdict, str(verdicts[last])), wealth[last]
        self.is_open = not has_ended[last]
        self.units += units[: last + 1]

    def on(self, sample: Sample) -> Self:
        """Adds all of its units."""
        sizes, lows, highs, largest = sample.units()
        if len(sizes):
            self.add(list(map(Unit, lows, highs, sizes / largest)), until_settled=False)
        return self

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
            most_below=min(self._margin if self.verdict == "non-inferior" else most, -low),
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

    def _is_hopeless(self, units: Sequence[Unit], wealth: Array) -> Mask:
        """After each of these further units."""
        return np.zeros(len(units), bool)


class OneSidedBet(Bet):
    """It asks only on which side of the margin a subject is: `non-inferior`, or `worse` by more than the margin."""

    _CLAIMS = 2

    def __init__(self, margin: float, family_size: int, most_units: float = math.inf) -> None:
        """It gives up once the rest of `most_units` is unlikely to be enough, which can't make a verdict wrong."""
        super().__init__(margin, family_size)
        self._most_units = most_units
        # With one level for both, the interval covers at least 95%, and clears the margin just when the verdict does.
        self._to_differ = self._to_match = math.log(max(2, family_size) / ALPHA)

    def _gains(self, units: Sequence[Unit]) -> Array:
        lows, highs, weights = np.array(units).T
        return np.stack([_gain(lows, weights, -self._margin), _gain(-highs, weights, self._margin)], axis=1)

    def _verdicts(self, wealth: Array) -> NDArray[np.str_]:
        return np.select(list(self._to_match <= _evidence(wealth).T), ["non-inferior", "worse"], "inconclusive")

    def _is_hopeless(self, units: Sequence[Unit], wealth: Array) -> Mask:
        if math.isinf(self._most_units):
            return super()._is_hopeless(units, wealth)
        lows, _, weights = np.array([*self.units, *units]).T
        leads, counts = weights * (lows + self._margin), np.arange(1, len(lows) + 1)
        # One made-up unit of the largest size keeps a few that are alike from looking certain.
        squares = (np.cumsum(leads**2) + 1) / counts
        hopes = np.maximum(0, np.cumsum(leads) / counts + _HOPE * np.sqrt(squares / counts))
        # At the best stake, evidence grows by about mean² / (2 · mean square) with each unit.
        to_come = ((self._most_units - counts) * hopes**2 / (2 * squares))[len(self.units) :]
        return np.asarray(np.maximum(0, _evidence(wealth)[:, 0]) + to_come < self._to_match)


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
