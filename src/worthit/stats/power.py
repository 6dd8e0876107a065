"""The chance that a verdict finds a true difference, and the tasks and runs that it takes to reach a given chance."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from worthit.stats.levels import ALPHA, Array
from worthit.stats.noise import Noise
from worthit.stats.ratios import unseen_share

MOST_RUNS = 100
FINEST_DIFFERENCE = 0.001
USUAL_POWER = 0.8

_MOST_UNITS = 10**9
_MOST_TO_SETTLE = 10**6


@dataclass(frozen=True)
class PlannedTest:
    noise: Noise
    family_size: int

    @property
    def level(self) -> float:
        """One side of Holm's strictest step: the one that a subject must pass if it alone differs."""
        return ALPHA / self.family_size / 2

    def power(self, difference: float, units: int, runs: float) -> float:
        """Averaged over the variances that may be true. Taking a pilot's estimate as exact would promise too much."""
        return self._chance(self.noise.likely_variances(runs, difference), difference, units)

    def detectable(self, power: float) -> float | None:
        """The least difference that these tasks find. None if there is none on a scale of 0 to 1."""
        differences = [round(step * FINEST_DIFFERENCE, 9) for step in range(1, round(1 / FINEST_DIFFERENCE))]
        units, runs = self.noise.units, self.noise.runs
        place = bisect_left(differences, power, key=lambda difference: self.power(difference, units, runs))
        return differences[place] if place < len(differences) else None

    def is_beyond_repetitions(self, difference: float, power: float) -> bool:
        """Whether these tasks are so few, or differ so much, that endless runs of them would still fall short."""
        noise = self.noise
        if not noise.repetition_variance:
            return self.power(difference, noise.units, noise.runs) < power
        return self._chance(np.array([noise.least_task_variance]), difference, noise.units) < power

    def _chance(self, variances: Array, difference: float, units: int) -> float:
        drop = (self.noise.unseen_loss + difference) * self.noise.largest_unit
        return _chance_to_clear(variances, difference, units, drop, self.level)


def _chance_to_clear(variances: Array, distance: float, units: int, drop: float, level: float) -> float:
    """That a lower bound clears a limit `distance` below the truth, where the unseen unit lies `drop` below the truth.

    The unseen unit moves the mean, and its uncertain weight adds to the error of the units that were seen.
    """
    error = np.sqrt(variances / units).clip(1e-12)
    shift = drop / (units + 1)
    reach = shift + np.hypot(special.ndtri(level) * error, max(0, drop * unseen_share(units, level) - shift))
    return float(special.ndtr((distance - reach) / error).mean())


def tasks_needed(tests: Sequence[PlannedTest], difference: float, power: float, runs: float) -> int:
    """The fewest tasks, in groups like the run's, that give every comparison the power."""
    units = 2
    for test in tests:
        if test.power(difference, units, runs) < power:
            units = bisect_left(range(_MOST_UNITS), power, units, key=lambda n: test.power(difference, n, runs))
    return math.ceil(units * max(test.noise.tasks_per_unit for test in tests))


def tasks_to_bound(tests: Sequence[tuple[Noise, float]], level: float, power: float, runs: int) -> int | None:
    """The fewest tasks at which the bounds of a choice all clear their limits. A test is a noise and the distance."""
    variances = [noise.likely_variances(runs, 0.0) for noise, _ in tests]

    def chance(units: int) -> float:
        return 1 - sum(
            1 - _chance_to_clear(likely, distance, units, noise.widest_loss * noise.largest_unit, level)
            for likely, (noise, distance) in zip(variances, tests, strict=True)
        )

    units = bisect_left(range(_MOST_TO_SETTLE + 1), power, 2, key=chance)
    return math.ceil(units * max(noise.tasks_per_unit for noise, _ in tests)) if units <= _MOST_TO_SETTLE else None


def runs_needed(tests: Sequence[PlannedTest], difference: float, power: float) -> int | None:
    """The fewest runs of the same tasks that give every comparison the power. None if `MOST_RUNS` don't."""

    def weakest(runs: int) -> float:
        return min(test.power(difference, test.noise.units, runs) for test in tests)

    runs = bisect_left(range(MOST_RUNS + 1), power, 1, key=weakest)
    return runs if runs <= MOST_RUNS else None
