"""What an arena adds to a study of two: each configuration's passes through the tasks, and its winner rule."""

import dataclasses
import json
import math
import statistics
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

import polars as pl

from worthit.stages.rank.comparison import Comparison, Pair, compare
from worthit.stats.fixed import fixed_test
from worthit.warehouse.facts import Facts

Winner = Literal["left", "right", "none"]


@dataclass(frozen=True)
class Side:
    label: str
    run_id: str
    options: dict[str, Any]
    """The configuration, its digest, the agent, and the model, effort and budget as they were set."""
    tasks: list[str]
    """Those that are not left out."""
    trials: pl.DataFrame
    unfinished: frozenset[str] = frozenset()
    """The tasks with a trial that could not be made, on either side, as when its setup failed."""

    @property
    def verified(self) -> int:
        return int(self.trials["score"].sum())

    @property
    def reported_models(self) -> list[str]:
        return sorted(set(self.trials["model"].drop_nulls()))

    @property
    def left_out(self) -> list[str]:
        return sorted(self.unfinished.difference(self.tasks))

    @property
    def timed_tasks(self) -> list[str]:
        """Repetitions compare only on the same tasks. So one that some lack is not timed, unless all are such."""
        return [task for task in self.tasks if task not in self.unfinished] or self.tasks

    @cached_property
    def pass_durations_ms(self) -> list[float]:
        passes = self.in_whole_passes().trials.group_by("repetition").agg(pl.col("duration_ms").sum().round(6))
        return passes.sort("repetition")["duration_ms"].to_list()

    @property
    def spread(self) -> float | None:
        """The coefficient of variation of pass duration, by the sample standard deviation."""
        durations = self.pass_durations_ms
        if len(durations) < 2:
            return None
        return statistics.stdev(durations) / statistics.fmean(durations) if any(durations) else 0.0

    def in_whole_passes(self) -> "Side":
        tasks = self.timed_tasks
        trials = self.trials.filter(pl.col("task_id").is_in(tasks)).filter(pl.len().over("repetition") == len(tasks))
        return dataclasses.replace(self, tasks=tasks, trials=trials)


def sides_of(facts: Facts) -> list[Side]:
    trials = facts.trials.with_columns(tokens="reported_tokens")
    unfinished = frozenset(task for row in facts.caveats.rejected for task in row["tasks"])
    left_out = unfinished.difference(trials["task_id"])
    return [
        Side(
            label=row["subject"],
            run_id=facts.run["run_id"],
            options=json.loads(row["options"]) | {"model": row["model"]},
            tasks=[task for task in facts.task_ids if task not in left_out],
            trials=trials.filter(subject=row["subject"]),
            unfinished=unfinished,
        )
        for row in facts.subjects.to_dicts()
    ]


def on_common_ground(left: Side, right: Side) -> list[Side]:
    """For the sides of two runs. A part of a pass, or a task that one lacks, would give them different tasks."""
    tasks, unfinished = [task for task in left.tasks if task in right.tasks], left.unfinished | right.unfinished
    return [dataclasses.replace(side, tasks=tasks, unfinished=unfinished).in_whole_passes() for side in (left, right)]


class Win(NamedTuple):
    winner: Winner
    basis: Literal["checks", "success", "duration", "tie"]


def win_of(left: Side, right: Side, *, is_publishable: bool) -> Win:
    """Compares shares of verified trials, since two runs may have made different numbers of repetitions."""
    if not is_publishable:
        return Win("none", "checks")
    if lead := Fraction(left.verified, left.trials.height) - Fraction(right.verified, right.trials.height):
        return Win("left" if lead > 0 else "right", "success")
    if max(left.pass_durations_ms) < min(right.pass_durations_ms):
        return Win("left", "duration")
    if max(right.pass_durations_ms) < min(left.pass_durations_ms):
        return Win("right", "duration")
    return Win("none", "tie")


def right_against_left(row: Comparison, right: str, margin: float) -> Comparison:
    """The study's comparison, turned round if the right side was named as the baseline."""
    if row.subject == right:
        return row
    pair = Pair(row.family, row.bucket, right, row.subject, row.sample.mirrored())
    return compare([pair], fixed_test, margin, exact=True)[0]


def range_rule_odds(left_passes: int, right_passes: int) -> Fraction:
    """How often the durations of identical sides don't overlap: in 2 of all possible orders of their repetitions."""
    return Fraction(2, math.comb(left_passes + right_passes, left_passes))
