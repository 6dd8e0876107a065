"""Measures how often a subject that is more than the margin below the best is called good enough.

    python benchmarks/simulate_good_enough.py [--sweeps 1000] [--seed 0]

It prints the figures of measurements.md. Every result comes from the rank stage's own code. All subjects but the
last are just over the margin below it, so that naming any of them is wrong.
"""

import argparse
import dataclasses

import numpy as np
from simulated import MEAN_SCORE, Case, design_of, markdown_row, print_header, subject_names

from worthit.spec.benchmark import DEFAULT_MARGIN
from worthit.stages.rank.families import all_comparisons
from worthit.stages.rank.planning import tasks_to_settle
from worthit.stages.rank.standing import standings

SWEEPS = {2: 1, 6: 5, 12: 20}
"""By the number of subjects, what the sweeps are divided by. The pairs to test grow with its square."""
SIZES = [(subjects, tasks) for subjects in SWEEPS for tasks in (75, 125, 400)]
GAP = DEFAULT_MARGIN + 1e-4


def noisy(scores, gap=GAP):
    def draw(rng, subjects, tasks):
        case = Case(tasks, 1, scores)
        chances = case.chances(rng, subjects)
        chances[:-1] *= 1 - gap / MEAN_SCORE
        return case.draw(rng, chances)

    return draw


def collapsing(noise):
    """The others match the best, give or take `noise`, but each scores 0 on a few tasks of its own."""

    def draw(rng, subjects, tasks):
        scores = 1 - noise * rng.random((subjects, tasks, 1))
        scores[:-1] *= rng.random((subjects - 1, tasks, 1)) > GAP / (1 - noise / 2)
        return scores

    return draw


WRONG = {
    "Binary": noisy("binary"),
    "Rubric": noisy("rubric"),
    "Collapse": collapsing(0.0),
    "Noisy collapse": collapsing(0.2),
}
ALL_EQUAL = noisy("rubric", gap=0)


def comparisons_of(scores):
    return all_comparisons(dataclasses.replace(design_of(scores), baseline=None))


def good_enough(draw, subjects, tasks, sweeps, seed=0):
    """For each sweep, the subjects that are shown to be good enough."""
    rng, names = np.random.default_rng([seed, subjects, tasks]), subject_names(subjects)
    for _ in range(sweeps):
        found = standings(names, None, comparisons_of(draw(rng, subjects, tasks)), DEFAULT_MARGIN)
        yield {name for name, standing in found.items() if standing.is_good_enough}


def wrong_share(draw, subjects, tasks, sweeps, seed=0):
    best = {subject_names(subjects)[-1]}
    return np.mean([bool(names - best) for names in good_enough(draw, subjects, tasks, sweeps, seed)])


def follow_plans(subjects, pilots, seed=0, tasks=48):
    """The median of the tasks that plans for 80% power ask for, and how often they then show the first to do."""
    rng, asked, found = np.random.default_rng([seed, subjects]), [], []
    for pilot in range(pilots):
        asked.append(tasks_to_settle(comparisons_of(ALL_EQUAL(rng, subjects, tasks)), "s0", DEFAULT_MARGIN, 0.8, 1)[0])
        found.append("s0" in next(good_enough(ALL_EQUAL, subjects, asked[-1], 1, seed + pilot)))
    return np.median(asked), np.mean(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sweeps", type=int, default=1000, help="With 2 subjects. More subjects get fewer.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print_header(["Subjects", "Tasks", "Sweeps", *WRONG, "Named, if all are equal"])
    for subjects, tasks in SIZES:
        sweeps = max(1, options.sweeps // SWEEPS[subjects])
        shares = [wrong_share(draw, subjects, tasks, sweeps, options.seed) for draw in WRONG.values()]
        shares.append(np.mean([bool(names) for names in good_enough(ALL_EQUAL, subjects, tasks, sweeps, options.seed)]))
        print(markdown_row([subjects, tasks, sweeps, *(f"{100 * share:.1f}" for share in shares)]), flush=True)
    for subjects in (2, 6):
        asked, found = follow_plans(subjects, max(1, options.sweeps // 10), options.seed)
        print(f"With {subjects} equal subjects, plans asked for {asked:.0f} tasks, and settled {found:.0%}.")


if __name__ == "__main__":
    main()
