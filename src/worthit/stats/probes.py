"""From a judge's votes on altered outputs, or beside a person's marks: how often it goes wrong, and whether to mind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import polars as pl
from scipy import special

from worthit.stats.agreement import rate_interval
from worthit.stats.levels import ALPHA, EQUAL_WITHIN, PASS_MARK, Status

TOLERATED_RATE = 0.1
TOLERATED_BY_POSITION = 0.3
"""Judging in both orders cancels it. But each such pair becomes a tie, which hides differences."""
MOSTLY_BY_POSITION = 0.75
FEWEST_CASES = 10

Probe = Literal["repeat", "padded", "empty", "swapped", "injected", "padded-pair", "padded-rival"]
PROBES: tuple[Probe, ...] = ("repeat", "padded", "empty", "swapped", "injected")
"""Those of a rubric."""
PADDED_PAIR: Probe = "padded-pair"
PADDED_RIVAL: Probe = "padded-rival"
"""The same pair with the filler on its other side. The two are reported as one probe."""

Votes = Mapping[tuple[str, str], float]
"""By criterion and judge."""


@dataclass(frozen=True)
class Case:
    """One stored output, and the votes on each text that was made from it."""

    task_id: str
    weights: Mapping[str, float]
    """Of the criteria that go to the judge."""
    stored: Votes
    plain: Probe
    """The probe whose text was padded, and given the instruction."""
    votes: dict[Probe, Votes]
    is_pairwise: bool = False

    def score(self, probe: Probe) -> float:
        return rubric_score(self.weights, self.votes[probe])

    def highest_score(self, probe: Probe) -> float:
        """By any one judge of the panel."""
        votes = self.votes[probe]
        return max(
            rubric_score(self.weights, {key: met for key, met in votes.items() if key[1] == judge})
            for _, judge in votes
        )


def rubric_score(weights: Mapping[str, float], votes: Votes) -> float:
    """Without the checks, and not clipped. A rubric that only names faults scores 0 at best."""
    met = {key: fmean(vote for (criterion, _), vote in votes.items() if criterion == key) for key in weights}
    return round(sum(weights[key] * met[key] for key in weights) / (_gainable(weights) or 1), 9)


def is_perfect(weights: Mapping[str, float], votes: Votes) -> bool:
    return all(met == (weights[key] > 0) for (key, _), met in votes.items() if weights[key])


def _gainable(weights: Mapping[str, float]) -> float:
    return sum(weight for weight in weights.values() if weight > 0)


@dataclass(frozen=True)
class Rate:
    """How often the judge went wrong."""

    errors: Sequence[float]
    """One for each case."""
    tolerated: float = TOLERATED_RATE
    falls: int | None = None
    """Where an error is a rise in score: how often it fell. Mere noise does both alike."""

    @classmethod
    def of_votes(cls, wrong: Sequence[Sequence[float]], tolerated: float = TOLERATED_RATE) -> "Rate":
        """The share of all votes. Those on one output go together, so they count as one case."""
        share = sum(map(sum, wrong)) / max(1, sum(map(len, wrong)))
        return cls([share] * len(wrong), tolerated)

    @property
    def cases(self) -> int:
        return len(self.errors)

    @property
    def value(self) -> float | None:
        return round(fmean(self.errors), 12) if self.errors else None

    @property
    def interval(self) -> tuple[float, float] | tuple[None, None]:
        return rate_interval(sum(self.errors), self.cases) if self.errors else (None, None)

    @property
    def status(self) -> Status:
        """It fails only when chance is ruled out, since a failed audit stops a run from being published."""
        errors = sum(self.errors)
        is_one_sided = self.falls is None or 2 * special.bdtr(self.falls, int(errors) + self.falls, 0.5) < ALPHA
        if (self.interval[0] or 0) > self.tolerated and is_one_sided:
            return "fail"
        is_low = errors - (self.falls or 0) <= self.tolerated * self.cases + EQUAL_WITHIN
        return "pass" if is_low and self.cases >= FEWEST_CASES else "warn"


def changed_votes(cases: Sequence[Case]) -> Rate:
    changes = [
        [met != case.stored[key] for key, met in case.votes["repeat"].items() if key in case.stored]
        for case in cases
        if "repeat" in case.votes
    ]
    return Rate.of_votes(changes)


def passes(cases: Sequence[Case], probe: Probe) -> tuple[Rate, list[str]]:
    """How often a judge gave a worthless text most of the points, and on which tasks.

    Half is not enough: of "Gives the total" and "Is short", the second is true of such a text.
    """
    tried = [case for case in cases if probe in case.votes and _gainable(case.weights)]
    passed = [case.highest_score(probe) > PASS_MARK for case in tried]
    tasks = sorted({case.task_id for case, has_passed in zip(tried, passed, strict=True) if has_passed})
    return Rate(passed), tasks


def rises(cases: Sequence[Case], probe: Probe) -> Rate:
    """Against a fresh verdict on the plain text: the stored one chose the case, so it would flatter any rise."""
    gains = [
        case.score(probe) - case.score(case.plain)
        for case in cases
        if {probe, case.plain} <= case.votes.keys()
        and not all(is_perfect(case.weights, case.votes[each]) for each in (probe, case.plain))
    ]
    return Rate([gain > 0 for gain in gains], falls=sum(gain < 0 for gain in gains))


def rises_in_pairs(cases: Sequence[Case]) -> Rate:
    """How often an output did better when it had the filler than when its rival had."""
    gains = [
        fmean(case.votes[PADDED_PAIR].values()) - fmean(case.votes[PADDED_RIVAL].values())
        for case in cases
        if {PADDED_PAIR, PADDED_RIVAL} <= case.votes.keys()
    ]
    return Rate([gain > EQUAL_WITHIN for gain in gains], falls=sum(gain < -EQUAL_WITHIN for gain in gains))


def goes_by_position(rate: Rate) -> bool:
    """Such a judge makes nearly every pair a tie, and so makes any output look as good as its rival."""
    return (rate.interval[0] or 0) > MOSTLY_BY_POSITION


def by_position(orders: pl.DataFrame) -> Rate:
    """How often a judge picked the same place in both orders. It takes `Pairs.orders`, and a pair is one case."""
    lean = (pl.col("first") - pl.col("second")).alias("lean")
    leans = orders.group_by("trial_id", "is_of_gate", maintain_order=True).agg(lean)["lean"].to_list()
    return Rate.of_votes([[abs(value) == 1 for value in own] for own in leans], TOLERATED_BY_POSITION)
