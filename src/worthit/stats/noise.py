"""Splits the variance of a paired difference into the part that tasks bring and the part that repetitions bring."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from worthit.stats.fixed import LEAST_UNSEEN_LOSS, unseen_loss
from worthit.stats.levels import EQUAL_WITHIN, Array
from worthit.stats.sample import Sample, row_means

# A Fibonacci lattice: an even cover of two quantiles at once, so that a plan draws nothing at random.
_POINTS, _STRIDE = 233, 144
_QUANTILES = (np.arange(_POINTS) + 0.5) / _POINTS
_OTHER_QUANTILES = _QUANTILES[np.arange(_POINTS) * _STRIDE % _POINTS]


@dataclass(frozen=True)
class Noise:
    units: int
    """Groups of tasks. A task that is in no group is a unit of its own."""
    runs: float
    """The harmonic mean over the tasks, which differ in it when a run stopped early."""
    variance: float
    """Of the units' differences, each weighted by its size."""
    repetition_variance: float | None
    """Of the difference on one unit, from one repetition to the next. None if few tasks were repeated."""
    repetition_freedom: int
    is_pass_fail: bool
    is_rerun: bool = False
    """The subject is compared with itself, so all of the variance is that of repetitions."""
    unseen_loss: float = LEAST_UNSEEN_LOSS
    widest_loss: float = 1.0
    tasks_per_unit: float = 1.0
    largest_unit: float = 1.0
    """As a multiple of the mean size."""

    @property
    def task_variance(self) -> float | None:
        """What no number of repetitions takes away."""
        if self.repetition_variance is None:
            return None
        return max(0.0, round(self.variance - self.repetition_variance / self.runs, 12))

    @property
    def least_task_variance(self) -> float:
        """The true `task_variance` is above this nine times in ten."""
        return float(np.quantile(self._likely_task, 0.1))

    @property
    def never_varied(self) -> bool:
        return not (self.variance or self.repetition_variance)

    def likely_variances(self, runs: float, difference: float) -> Array:
        """Equally likely values of `variance` in a sweep of `runs`. The smaller this run, the wider they spread."""
        repetition = self._likely_repetition
        measured = self._likely_task + repetition / min(runs, self.runs)
        variances = np.minimum(measured, self._cautious_task + repetition / runs)
        # Passes and fails can't differ on average without varying, however well this run's happened to agree.
        least = difference * (1 - difference) * (self.is_pass_fail or self.never_varied)
        least /= self.tasks_per_unit * (runs if self.repetition_variance else 1)
        return np.clip(variances, max(least, EQUAL_WITHIN), self.largest_unit)

    @cached_property
    def _likely_repetition(self) -> Array:
        return _likely(self.repetition_variance or 0.0, max(1, self.repetition_freedom), _OTHER_QUANTILES)

    @cached_property
    def _likely_task(self) -> Array:
        total = _likely(0.0 if self.is_rerun else self.variance, self.units - 1, _QUANTILES)
        return np.maximum(total - self._likely_repetition / self.runs, 0.0)

    @cached_property
    def _cautious_task(self) -> Array:
        """More runs pay only if this part is small. A part of zero is often luck, so only those above count."""
        if self.is_rerun or not self.repetition_variance:
            return self._likely_task
        freedom, least = self.units - 1, self._likely_repetition / self.runs
        total = max(self.variance, self.repetition_variance / self.runs)
        above = special.chdtr(freedom, total * freedom / least).clip(1e-100)
        return np.maximum(_likely(total, freedom, above * _QUANTILES) - least, 0.0)


def _likely(estimate: float, freedom: int, quantiles: Array) -> Array:
    """The true variance, if its estimate's chi-square fell at each quantile."""
    return np.asarray(estimate * freedom / (2 * special.gammaincinv(freedom / 2, quantiles)))


def paired_noise(sample: Sample) -> Noise | None:
    """None with fewer than two units."""
    runs = min(sample.mine.scores.shape[1], sample.theirs.scores.shape[1])
    blocks = sample.mine.scores[:, :runs] - sample.theirs.scores[:, :runs]
    # Sides with no repetition in common, as two imports may be, still have their difference.
    blocks[:, 0] = np.where(np.isnan(row_means(blocks)), sample.differences, blocks[:, 0])
    return _noise(sample, sample.differences, blocks)


def rerun_noise(sample: Sample) -> Noise | None:
    """Of the sample's own side against a second run of itself. None without repetitions."""
    noise = _noise(sample, sample.mine.means, sample.mine.scores)
    if not noise or noise.repetition_variance is None:
        return None
    both = 2 * noise.repetition_variance
    return replace(noise, variance=both / noise.runs, repetition_variance=both, is_rerun=True)


def _noise(sample: Sample, means: Array, blocks: Array) -> Noise | None:
    """`means` has a value for each task, and `blocks` one for each task and repetition."""
    tasks = sample.observed
    sizes = sample.sums(np.ones(len(tasks)), tasks)
    if len(sizes) < 2:
        return None
    size = float(sizes.mean())
    between = sample.sums(means - means[tasks].mean(), tasks) / size
    deviations = np.nan_to_num(blocks - row_means(blocks)[:, None])
    within = np.array([sample.sums(column, tasks) for column in deviations.T]) / size
    runs = sample.sums((~np.isnan(blocks)).sum(axis=1), tasks) / sizes
    freedom, known = round(float((runs - 1).sum())), blocks[~np.isnan(blocks)]
    return Noise(
        units=len(sizes),
        runs=round(float(1 / (1 / runs).mean()), 9),
        variance=round(float(between.var(ddof=1)), 12),
        repetition_variance=round(float((within**2).sum() / freedom), 12) if 2 * freedom >= len(sizes) else None,
        repetition_freedom=freedom,
        is_pass_fail=bool((known == known.round()).all()),
        unseen_loss=unseen_loss(sample),
        widest_loss=sample.widest_loss,
        tasks_per_unit=size,
        largest_unit=float(sizes.max()) / size,
    )
