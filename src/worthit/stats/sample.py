"""Two sides' trials on the same tasks, and the independent units that a test reads from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from worthit.spec.pairs import TIE, are_saturated
from worthit.stats.levels import EQUAL_WITHIN, Array

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Side:
    """One subject's trials. A row is a task, a column is a repetition, and NaN is no value."""

    scores: Array
    tried: Mask
    """A trial that was tried and has no score may be missing because it was hard. One never started says nothing."""
    unjudged: Mask
    """Of those, the ones that were answered and never put to the judge."""
    costs: Array
    latencies: Array
    cost_limit: float | None = None
    """The most that one trial is allowed to cost."""
    is_even: Mask | None = None
    """By task: whether it is the rival in a pair. It then scores a tie, and the other side's score says who won."""
    is_win_rate: Mask | None = None
    """By task: whether its score says how it did against such a rival."""

    @classmethod
    def of_scores(cls, scores: Array, tried: Mask | None = None) -> "Side":
        unknown, tried = np.full(scores.shape, np.nan), ~np.isnan(scores) if tried is None else tried
        return cls(scores, tried, np.zeros_like(tried), unknown, unknown)

    @classmethod
    def pooled(cls, sides: Sequence["Side"]) -> "Side":
        """Several subjects as one. An average over only those that have a cost would not be the cost of all."""
        costs = np.hstack([side.costs for side in sides])
        is_priced = not any(np.isnan(side.costs).all() for side in sides)
        return cls(
            scores=np.hstack([side.scores for side in sides]),
            tried=np.hstack([side.tried for side in sides]),
            unjudged=np.hstack([side.unjudged for side in sides]),
            costs=costs if is_priced else np.full(costs.shape, np.nan),
            latencies=np.hstack([side.latencies for side in sides]),
            cost_limit=max((side.cost_limit for side in sides if side.cost_limit), default=None),
            is_win_rate=next((side.is_win_rate for side in sides if side.is_win_rate is not None), None),
        )

    def on(self, tasks: Mask) -> "Side":
        rows = np.flatnonzero(tasks)  # Much quicker to take than a mask, and a run has hundreds of slices.
        return Side(
            self.scores.take(rows, axis=0),
            self.tried.take(rows, axis=0),
            self.unjudged.take(rows, axis=0),
            self.costs.take(rows, axis=0),
            self.latencies.take(rows, axis=0),
            self.cost_limit,
            None if self.is_even is None else self.is_even[tasks],
            None if self.is_win_rate is None else self.is_win_rate[tasks],
        )

    def even_in(self, tasks: Mask | None) -> "Side":
        return replace(self, is_even=tasks if tasks is not None and tasks.any() else None)

    def only(self, tasks: Mask) -> "Side":
        """With the scores of these tasks alone. What the others cost is still known."""
        rows = tasks[:, None]
        scores = np.where(rows, self.scores, np.nan)
        return replace(self, scores=scores, tried=self.tried & rows, unjudged=self.unjudged & rows)

    @cached_property
    def is_lost(self) -> Mask:
        """By task: whether it was rejected, or got no valid score, every time."""
        return np.asarray(np.isnan(self.means) & ~by_column(self.unjudged).any(axis=1))

    @property
    def unscored(self) -> Mask:
        """The trials that were rejected, or that the judge failed on."""
        return self.tried & ~self.unjudged & np.isnan(self.scores)

    @cached_property
    def means(self) -> Array:
        return row_means(self.scores)

    def filled(self, missing: float) -> Array:
        """The scores, with this value for each trial that was tried and has none."""
        return np.where(self.tried & np.isnan(self.scores), missing, self.scores)

    @cached_property
    def least(self) -> Array:
        return row_means(self.filled(0))

    @cached_property
    def most(self) -> Array:
        return row_means(self.filled(1))


class Units(NamedTuple):
    """For each group: its tasks, and the least and the most that its mean difference can be."""

    sizes: Array
    lows: Array
    highs: Array
    largest: float


