"""Replays `worthit optimize` on ten models' recorded answers, and on simulated candidates just beyond the margin.

    python benchmarks/replay_search.py mmlu_pro_answers [--searches 200]

The folder has `answers.csv`, with the letter that each model chose, and `prices.csv`, which begins with the baseline.
Each search has an order of its own. Its rounds, the `cascade` pattern, the sequential test and the decision are
worthit's own. Only the calls and the warehouse are left out. The script prints the figures of measurements.md.
"""

import argparse
import asyncio
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from simulated import markdown_row, print_header

from worthit.flows.optimize.rounds import split
from worthit.patterns.cascade import cascade
from worthit.spec.benchmark import DEFAULT_MARGIN, Settings
from worthit.spec.search import Cascades, Search
from worthit.stages.generate.stop_rules import BLOCKS_PER_SLOT
from worthit.stages.rank.confirmation import confirm, next_turn
from worthit.stages.rank.families import Design, all_comparisons
from worthit.stages.rank.search import after_a_round
from worthit.stages.rank.searched import in_pooled_slices, searched
from worthit.stages.rank.slices import category_slices
from worthit.stages.rank.table import ScoreTable, group_numbers
from worthit.stats.monitor import Monitor, seeded_order
from worthit.stats.ratios import cost_ratio
from worthit.stats.sample import Side
from worthit.warehouse.facts import SearchFacts

AT_ONCE = BLOCKS_PER_SLOT * Settings().concurrency
"""The blocks that a run has in progress. They are paid for even if an earlier one settles the test."""
AGAIN = "-again"


@dataclass(frozen=True, eq=False)
class Recorded:
    """Each model gives the same letter every time, and an empty one where none could be read."""

    expected: np.ndarray
    categories: list[str]
    letters: dict[str, np.ndarray]
    prices: dict[str, float]
    """The baseline's comes first."""
    has_cascades: bool = True

    @property
    def baseline(self):
        return next(iter(self.prices))

    @functools.cached_property
    def tasks(self):
        task_ids = list(map(str, range(len(self.expected))))
        return pl.DataFrame({"task_id": task_ids, "group": task_ids, "category": self.categories, "labels": None})

    @functools.cache  # noqa: B019
    def run(self, first, second=None):
        """The score and the cost on each task, of a model or of the cascade that begins with two."""
        if not second:
            return (self.letters[first] == self.expected) * 1.0, np.full(len(self.expected), self.prices[first])
        models = {"first": first, "second": second.removesuffix(AGAIN), "escalate": self.baseline}
        handles = [Replaying(self, models, row) for row in range(len(self.expected))]

        async def answers():
            return [await cascade(None, handle, pair=True, compare=["choice"]) for handle in handles]

        return (np.array(asyncio.run(answers())) == self.expected) * 1.0, np.array([it.cost for it in handles])


@dataclass
class Replaying:
    data: Recorded
    models: dict[str, str]
    row: int
    cost: float = 0

    async def solve(self, brief, role):
        self.cost += self.data.prices[self.models[role]]
        return str(self.data.letters[self.models[role]][self.row])


class Ended(NamedTuple):
    spent_share: float
    """Of what all models on all tasks would cost."""
    delta: float | None = None
    cost_ratio: float | None = None
    """These two are the choice's on the whole data set."""
    is_saving_covered: bool = False
    confirming_tasks: int = 0


def one_search(data, seed, margin=DEFAULT_MARGIN):
    search, found, spent = searching(data, seed, margin)
    row, confirming = confirming_in_turn(data, search, found, seed, margin)
    share = (spent + confirming) / (sum(data.prices.values()) * len(data.expected))
    if not row:
        return Ended(share)
    setup = search.setup(row.subject)
    (scores, costs), (their_scores, their_costs) = data.run(setup.first, setup.second), data.run(data.baseline)
    ratio, stated = costs.sum() / their_costs.sum(), cost_ratio(row.sample)
    is_covered = stated.low - 1e-6 <= ratio <= stated.high + 1e-6
    return Ended(share, scores.mean() - their_scores.mean(), ratio, is_covered, row.tasks)


def searching(data, seed, margin):
    baseline, *models = data.prices
    resamples = {
        name: name + AGAIN for name in models if data.has_cascades and 2 * data.prices[name] < data.prices[baseline]
    }
    cascades = Cascades(members=models, resamples=resamples, escalation_model=baseline, compare=["choice"])
    search = Search(
        baseline=baseline,
        rounds=split(seeded_order({id: id for id in data.tasks["task_id"]}, seed), margin).rounds,
        cascades=cascades if data.has_cascades else None,
        candidates=[*models, *resamples.values()],
        rounds_begun=1,
    )
    trials = []
    while search.is_searching:
        task_ids = search.rounds[search.rounds_begun - 1]
        rows = list(map(int, task_ids))
        for subject in (baseline, *search.candidates):
            model = subject.removesuffix(AGAIN)
            own = {"subject": subject, "task_id": task_ids, "output": data.letters[model][rows], "duration_ms": 1.0}
            trials.append(
                pl.DataFrame(own | {"score": data.run(model)[0][rows], "cost_usd": float(data.prices[model])})
            )
        tasks = data.tasks.filter(pl.col("task_id").is_in(list(search.begun_tasks)))
        found = searched(search, SearchFacts(tasks, [baseline, *search.candidates], pl.concat(trials)), [])
        search = after_a_round(search, found, margin, is_last=search.rounds_begun == len(search.rounds))
    return search, found, pl.concat(trials)["cost_usd"].sum()


