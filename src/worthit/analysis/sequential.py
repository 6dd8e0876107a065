"""The comparisons of a run that stops when the answer is clear. The scheduler and the rank stage both use them.

A comparison reads the tasks in the seeded order, and only as far as the first that is unfinished, because quick tasks
finish first and are no fair sample. So its verdict depends on the scores alone, and not on when they came.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import polars as pl

from worthit.analysis.betting import Bet, Span
from worthit.analysis.paired import PAIR
from worthit.spec.digest import digest
from worthit.spec.task import OVERALL

AGAINST = "against"
"""The family that compares each subject with its own scores in an earlier run."""
LEAST_LEAD, LEAD_SHARE = 8, 0.25
_READ_AT_ONCE = 256
_FIGURES = dict.fromkeys(("paired_delta", "p_value", "p_adjusted", "ci_low", "ci_high"), pl.Float64)

Scores = Mapping[str, Mapping[str, float]]
"""By subject and task: the mean over repetitions."""


def seeded_order(task_ids: Iterable[str]) -> list[str]:
    """Stored runs rest on this recipe, so it never changes. Added tasks leave the others in the same order."""
    return sorted(task_ids, key=lambda task_id: digest("order", task_id))


@dataclass
class Comparison:
    family: str
    subject: str
    reference: str
    bet: Bet
    is_awaited: bool
    """The run goes on until it is settled."""
    reach: int = 0
    """How many tasks of the order it has passed."""
    observed: dict[str, float] = field(default_factory=dict)
    """The difference on each of those tasks where both sides have a score."""

    @property
    def is_open(self) -> bool:
        return self.bet.verdict == "inconclusive"

    @property
    def tasks(self) -> int:
        return len(self.bet.differences)

    @property
    def sides(self) -> list[str]:
        """The subjects whose trials it needs."""
        return [self.subject] if self.family == AGAINST else [self.subject, self.reference]

    def row(self) -> dict[str, Any]:
        low, high = self.bet.interval(self.tasks) if self.tasks else (None, None)
        return {
            **{key: getattr(self, key) for key in ("family", "subject", "reference", "tasks")},
            "verdict": self.bet.verdict,
            "paired_delta": round(fmean(self.observed.values()), 12) + 0.0 if self.observed else None,
            "ci_low": low,
            "ci_high": high,
        }


class SequentialTest:
    def __init__(self, task_ids: Iterable[str], runs: int, margin: float) -> None:
        self.order = seeded_order(task_ids)
        self.comparisons: list[Comparison] = []
        self._runs, self._margin = runs, margin
        self._places = {task_id: place for place, task_id in enumerate(self.order)}
        self._scores: dict[tuple[str, str], dict[int, float | None]] = defaultdict(dict)
        self._earlier: Scores = {}

    def compare(self, pairs: Sequence[tuple[str, str, str]]) -> None:
        """Each is a family, a subject and its reference, and all share one error rate."""
        self.comparisons += [
            Comparison(*pair, Bet(self._margin, len(pairs)), is_awaited=pair[1] not in self._earlier) for pair in pairs
        ]

    def compare_with_earlier(self, run_id: str, earlier: Scores) -> None:
        """Call it first. The run then waits for no other comparison of these subjects."""
        self._earlier = earlier
        self.comparisons += [
            Comparison(AGAINST, subject, run_id, Bet(self._margin, len(earlier)), is_awaited=True)
            for subject in earlier
        ]

    def without_comparisons(self) -> "SequentialTest":
        """The same scores, to be put to other comparisons."""
        test = SequentialTest(self.order, self._runs, self._margin)
        test._scores = self._scores
        return test

    def record(self, trials: Iterable[tuple[str, str, int, float | None]]) -> None:
        """Takes a subject, task, repetition and score (None if rejected or unscored) each, and reads on."""
        for subject, task_id, repetition, score in trials:
            self._scores[subject, task_id][repetition] = score
        for comparison in self.comparisons:
            while comparison.is_open and self._advance(comparison):
                pass

    @property
    def awaited(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.is_awaited]

    @property
    def unfinished(self) -> list[Comparison]:
        """Those that the run waits for, and that have tasks left."""
        return [each for each in self.awaited if each.is_open and each.reach < len(self.order)]

    def subjects_for(self, task_id: str) -> set[str]:
        """Those whose score on this task some comparison may yet read."""
        return {
            subject
            for comparison in self.awaited
            if comparison.is_open and (comparison.family != AGAINST or task_id in self._earlier[comparison.subject])
            for subject in comparison.sides
        }

    def is_near(self, task_id: str) -> bool:
        """Work far ahead of the scores is wasted if they settle the matter, so its lead is a share of them."""
        reach = min((comparison.reach for comparison in self.unfinished), default=0)
        return self._places[task_id] < reach + max(LEAST_LEAD, LEAD_SHARE * reach)

    def tasks_used(self, subject: str) -> int:
        return max((each.tasks for each in self.comparisons if subject in each.sides), default=0)

    def means_of(self, subject: str) -> dict[str, float]:
        """By task, up to the first that it has not finished."""
        means = {}
        for task_id in self.order:
            if (scores := self._finished(subject, task_id)) is None:
                if subject not in self._earlier or task_id in self._earlier[subject]:
                    break
            elif scores:
                means[task_id] = fmean(scores)
        return means

    def verdicts(self) -> pl.DataFrame:
        """With the columns of `paired_verdicts`. There are no p values."""
        rows = [comparison.row() | {"bucket": OVERALL, "method": "sequential"} for comparison in self.comparisons]
        words = dict.fromkeys((*PAIR, "verdict", "method"), pl.String)
        return pl.DataFrame(rows, schema={**words, "tasks": pl.Int64, **_FIGURES})

    def _advance(self, comparison: Comparison) -> bool:
        """Reads some further tasks, and says whether there may be more."""
        start, read = comparison.reach, []
        for task_id in self.order[start : start + _READ_AT_ONCE]:
            if (sides := self._sides(comparison, task_id)) is None:
                break
            comparison.reach += 1
            if any(sides):  # A task that is lost for both favours neither.
                read.append((task_id, *sides))
        if read:
            before, their_runs = comparison.tasks, 1 if comparison.family == AGAINST else self._runs
            comparison.bet.add([_difference(mine, self._runs, theirs, their_runs) for _, mine, theirs in read])
            used = read[: comparison.tasks - before]
            comparison.observed |= {id: fmean(mine) - fmean(theirs) for id, mine, theirs in used if mine and theirs}
        return comparison.reach == start + _READ_AT_ONCE

    def _sides(self, comparison: Comparison, task_id: str) -> tuple[list[float], list[float]] | None:
        mine = self._finished(comparison.subject, task_id)
        if comparison.family != AGAINST:
            theirs = self._finished(comparison.reference, task_id)
        elif task_id in (earlier := self._earlier[comparison.subject]):
            theirs = [earlier[task_id]]
        else:
            return [], []
        return None if mine is None or theirs is None else (mine, theirs)

    def _finished(self, subject: str, task_id: str) -> list[float] | None:
        """Its scores, once every repetition has ended."""
        scores = self._scores.get((subject, task_id), {})
        return sorted(score for score in scores.values() if score is not None) if len(scores) == self._runs else None


def _difference(mine: list[float], my_runs: int, theirs: list[float], their_runs: int) -> Span:
    """A missing score may be anything from 0 to 1. Leaving it out would favour a side that loses its bad answers."""
    known = sum(mine) / my_runs - sum(theirs) / their_runs
    return known - (1 - len(theirs) / their_runs), known + (1 - len(mine) / my_runs)