@dataclass(frozen=True)
class Sample:
    mine: Side
    theirs: Side
    groups: NDArray[np.int64]
    """Each task's group, as a number from 0. Units come in the order of these numbers."""
    largest_group: int | None = None
    """Given where it has to be fixed before the tasks are read."""

    @classmethod
    def of_scores(cls, mine: Array, theirs: Array, groups: NDArray[np.int64] | None = None) -> "Sample":
        return cls(Side.of_scores(mine), Side.of_scores(theirs), np.arange(len(mine)) if groups is None else groups)

    def on(self, tasks: Mask) -> "Sample":
        return replace(self, mine=self.mine.on(tasks), theirs=self.theirs.on(tasks), groups=self.groups[tasks])

    def mirrored(self) -> "Sample":
        return replace(self, mine=self.theirs, theirs=self.mine)

    def scored(self) -> "Sample":
        """As if the trials without a score had never been tried."""
        mine, theirs = (Side.of_scores(side.scores).even_in(side.is_even) for side in (self.mine, self.theirs))
        return replace(self, mine=mine, theirs=theirs)

    @property
    def is_paired(self) -> Mask:
        """The tasks on which a judge compared the two sides' outputs with each other."""
        masks = [side.is_even for side in (self.mine, self.theirs) if side.is_even is not None]
        return masks[0] if masks else np.zeros(len(self.groups), bool)

    @property
    def is_saturated(self) -> bool:
        """Whether both sides nearly always beat a third, or lose to it. However much they differ, they score alike."""
        if self.mine.is_win_rate is None or self.theirs.is_win_rate is None:
            return False
        tasks = self.observed & self.mine.is_win_rate
        return bool(tasks.any()) and are_saturated(*(side.means[tasks].mean() for side in (self.mine, self.theirs)))

    @property
    def widest_loss(self) -> float:
        """The most by which one side can lose a task."""
        return TIE if self.is_paired.any() and self.is_paired.all() else 1.0

    @cached_property
    def counted(self) -> Mask:
        """The tasks that both sides tried. One that is lost for both favours neither."""
        is_lost = self.mine.is_lost & self.theirs.is_lost
        return ~(is_lost | np.isnan(self.mine.least) | np.isnan(self.theirs.least))

    @cached_property
    def observed(self) -> Mask:
        """The tasks that have a score on both sides."""
        return ~np.isnan(self.mine.means - self.theirs.means)

    @property
    def differences(self) -> Array:
        """By task, and NaN where it is not observed."""
        return snapped(self.mine.means - self.theirs.means)

    @property
    def delta(self) -> float | None:
        """A mean over tasks, however large their groups are."""
        return round(float(self.differences[self.observed].mean()), 12) + 0.0 if self.observed.any() else None

    def units(self) -> Units:
        sizes = self.sums(np.ones(len(self.groups)), self.counted)
        lows = self.sums(self.mine.least - self.theirs.most, self.counted) / sizes
        highs = self.sums(self.mine.most - self.theirs.least, self.counted) / sizes
        return Units(sizes, snapped(lows), snapped(highs), self.largest_group or float(sizes.max(initial=1)))

    def sums(self, values: Array, tasks: Mask) -> Array:
        return group_sums(self.groups, values, tasks)


def group_sums(groups: NDArray[np.int64], values: Array, tasks: Mask) -> Array:
    """Of the values of these tasks, for each group that has one of them."""
    own, values = groups[tasks], values[tasks]
    if (own[1:] > own[:-1]).all():  # Usually, each task is a group of its own.
        return np.asarray(values, float)
    return np.asarray(np.bincount(own, values)[np.bincount(own) > 0], float)


def by_column(values: NDArray[Any]) -> NDArray[Any]:
    """The same values, laid out by column. Rows are short, so a sum over each row is then several times as quick."""
    return np.asfortranarray(values)


def row_means(values: Array) -> Array:
    """NaN for a row with no value."""
    values = by_column(values)
    counts = (~np.isnan(values)).sum(axis=1)
    return np.asarray(np.nansum(values, axis=1) / np.where(counts, counts, np.nan))


def snapped(differences: Array) -> Array:
    return np.where(abs(differences) <= EQUAL_WITHIN, 0.0, differences)
