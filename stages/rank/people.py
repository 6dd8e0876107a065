"""Each difference from the baseline as people would score it, and whether that rules out the judge's verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.people_scores import drawn_in_order, people_scores
from worthit.stages.rank.slices import Slice
from worthit.stats.correction import FEWEST_GROUPS, Correction, Labelled
from worthit.warehouse.facts import Facts


@dataclass(frozen=True)
class Corrected:
    judged: Comparison
    correction: Correction
    is_ruled_out: bool
    """Whether the people's interval rules out what the judge's verdict claims."""
    more_labels: int | None
    """The further tasks whose labels would settle it. None if it takes more tasks than the run has."""

    @property
    def is_confirmed(self) -> bool:
        return self.more_labels == 0 and not self.is_ruled_out


@dataclass(frozen=True)
class ByPeople:
    labelled_tasks: int
    skipped_tasks: int
    uncounted_tasks: int
    """Those that are labelled only in part, or out of turn."""
    overall: list[Corrected]
    corrections: dict[tuple[str, str], Correction]
    """By a slice's name, or `overall`, and by subject."""


def by_people(facts: Facts, comparisons: Sequence[Comparison], slices: Sequence[Slice]) -> ByPeople | None:
    """`comparisons` are those with the baseline, on all tasks."""
    if not (facts.people and facts.people.labels["is_random"].any()):
        return None
    scores = people_scores(facts, facts.people)
    filed = set(scores.filter("is_filed")["task_id"])
    drawn = drawn_in_order(facts.people, filed)
    overall, corrections = [], {}
    for row in comparisons:
        tasks, seen = _labelled(facts, scores, row, drawn, filed), row.sample.observed
        if not tasks.on(seen).is_labelled.any():
            continue
        correction = corrections[OVERALL, row.subject] = Correction(tasks.on(seen), _leeway(row))
        overall.append(_against_the_judge(row, correction, facts.run["margin"]))
        # A run that stops early has no interval of a fixed size for a slice.
        for part in () if facts.monitor else slices:
            own = tasks.on(seen & part.rows)
            if part.rows.all() or own.labelled_groups >= FEWEST_GROUPS:
                corrections[part.name, row.subject] = Correction(own)
    counted = filed | {task_id for task_id, is_answered in drawn.items() if is_answered}
    begun = set(facts.people.questions.drop_nulls("mark")["task_id"])
    if not (counted or begun):  # The labels are about another judging's criteria.
        return None
    return ByPeople(
        len(counted), len(drawn.keys() - counted), len(begun - counted - drawn.keys()), overall, corrections
    )


def _labelled(facts: Facts, scores: pl.DataFrame, row: Comparison, drawn: dict[str, bool], filed: set[str]) -> Labelled:
    mine, theirs = (scores.filter(subject=name) for name in (row.subject, row.reference))
    # If a team's sample leaves out a subject, only that subject's failures would seem to have labels.
    in_file = [side.filter(pl.col("task_id").is_in(filed), ~pl.col("is_certain")) for side in (mine, theirs)]
    if any(side.height and not side["given"].count() for side in in_file):
        filed = set()
    people, judged = (pl.col(name) - pl.col(f"{name}_right") for name in ("people", "score"))
    is_given = pl.col("given").is_not_null() | pl.col("given_right").is_not_null()
    is_whole = people.is_not_null().all()
    # A team may have scored only one repetition. Those that need no person would then weigh too much.
    is_used = people.is_not_null() & (is_whole | is_given)
    by_task = (
        mine.join(theirs, on=["task_id", "repetition"])
        .group_by("task_id")
        .agg(
            people=people.filter(is_used).mean(),
            judged_alike=judged.filter(is_used).mean(),
            is_certain=(pl.col("is_certain") & pl.col("is_certain_right") & ~is_given).all(),
            is_whole=is_whole,
        )
    )
    is_drawn, is_filed = pl.col("task_id").is_in(list(drawn)), pl.col("task_id").is_in(filed)
    tasks = (
        facts.tasks.select("task_id")
        .join(by_task, on="task_id", how="left", maintain_order="left")
        .with_columns(pl.col("is_certain", "is_whole").fill_null(False))
        .with_columns(people=pl.when(is_filed | (is_drawn & pl.col("is_whole"))).then("people"))
        .with_columns(is_skipped=is_drawn & ~pl.col("is_whole"))
    )
    return Labelled(
        judged=row.sample.differences,
        **{name: np.asarray(tasks[name]) for name in ("people", "judged_alike", "is_certain", "is_skipped")},
        groups=row.sample.groups,
        scale=row.sample.widest_loss,
    )


def _leeway(row: Comparison) -> tuple[float, float] | None:
    """A sequential run stopped where the judge's scores looked clear, and only its own interval allows for that."""
    if row.method == "fixed" or row.paired_delta is None or row.ci_low is None or row.ci_high is None:
        return None
    return row.paired_delta - row.ci_low, row.ci_high - row.paired_delta


def _against_the_judge(row: Comparison, correction: Correction, margin: float) -> Corrected:
    def is_settled(low: float, high: float) -> bool:
        if _is_ruled_out(row, low, high, margin):
            return True
        if row.is_cheaper and row.verdict not in ("better", "worse"):
            return low >= -margin or high < -margin
        return low > 0 or high < 0 or max(-low, high) <= margin

    is_ruled_out = _is_ruled_out(row, correction.low, correction.high, margin)
    return Corrected(row, correction, is_ruled_out, correction.more_labels(is_settled))


def _is_ruled_out(row: Comparison, low: float, high: float, margin: float) -> bool:
    """Labels never show a difference of exactly 0. So a win is also ruled out if they allow 0 and no such win."""
    least, most = -1 if row.ci_low is None else row.ci_low, 1 if row.ci_high is None else row.ci_high
    if row.verdict == "better" and low <= 0 and high < max(least, 0):
        return True
    if row.verdict == "worse" and high >= 0 and low > min(most, 0):
        return True
    # The judge shows it to be no more than the margin below, or above, and people show that it is.
    return high < -margin <= least or most <= margin < low
