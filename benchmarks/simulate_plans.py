"""Follows the advice of `worthit plan` after many made-up pilots, and counts how often the gain is then found.

    python benchmarks/simulate_plans.py [--pilots 300] [--seed 0]

It prints the figures of measurements.md. One subject is truly ahead by the difference to detect. The sweep that
follows keeps the pilot's tasks, adds new ones if told to, and draws every trial afresh.
"""

import argparse
import dataclasses
import itertools

import numpy as np
from simulated import BASELINE, CRITERIA, Case, design_of, markdown_row, print_header, subject_names

from worthit.spec.benchmark import DEFAULT_MARGIN
from worthit.stats.fixed import fixed_test
from worthit.stats.noise import paired_noise
from worthit.stats.power import PlannedTest, runs_needed, tasks_needed

DETECT, POWER = 0.05, 0.8
CASES = [Case(tasks, runs, scores) for tasks, runs, scores in itertools.product((12, 48), (1, 3), CRITERIA)]
OWN_SHARES = (0.0, 0.1)
"""The share of tasks on which a subject has a chance of its own, unrelated to the others'."""


def chances_of(case, rng, subjects, own_share):
    shared = case.chances(rng, subjects)
    own = np.concatenate([case.chances(rng) for _ in range(subjects)])
    chances = np.where(rng.random(shared.shape) < own_share, own, shared)
    chances[1] = case.improved(chances[1], DETECT)
    return chances


def samples_of(scores):
    table = design_of(scores).table
    return [table.sample(name, BASELINE) for name in subject_names(len(scores))[1:]]


def follow_advice(case, patterns, own_share, pilots, seed=0):
    """For each kind of advice, the tasks or runs that each pilot asked for, and whether the gain was then found."""
    rng, subjects = case.generator(seed), patterns + 1

    def is_found(known, tasks, runs):
        more = dataclasses.replace(case, tasks=max(0, tasks - case.tasks), runs=runs)
        chances = np.concatenate([known[:, :tasks], chances_of(more, rng, subjects, own_share)], axis=1)
        return fixed_test(samples_of(more.draw(rng, chances)), DEFAULT_MARGIN)[0].verdict == "better"

    outcomes = {"tasks": [], "runs": []}
    for _ in range(pilots):
        known = chances_of(case, rng, subjects, own_share)
        tests = [PlannedTest(paired_noise(sample), patterns) for sample in samples_of(case.draw(rng, known))]
        tasks = tasks_needed(tests, DETECT, POWER, case.runs)
        outcomes["tasks"].append((tasks, is_found(known, tasks, case.runs)))
        if case.runs > 1 and (runs := runs_needed(tests, DETECT, POWER)):
            outcomes["runs"].append((runs, is_found(known, case.tasks, runs)))
    return {advice: np.array(rows).reshape(-1, 2) for advice, rows in outcomes.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pilots", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    columns = ["Pilot", "Scores", "Own tasks", "Tasks asked for", "Found", "Found, of 4", "Runs offered", "Found"]
    print_header(columns)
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
