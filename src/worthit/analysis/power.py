"""The chance that a verdict finds a true difference, and the tasks and runs that it takes to reach a given chance."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from worthit.analysis.fragile import unseen_share
from worthit.analysis.noise import Noise
from worthit.analysis.paired import ALPHA

MOST_RUNS = 100
FINEST_DIFFERENCE = 0.001

_MOST_TASKS = 10**9
_MOST_TO_SETTLE = 10**6


@dataclass(frozen=True)
class Comparison:
    noise: Noise
    family_size: int

    @property
    def level(self) -> float:
        """Holm's strictest step: the one that a subject must pass if it alone differs."""
        return ALPHA / self.family_size

    @property
    def fewest_tasks(self) -> int:
        return fewest_tasks(self.level)

    def power(self, difference: float, tasks: int, runs: float) -> float:
        """Averaged over the variances that may be true. Taking a pilot's estimate as exact would promise too much."""
        if tasks < self.fewest_tasks:
            return 0.0
        expected = difference * np.sqrt(tasks / self.noise.likely_variances(runs, difference))
        # A shifted t stands in for the noncentral one, which scipy gives as NaN far in its tail.
        return float(special.stdtr(tasks - 1, expected - self._critical(tasks)).mean())

    def detectable(self, power: float) -> float | None:
        """The least difference that these tasks find. None if there is none on a scale of 0 to 1."""
        differences = [round(step * FINEST_DIFFERENCE, 9) for step in range(1, round(1 / FINEST_DIFFERENCE))]
        tasks, runs = self.noise.tasks, self.noise.runs
        place = bisect_left(differences, power, key=lambda difference: self.power(difference, tasks, runs))
        return differences[place] if place < len(differences) else None

    def is_beyond_repetitions(self, difference: float, power: float) -> bool:
        """Whether these tasks differ so much that endless runs of them would still fall short."""
        tasks = self.noise.tasks
        if not self.noise.repetition_variance or tasks < self.fewest_tasks:
            return self.power(difference, tasks, self.noise.runs) < power
        errors = self._critical(tasks) + float(special.stdtrit(tasks - 1, power))
        return difference < errors * math.sqrt(self.noise.least_task_variance / tasks)

    def _critical(self, tasks: int) -> float:
        return float(special.stdtrit(tasks - 1, 1 - self.level / 2))


def fewest_tasks(level: float) -> int:
    """With fewer, not even a win on every task by the same amount passes the sign test."""
    return math.floor(math.log2(2 / level)) + 1


def tasks_needed(comparisons: Sequence[Comparison], difference: float, power: float, runs: int) -> int:
    """The fewest tasks that give every comparison the power."""
    tasks = max(comparison.fewest_tasks for comparison in comparisons)
    for comparison in comparisons:
        if comparison.power(difference, tasks, runs) < power:
            tasks = bisect_left(range(_MOST_TASKS), power, tasks, key=lambda n: comparison.power(difference, n, runs))
    return tasks


def tasks_to_bound(tests: Sequence[tuple[Noise, float]], level: float, power: float, runs: int) -> int | None:
    """The fewest tasks at which one-sided bounds all clear their limits. A test is a noise and the distance to one."""
    variances = [(noise.likely_variances(runs, 0.0), distance) for noise, distance in tests]

    def chance(tasks: int) -> float:
        # The share of tasks that could be lost outright without any having been seen.
        unseen = unseen_share(tasks, level)
        misses = 0.0
        for variance, distance in variances:
            error = np.sqrt(variance / tasks)
            reach = np.hypot(special.ndtri(level) * error, unseen - 1 / tasks) + 1 / tasks
            misses += float(special.ndtr((reach - distance) / error).mean())
        return 1 - misses

    tasks = bisect_left(range(_MOST_TO_SETTLE + 1), power, 2, key=chance)
    return tasks if tasks <= _MOST_TO_SETTLE else None


def runs_needed(comparisons: Sequence[Comparison], difference: float, power: float) -> int | None:
    """The fewest runs of the same tasks that give every comparison the power. None if `MOST_RUNS` don't."""

    def weakest(runs: int) -> float:
        return min(comparison.power(difference, comparison.noise.tasks, runs) for comparison in comparisons)

    runs = bisect_left(range(MOST_RUNS + 1), power, 1, key=weakest)
    return runs if runs <= MOST_RUNS else None