def confirming_in_turn(data, search, found, seed, margin):
    """The comparison of the set-up that is confirmed, if one is, and what the tests cost."""
    fresh = data.tasks.filter(~pl.col("task_id").is_in(list(search.task_ids)))
    task_ids = fresh["task_id"].to_list()
    rows, groups = list(map(int, task_ids)), {id: id for id in task_ids}
    categories = dict(fresh.select("task_id", "category").iter_rows())
    runs = {it.name: data.run(it.first, it.second) for it in map(search.setup, [search.baseline, *search.finalists])}
    has_run = {name: np.zeros(len(data.expected), bool) for name in runs}
    monitor, row = Monitor(groups, 1, margin, [categories], seed), None
    monitor.confirm(search.finalists, search.baseline, 0)
    while search and search.finalists and not row:
        monitor.contests[search.finalists_begun - 1].is_awaited = True
        for start in range(0, len(monitor.order), AT_ONCE):
            blocks = [id for [id] in monitor.order[start : start + AT_ONCE]]
            trials = [(name, id) for id in blocks for name in monitor.subjects_for(id) if not has_run[name][int(id)]]
            for name, id in trials:
                has_run[name][int(id)] = True
            if trials:
                monitor.record((name, id, 1, runs[name][0][int(id)]) for name, id in trials)
        sides = {name: side_of(*runs[name], has_run[name], rows) for name in runs}
        table = ScoreTable(task_ids, group_numbers(task_ids, groups, monitor), sides)
        design = Design(table, list(runs), search.baseline, margin, categories=category_slices(fresh), monitor=monitor)
        comparisons = all_comparisons(design) + in_pooled_slices(search, found, fresh, table, margin)
        costs = {name: runs[name][1][done].mean() for name, done in has_run.items() if done.any()}
        decision = confirm(search, monitor, comparisons, costs, margin)
        if decision.action == "use":
            row = next(it for it in comparisons if (it.family, it.subject) == ("overall", decision.subject))
        search = next_turn(search, decision)
    return row, sum(runs[name][1][done].sum() for name, done in has_run.items())


def side_of(scores, costs, has_run, rows):
    scores, costs = (np.where(has_run, values, np.nan)[rows, None] for values in (scores, costs))
    return Side(scores, has_run[rows, None], np.zeros_like(has_run[rows, None]), costs, costs * np.nan)


def read_recorded(folder):
    answers = pl.read_csv(folder / "answers.csv", infer_schema=False).fill_null("")
    prices = dict(pl.read_csv(folder / "prices.csv").iter_rows())
    letters = {model: answers[model].to_numpy() for model in prices}
    return Recorded(answers["expected"].to_numpy(), answers["category"].to_list(), letters, prices)


def just_beyond_the_margin(rng, tasks=5000, candidates=24, gap=DEFAULT_MARGIN + 0.001):
    """Tasks are mostly easy or hard. Over all tasks of this kind, each candidate is `gap` below the baseline."""
    mean = 0.7
    chances = rng.beta(mean, 1 - mean, tasks)
    prices = {"baseline": 1.0} | {f"c{n}": price for n, price in enumerate(np.linspace(0.05, 0.8, candidates))}
    letters = {
        name: np.where(rng.random(tasks) < chances * (1 - (name != "baseline") * gap / mean), "A", "B")
        for name in prices
    }
    return Recorded(np.full(tasks, "A"), ["general"] * tasks, letters, prices, has_cascades=False)


def print_replay(ended):
    chosen = [it for it in ended if it.cost_ratio]
    spent, covered = [it.spent_share for it in ended], np.mean([it.is_saving_covered for it in chosen])
    figures = {
        "Searches that confirm a set-up": f"{len(chosen) / len(ended):.1%}",
        "The median choice's cost, as a share of the baseline's": f"{np.median([it.cost_ratio for it in chosen]):.1%}",
        "Its difference in score on the full data": f"{np.median([it.delta for it in chosen]):+.3f}",
        "The median number of fresh tasks that confirm it": f"{np.median([it.confirming_tasks for it in chosen]):,.0f}",
        "Spend, as a share of all models on all tasks: median, mean, 90th percentile": (
            f"{np.median(spent):.1%}, {np.mean(spent):.1%}, {np.quantile(spent, 0.9):.1%}"
        ),
        "Searches that name a set-up which is more than the margin below on the full data": (
            f"{sum(it.delta < -DEFAULT_MARGIN for it in chosen) / len(ended):.1%}"
        ),
        "Intervals of the saving that contain the full data's": f"{covered:.1%}",
    }
    for row in figures.items():
        print(markdown_row(row), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--searches", type=int, default=200)
    options = parser.parse_args()
    data, seeds = read_recorded(options.folder), range(1, options.searches + 1)
    print_header(["Figure", "Measured"])
    print_replay([one_search(data, seed) for seed in seeds])
    named = [one_search(just_beyond_the_margin(np.random.default_rng(seed)), seed).cost_ratio for seed in seeds]
    print(markdown_row(["Simulated searches that name one of 24 candidates", f"{np.mean(list(map(bool, named))):.1%}"]))


if __name__ == "__main__":
    main()
