"""Follows the advice of `worthit plan` after many made-up pilots, and counts how often the gain is then found.

    python benchmarks/simulate_plans.py [--pilots 1000] [--seed 0]

It prints a table of docs/measurements.md. One subject is truly ahead by the difference to detect. The sweep that
follows keeps the pilot's tasks, adds new ones if told to, and draws every trial afresh.
"""

import argparse
import dataclasses
import itertools

import numpy as np
import polars as pl
from simulated import BASELINE, CRITERIA, Case, as_trials, improved, markdown_row, subject_names

from worthit.analysis.noise import paired_noise
from worthit.analysis.paired import paired_verdicts, task_differences
from worthit.analysis.power import Comparison, runs_needed, tasks_needed
from worthit.analysis.verdicts import pairs_to_test
from worthit.spec.benchmark import DEFAULT_MARGIN

DETECT, POWER = 0.05, 0.8
CASES = [Case(tasks, runs, scores, "uneven") for tasks, runs, scores in itertools.product((12, 48), (1, 3), CRITERIA)]
OWN_SHARES = (0.0, 0.1)
"""The share of tasks on which a subject has a chance of its own, unrelated to the others'."""
PILOTS_AT_ONCE = 25


def chances_of(case, rng, pilots, subjects, own_share):
    shared = case.chances(rng, pilots, subjects)
    own = case.chances(rng, pilots * subjects, 1).reshape(shared.shape)
    chances = np.where(rng.random(shared.shape) < own_share, own, shared)
    chances[:, 1] = improved(chances[:, 1], DETECT)
    return chances


def follow_advice(case, patterns, own_share, pilots, seed=0):
    """For each kind of advice, the tasks or runs that each pilot asked for, and whether the gain was then found."""
    rng, subjects = case.generator(seed), patterns + 1
    pairs = pairs_to_test(subject_names(subjects), [], BASELINE).filter(family="overall")

    def sweep(known, tasks, runs):
        more = dataclasses.replace(case, tasks=max(0, tasks - case.tasks), runs=runs)
        chances = np.concatenate([known[None, :, :tasks], chances_of(more, rng, 1, subjects, own_share)], axis=2)
        return as_trials(more.draw(rng, chances))

    outcomes = {"tasks": [], "runs": []}
    for start in range(0, pilots, PILOTS_AT_ONCE):
        chances = chances_of(case, rng, min(PILOTS_AT_ONCE, pilots - start), subjects, own_share)
        noises = paired_noise(as_trials(case.draw(rng, chances)), pairs, ["sweep"])
        sweeps = {"tasks": [], "runs": []}
        for pilot, known in enumerate(chances):
            comparisons = [Comparison(noises[pilot, *pair], patterns) for pair in pairs.iter_rows()]
            tasks = tasks_needed(comparisons, DETECT, POWER, case.runs)
            sweeps["tasks"].append(sweep(known, tasks, case.runs).with_columns(sweep=pilot, asked=tasks))
            if case.runs > 1 and (runs := runs_needed(comparisons, DETECT, POWER)):
                sweeps["runs"].append(sweep(known, case.tasks, runs).with_columns(sweep=pilot, asked=runs))
        for advice, trials in sweeps.items():
            outcomes[advice] += found(pl.concat(trials), pairs) if trials else []
    return {advice: np.array(rows).reshape(-1, 2) for advice, rows in outcomes.items()}


def found(trials, pairs):
    by = ["sweep", "asked"]
    verdicts = paired_verdicts(task_differences(trials, pairs, by), DEFAULT_MARGIN, by).filter(subject="s1")
    return verdicts.select("asked", pl.col("verdict") == "better").rows()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pilots", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    columns = ["Pilot", "Scores", "Own tasks", "Tasks asked for", "Found", "Found, of 4", "Runs offered", "Found"]
    print(markdown_row(columns), markdown_row(["---"] * len(columns)), sep="\n")
    for case, own_share in itertools.product(CASES, OWN_SHARES):
        one, four = (follow_advice(case, patterns, own_share, options.pilots, options.seed) for patterns in (1, 4))
        cells = [
            f"{case.tasks} × {case.runs}",
            case.scores,
            f"{own_share:.0%}",
            f"{np.median(one['tasks'][:, 0]):,.0f}",
            f"{one['tasks'][:, 1].mean():.0%}",
            f"{four['tasks'][:, 1].mean():.0%}",
            f"{len(one['runs']) / options.pilots:.0%}",
            f"{one['runs'][:, 1].mean():.0%}" if len(one["runs"]) else "–",
        ]
        print(markdown_row(cells), flush=True)


if __name__ == "__main__":
    main()
