"""The trials of a search as arrays, and what a cascade would have done on its tasks."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from worthit.spec.search import Search, Setup
from worthit.spec.short_answers import short_answer
from worthit.stages.rank.comparison import Comparison, Pair, compare, with_tasks
from worthit.stages.rank.slices import Slice, all_slices, partial_slices
from worthit.stages.rank.table import ScoreTable, group_numbers, side_of_trials
from worthit.stats.fixed import fixed_test
from worthit.stats.sample import Mask, Sample, Side
from worthit.warehouse.facts import SearchFacts

POOLED_SLICE = "pooled-slice"
_MOST_UNKNOWN = 0.5
"""A first round may have only ten trials, so one dropped connection must not hide a subject's cost."""


@dataclass(frozen=True)
class Searched:
    tasks: pl.DataFrame
    columns: Sequence[str]
    """The declared slices."""
    table: ScoreTable
    baseline: Side
    answers: Mapping[str, NDArray[np.str_]]
    """By candidate, the short answer to each task. It is empty where there is none."""
    has_output: Mapping[str, Mask]

    @functools.cached_property
    def slices(self) -> list[Slice]:
        return partial_slices(all_slices(self.tasks, self.columns))

    def agree(self, first: str, second: str) -> Mask:
        return np.asarray((self.answers[first] == self.answers[second]) & (self.answers[first] != ""))

    def sample(self, first: str, second: str | None = None) -> Sample:
        """Of a candidate, or of the cascade that begins with two, against the baseline."""
        mine = self._cascade(first, second) if second else self.table.sides[first]
        return Sample(mine, self.baseline, self.table.groups)

    def _cascade(self, first_name: str, second_name: str) -> Side:
        """The two are asked side by side, and a request that fails ends the trial."""
        first, second, baseline = self.table.sides[first_name], self.table.sides[second_name], self.baseline
        agrees = self.agree(first_name, second_name)[:, None]
        is_answered = (self.has_output[first_name] & self.has_output[second_name])[:, None]
        return replace(
            first,
            scores=np.where(agrees, first.scores, np.where(is_answered, baseline.scores, 0)),
            tried=first.tried & second.tried & baseline.tried,
            costs=first.costs + second.costs + np.where(agrees, 0, baseline.costs),
            latencies=np.maximum(first.latencies, second.latencies) + np.where(agrees, 0, baseline.latencies),
        )


def searched(search: Search, stored: SearchFacts, columns: Sequence[str]) -> Searched:
    task_ids = stored.tasks["task_id"].to_list()
    is_priced = pl.col("cost_usd").is_null().mean().over("subject") <= _MOST_UNKNOWN
    # The confirmation would hold a rejected request against a candidate.
    is_lost = pl.col("output").is_null() & (pl.col("subject") != search.baseline)
    placed = stored.trials.join(stored.tasks.select("task_id").with_row_index("row"), on="task_id").with_columns(
        column=0,
        is_unjudged=False,
        expense=pl.when(is_priced).then("cost_usd"),
        score=pl.when(is_lost).then(0.0).otherwise("score"),
    )
    sides, answers, has_output = {}, {}, {}
    for name in stored.subjects:
        own = placed.filter(subject=name)
        sides[name] = side_of_trials(own, (len(task_ids), 1))
        if (how := search.cascades) and name != search.baseline:
            outputs = list(map(dict(own.select("task_id", "output").iter_rows()).get, task_ids))
            found = (short_answer(output or "", how.compare, how.labels, how.ignore) for output in outputs)
            answers[name] = np.array([answer or "" for answer in found], object)
            has_output[name] = np.array([output is not None for output in outputs])
    groups = group_numbers(task_ids, dict(stored.tasks.select("task_id", "group").iter_rows()), None)
    table = ScoreTable(task_ids, groups, sides)
    return Searched(stored.tasks, columns, table, sides[search.baseline], answers, has_output)


def in_pooled_slices(
    search: Search, found: Searched, fresh_tasks: pl.DataFrame, fresh: ScoreTable, margin: float
) -> list[Comparison]:
    """Each tested finalist in each slice, on the fresh tasks and the search's together.

    Either half of a rare slice may be too small to show a failure. These can only rule a finalist out, so they need
    no fresh tasks, and no allowance for stopping early.
    """
    slices = partial_slices(all_slices(pl.concat([fresh_tasks, found.tasks]), found.columns))
    groups = np.concatenate([fresh.groups, found.table.groups + len(fresh.groups)])

    def of(setup: Setup) -> list[Comparison]:
        halves = fresh.sample(setup.name, search.baseline), found.sample(setup.first, setup.second)
        mine, theirs = np.vstack([it.mine.scores for it in halves]), np.vstack([it.theirs.scores for it in halves])
        whole = Sample.of_scores(mine, theirs, groups)
        pairs = [
            Pair(POOLED_SLICE, part.name, setup.name, search.baseline, whole.on(part.rows & whole.observed))
            for part in slices
        ]
        return compare(with_tasks(pairs), functools.partial(fixed_test, is_sparse=True), margin)

    return [row for setup in search.begun_finalists for row in of(setup)]
