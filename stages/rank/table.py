"""A run's trials as arrays, from which every comparison takes its sample."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from worthit.spec.logged import LOGGED
from worthit.stages.rank.costs import Costs
from worthit.stats.levels import Array
from worthit.stats.monitor import Monitor
from worthit.stats.sample import Mask, Sample, Side
from worthit.warehouse.facts import Facts


@dataclass(frozen=True)
class ScoreTable:
    task_ids: list[str]
    """One for each row of a side."""
    groups: NDArray[np.int64]
    sides: dict[str, Side]
    repetitions: Sequence[int] = ()
    """One for each column of a side."""

    def sample(self, subject: str, reference: str) -> Sample:
        return Sample(self.sides[subject], self.sides[reference], self.groups)

    def rows_of(self, task_ids: Collection[str]) -> Mask:
        wanted = set(task_ids)
        return np.array([task_id in wanted for task_id in self.task_ids], bool)

    def side_of(self, means: Mapping[str, float]) -> Side:
        """For scores of which only each task's mean is kept."""
        return Side.of_scores(np.array([means.get(task_id, np.nan) for task_id in self.task_ids])[:, None])


def score_table(facts: Facts, costs: Costs, task_ids: Sequence[str] | None = None, score: str = "score") -> ScoreTable:
    """Of these tasks, or of all. `score` names the column of the trials that is compared."""
    task_ids = list(facts.task_ids if task_ids is None else task_ids)
    trials = costs.priced(facts.trials).with_columns(score=score, is_unjudged=False)
    if score == "score":
        trials = pl.concat([trials, facts.partial_blocks], how="diagonal_relaxed")
    else:
        trials = trials.drop_nulls("score")
    rows = pl.DataFrame({"task_id": task_ids}, {"task_id": pl.String}).with_row_index("row")
    placed = trials.join(rows, on="task_id").with_columns(column=pl.col("repetition").rank("dense") - 1)
    shape = len(task_ids), max(1, placed["column"].n_unique())
    sides = {name: side_of_trials(placed.filter(subject=name), shape, costs.limits.get(name)) for name in facts.kinds}
    sides |= {name: _counted_once(sides[name]) for name, kind in facts.kinds.items() if kind == LOGGED}
    if facts.pairs and (rival := facts.primary_baseline):
        is_paired = np.isin(task_ids, facts.paired_tasks)
        sides = {name: replace(side, is_win_rate=is_paired) for name, side in sides.items()} | {
            rival: sides[rival].even_in(is_paired)
        }
    return ScoreTable(
        task_ids, group_numbers(task_ids, facts.groups, facts.monitor), sides, sorted(placed["repetition"].unique())
    )


def field_tables(facts: Facts, costs: Costs) -> dict[str, ScoreTable]:
    """For each field of the expected objects. A run's only field is its whole score."""
    scores, tables = facts.answers.field_scores, {}
    if scores.is_empty() or scores["field"].n_unique() < 2:
        return {}
    for (field,), own in scores.group_by("field", maintain_order=True):
        with_field = replace(facts, trials=facts.trials.join(own, on="trial_id"))
        tables[str(field)] = score_table(with_field, costs, score="field_score")
    return tables


def group_numbers(task_ids: list[str], groups: Mapping[str, str], monitor: Monitor | None) -> NDArray[np.int64]:
    """They count up in the order in which a monitor reads the groups."""
    names = [groups[group[0]] for group in monitor.order] if monitor else dict.fromkeys(groups.values())
    numbers = dict(zip(names, itertools.count()))
    return np.array([numbers[groups[task_id]] for task_id in task_ids], np.int64)


def as_far_as_read(sample: Sample, table: ScoreTable, monitor: Monitor, task_ids: Collection[str]) -> Sample:
    """What a sequential test may use: later tasks were finished only because they were quick."""
    is_read = table.rows_of(task_ids)
    return Sample(sample.mine.only(is_read), sample.theirs.only(is_read), sample.groups, monitor.largest_group)


def _counted_once(side: Side) -> Side:
    """Every repetition has the same logged answer. Counted as several, it would make chance look like a difference."""
    is_first = np.arange(side.scores.shape[1]) == 0
    tried, unjudged = (is_first & cells.any(axis=1, keepdims=True) for cells in (side.tried, side.unjudged))
    return replace(side, scores=np.where(is_first, side.means[:, None], np.nan), tried=tried, unjudged=unjudged)


def side_of_trials(trials: pl.DataFrame, shape: tuple[int, int], cost_limit: float | None = None) -> Side:
    """Each trial has its `row` and its `column`."""
    places = trials["row"].to_numpy(), trials["column"].to_numpy()

    def spread(values: pl.Series | float) -> Array:
        cells = np.full(shape, np.nan)
        cells[places] = values.cast(pl.Float64).to_numpy() if isinstance(values, pl.Series) else values
        return cells

    return Side(
        scores=spread(trials["score"]),
        tried=spread(1.0) == 1,
        unjudged=spread(trials["is_unjudged"]) == 1,
        costs=spread(trials["expense"]),
        latencies=spread(trials["duration_ms"]),
        cost_limit=cost_limit,
    )
