"""The regression gate: whether a subject does worse than its reference on these very tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from worthit.spec.gate import GateSettings, highest_ratio
from worthit.spec.task import OVERALL
from worthit.stages.rank.slices import Slice
from worthit.stats.levels import ALPHA, EQUAL_WITHIN, Array, Claim, shown_together
from worthit.stats.permutation import least_p, p_higher
from worthit.stats.ratios import p_above_one
from worthit.stats.sample import Sample, Side, row_means

FALSE_ALARMS = ALPHA / 2
"""For all subjects, slices and limits together."""
POOLED_FALSE_ALARMS = 0.015
"""Only nights that passed are pooled, which lifts the reference a little. Set by simulation to make up for that."""

Measure = Literal["score", "missing", "cost", "latency"]

# How each subject's part of the false alarms is divided. The slices share theirs.
_WEIGHTS: dict[Measure, float] = {"score": 30, "missing": 5, "cost": 2, "latency": 1}
_SLICES_WEIGHT = 30


@dataclass(frozen=True)
class Held:
    """One subject against its reference."""

    subject: str
    sample: Sample
    is_worse: bool = False
    """By the sequential test, which stops a run before the exact one could tell."""


@dataclass(frozen=True)
class GateTest:
    subject: str
    measure: Measure
    bucket: str
    tasks: int
    before: float
    after: float
    """Means over those tasks: the score, the share of trials without one, the cost, or the time in milliseconds."""
    claim: Claim
    is_beyond_limit: bool
    is_shown: bool = False
    """Whether it got worse, by more than chance explains."""

    @property
    def has_failed(self) -> bool:
        return self.is_shown and self.is_beyond_limit


def gate_tests(
    held: Sequence[Held], slices: Sequence[Slice], limits: GateSettings, *, is_pooled: bool = False
) -> list[GateTest]:
    """Each subject's tests. One fails if its change is beyond the limit, and is not chance."""
    tests = [test for one in held for test in _tests(one, slices, limits)]
    is_shown = shown_together([test.claim for test in tests], POOLED_FALSE_ALARMS if is_pooled else FALSE_ALARMS)
    return [replace(test, is_shown=shown) for test, shown in zip(tests, is_shown, strict=True)]


def _tests(held: Held, slices: Sequence[Slice], limits: GateSettings) -> Iterator[GateTest]:
    sample, scored = held.sample, held.sample.scored()

    def of_scores(bucket: str, own: Sample, claim: Claim) -> GateTest:
        tasks, before, after = paired_means(own.theirs.scores, own.mine.scores)
        is_beyond = before - after > limits.max_score_drop + EQUAL_WITHIN
        return GateTest(held.subject, "score", bucket, tasks, before, after, claim, is_beyond)

    parts = {part.name: own for part in slices if (own := scored.on(part.rows)).observed.any()}
    # A slice of all the tasks would only repeat the overall test.
    parts = {name: own for name, own in parts.items() if own.observed.sum() < scored.observed.sum()}
    for name, own in parts.items():
        yield of_scores(name, own, _fall(own, _SLICES_WEIGHT / len(parts)))
    if scored.observed.any():
        claim = Claim(0.0, _WEIGHTS["score"]) if held.is_worse else _fall(scored, _WEIGHTS["score"])
        yield of_scores(OVERALL, scored, claim)
    answered = replace(sample, mine=_has_score(sample.mine), theirs=_has_score(sample.theirs))
    tasks, before, after = paired_means(1 - answered.theirs.scores, 1 - answered.mine.scores)
    if (before or after) and scored.observed.any():  # With no score left, there is nothing to compare.
        is_beyond = after - before > limits.max_score_drop + EQUAL_WITHIN
        claim = _fall(answered, _WEIGHTS["missing"])
        yield GateTest(held.subject, "missing", OVERALL, tasks, before, after, claim, is_beyond)
    rises: list[tuple[Measure, str, Array, Array]] = [
        ("cost", limits.max_cost_rise, sample.mine.costs, sample.theirs.costs),
        ("latency", limits.max_latency_rise, sample.mine.latencies, sample.theirs.latencies),
    ]
    for measure, rise, mine, theirs in rises:
        tasks, before, after = paired_means(theirs, mine)
        if tasks and (limit := highest_ratio(rise)):
            claim = _rise(Sample.of_scores(mine, limit * theirs, sample.groups), _WEIGHTS[measure])
            is_beyond = after > limit * before * (1 + EQUAL_WITHIN)
            yield GateTest(held.subject, measure, OVERALL, tasks, before, after, claim, is_beyond)


def _fall(sample: Sample, weight: float) -> Claim:
    mirrored = sample.mirrored()
    return Claim(p_higher(mirrored), weight, least_p(mirrored))


def _rise(amounts: Sample, weight: float) -> Claim:
    """The ratio's test finds a rise across few tasks, and the exact one a rise that repeats on a few of many."""
    mine, theirs = amounts.mine.scores, amounts.theirs.scores
    by_ratio = p_above_one(amounts, mine, theirs)
    unit = max(np.nanmax(mine), np.nanmax(theirs)) or 1.0  # The exact test's tolerance is made for scores.
    return Claim(
        min(1.0, 2 * min(by_ratio, p_higher(Sample.of_scores(mine / unit, theirs / unit, amounts.groups)))), weight
    )


def _has_score(side: Side) -> Side:
    return Side.of_scores(np.where(np.isnan(side.scores), np.where(side.unscored, 0.0, np.nan), 1.0))


def paired_means(before: Array, after: Array) -> tuple[int, float, float]:
    """The number of tasks that have a value on both sides, and each side's mean over them."""
    by_task = np.column_stack([row_means(before), row_means(after)])
    both = by_task[~np.isnan(by_task).any(axis=1)]
    first, second = both.mean(axis=0).round(12).tolist() if len(both) else (0.0, 0.0)
    return len(both), first, second
