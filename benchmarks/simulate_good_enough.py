"""Measures how often `cheapestGoodEnough` names a subject that is more than the margin below the best.

    python benchmarks/simulate_good_enough.py [--sweeps 2000] [--seed 0]

It prints a table of docs/measurements.md. Every choice comes from the product's analysis code. The best subject is the
most expensive, and all others are just over the margin below it, so that naming any of them is wrong.
"""

import argparse
from types import SimpleNamespace

import numpy as np
from simulated import MEAN_SCORE, Case, as_trials, batches, markdown_row, subject_names

from worthit.analysis.good_enough import select, standings
from worthit.analysis.planning import tasks_to_settle
from worthit.spec.benchmark import DEFAULT_MARGIN

SIZES = [(subjects, tasks) for subjects in (2, 6, 24) for tasks in (30, 75, 125, 400)]
GAP = DEFAULT_MARGIN + 1e-4


def noisy(scores, difficulty, gap=GAP):
    def draw(rng, sweeps, subjects, tasks):
        case = Case(tasks, 1, scores, difficulty)
        chances = case.chances(rng, sweeps, subjects)
        chances[:, :-1] *= 1 - gap / MEAN_SCORE
        return case.draw(rng, chances)

    return draw


def collapsing(noise):
    """The others match the best, give or take `noise`, but each scores 0 on a few tasks of its own."""

    def draw(rng, sweeps, subjects, tasks):
        scores = 1 - noise * rng.random((sweeps, subjects, tasks, 1))
        scores[:, :-1] *= rng.random((sweeps, subjects - 1, tasks, 1)) > GAP / (1 - noise / 2)
        return scores

    return draw


WRONG = {
    "Binary": noisy("binary", "uneven"),
    "Rubric": noisy("rubric", "uneven"),
    "Collapse": collapsing(0.0),
    "Noisy collapse": collapsing(0.2),
}
ALL_EQUAL = noisy("rubric", "uneven", gap=0)


def choices(draw, subjects, tasks, sweeps, seed=0):
    """The subject that each sweep names, or None."""
    rng, names = np.random.default_rng([seed, subjects, tasks]), subject_names(subjects)
    costs = {name: place for place, name in enumerate(names)}
    for size in batches(sweeps, subjects**2 * tasks, most_trials=1_000_000):
        found = standings(as_trials(draw(rng, size, subjects, tasks)), names, ["sweep"])
        for sweep in found.partition_by("sweep", include_key=False):
            chosen = select(sweep, names, costs, DEFAULT_MARGIN).chosen
            yield chosen and chosen.subject


def wrong_share(draw, subjects, tasks, sweeps, seed=0):
    right = (None, subject_names(subjects)[-1])
    return np.mean([name not in right for name in choices(draw, subjects, tasks, sweeps, seed)])


def follow_plans(subjects, pilots, seed=0, tasks=48):
    """The median of the tasks that plans for 80% power ask for, and how often they then show the cheapest to do."""
    rng, names, asked, found = np.random.default_rng([seed, subjects]), subject_names(subjects), [], []
    for pilot in range(pilots):
        trials = as_trials(ALL_EQUAL(rng, 1, subjects, tasks))
        facts = SimpleNamespace(trials=trials, overall=names, run={"margin": DEFAULT_MARGIN})
        asked.append(tasks_to_settle(facts, names[0], 0.8, 1)[0])
        found.append(next(choices(ALL_EQUAL, subjects, asked[-1], 1, seed + pilot)) == names[0])
    return np.median(asked), np.mean(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sweeps", type=int, default=2000, help="With 2 subjects. More subjects get fewer.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(markdown_row(["Subjects", "Tasks", "Sweeps", *WRONG, "Named, if all are equal"]))
    print(markdown_row(["---"] * (4 + len(WRONG))))
    for subjects, tasks in SIZES:
        sweeps = max(1, options.sweeps // {2: 1, 6: 2, 24: 10}[subjects])
        shares = [wrong_share(draw, subjects, tasks, sweeps, options.seed) for draw in WRONG.values()]
        shares.append(np.mean([bool(name) for name in choices(ALL_EQUAL, subjects, tasks, sweeps, options.seed)]))
        print(markdown_row([subjects, tasks, sweeps, *(f"{100 * share:.1f}" for share in shares)]), flush=True)
    for subjects in (2, 6, 24):
        asked, found = follow_plans(subjects, max(1, options.sweeps // 10), options.seed)
        print(f"With {subjects} equal subjects, plans asked for {asked:.0f} tasks, and settled {found:.0%}.")


if __name__ == "__main__":
    main()
