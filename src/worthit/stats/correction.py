"""A difference as people would score it, from a judge's scores on all tasks and people's on a random few.

This is prediction-powered inference (arXiv 2311.01453). The judge's differences, times a weight, predict the people's.
The labelled tasks show how far off that prediction is on average, and the estimate is corrected by that much.
"""

import bisect
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import special

from worthit.stats.agreement import rate_interval
from worthit.stats.levels import ALPHA, EQUAL_WITHIN, Array
from worthit.stats.sample import Mask, Units, group_sums

FEWEST_GROUPS = 10
"""On fewer labelled groups, a weight would fit their noise."""


@dataclass(frozen=True)
class Labelled:
    """Each array has one entry for each task. The values are differences between two subjects."""

    judged: Array
    people: Array
    """NaN where the task has no labels from a random sample."""
    judged_alike: Array
    """The judge's, on just those repetitions that people labelled."""
    is_certain: Mask
    """No judge had a part in it, so there is nothing to correct."""
    is_skipped: Mask
    """It was drawn and not labelled, perhaps because it was hard."""
    groups: NDArray[np.int64]
    scale: float = 1
    """The largest difference that a task can have."""

    def on(self, tasks: Mask) -> "Labelled":
        names = ("judged", "people", "judged_alike", "is_certain", "is_skipped", "groups")
        return replace(self, **{name: getattr(self, name)[tasks] for name in names})

    @cached_property
    def is_labelled(self) -> Mask:
        return ~np.isnan(self.people) & ~self.is_certain

    @property
    def labelled_groups(self) -> int:
        return len(np.unique(self.groups[self.is_labelled]))


class Correction:
    """Needs one labelled task at least. `leeway` is how far a sequential test's interval reaches below and above."""

    def __init__(self, tasks: Labelled, leeway: tuple[float, float] | None = None) -> None:
        self._tasks = tasks
        self.labelled = int(tasks.is_labelled.sum())
        self.unlabelled = int((~tasks.is_certain).sum()) - self.labelled
        self.weight = _weight(tasks) if self.unlabelled else 0.0
        self._errors = tasks.people - self.weight * tasks.judged_alike
        self._mean_error = float(self._errors[tasks.is_labelled].mean())
        predicted = np.where(tasks.is_certain, tasks.judged, self.weight * tasks.judged + self._mean_error)
        self.delta = self._on_the_scale(float(predicted.mean()))
        deviations = group_sums(tasks.groups, (predicted - predicted.mean()) / len(predicted), np.isfinite(predicted))
        self._leeway = leeway or (_half_width(deviations),) * 2
        self.low, self.high = self._interval(self._units(tasks.is_labelled | tasks.is_skipped))

    def more_labels(self, is_settled: Callable[[float, float], bool]) -> int | None:
        """How many more tasks need labels if those go like these. None if all of the run's would not be enough."""
        if is_settled(self.low, self.high):
            return 0
        seen = self._units(self._tasks.is_labelled)

        def would_settle(more: int) -> bool:
            count = math.ceil(len(seen.sizes) * (1 + more / self.labelled))
            sizes, errors = np.resize(seen.sizes, count), np.resize(seen.lows, count)
            errors += self._mean_error - np.average(errors, weights=sizes)
            return is_settled(*self._interval(Units(sizes, errors, errors, seen.largest)))

        needed = bisect.bisect_left(range(1, self.unlabelled + 1), True, key=would_settle) + 1
        return needed if needed <= self.unlabelled else None

    def _units(self, drawn: Mask) -> Units:
        """The errors of the prediction. People might have given a skipped task any scores."""
        tasks = self._tasks
        sizes = group_sums(tasks.groups, np.ones(len(drawn)), drawn)
        lows, highs = (
            group_sums(tasks.groups, np.where(tasks.is_labelled, self._errors, end - self.weight * tasks.judged), drawn)
            for end in (-tasks.scale, tasks.scale)
        )
        return Units(sizes, lows / sizes, highs / sizes, float(sizes.max()))

    def _interval(self, errors: Units) -> tuple[float, float]:
        """The doubt about the mean error and that about the mean prediction are uncorrelated, so their squares add."""
        share, scale = float((~self._tasks.is_certain).mean()), self._tasks.scale
        below = self._mean_error - _lower_bound(errors, scale)
        above = -_lower_bound(errors._replace(lows=-errors.highs), scale) - self._mean_error
        under, over = self._leeway
        low, high = self.delta - math.hypot(share * below, under), self.delta + math.hypot(share * above, over)
        return self._on_the_scale(low), self._on_the_scale(high)

    def _on_the_scale(self, difference: float) -> float:
        return round(max(-self._tasks.scale, min(self._tasks.scale, difference)), 7) + 0.0


def _weight(tasks: Labelled) -> float:
    """The slope of people's differences on the judge's, which makes the errors smallest."""
    if tasks.labelled_groups < FEWEST_GROUPS:
        return 0.0
    judged, people = (
        group_sums(tasks.groups, values - values[tasks.is_labelled].mean(), tasks.is_labelled)
        for values in (tasks.judged_alike, tasks.people)
    )
    spread = judged @ judged
    return float(np.clip(judged @ people / spread, 0, 1)) if spread > EQUAL_WITHIN else 0.0


def _lower_bound(errors: Units, scale: float) -> float:
    """Errors are rare, and a plain t interval would trust labels that happened to meet few of them, or none.

    So the spread includes one more group that is wholly wrong. And the bound is at least as far out as the share of
    such groups that these labels could have missed altogether.
    """
    mean, total = float(np.average(errors.lows, weights=errors.sizes)), errors.sizes.sum()
    half_width = _half_width(errors.sizes * (errors.lows - mean) / total, scale * errors.largest / total)
    return mean - max(half_width, scale * rate_interval(0, len(errors.sizes))[1])


def _half_width(deviations: Array, unseen: float = 0) -> float:
    """Of the t interval of a mean. `deviations` has how far each group moves that mean."""
    if (count := len(deviations)) < 2:
        return math.inf
    variance = (deviations @ deviations + unseen**2) * count / (count - 1)
    return float(special.stdtrit(count - 1, 1 - ALPHA / 2)) * math.sqrt(variance)
