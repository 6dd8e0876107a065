"""Measures how often the loss of a rare label is found, and how often an equal subject is said to fail in a label.

    python benchmarks/simulate_labels.py [--sweeps 100] [--seed 0]

It prints the figures of measurements.md. Every result comes from the rank stage's own code.
"""

import argparse

import numpy as np
from simulated import BASELINE, design_of, markdown_row, print_header

from worthit.spec.benchmark import DEFAULT_MARGIN
from worthit.stages.rank.families import all_comparisons
from worthit.stages.rank.slices import LABEL, Slice
from worthit.stages.rank.standing import standings

RARE = 8
SIZES = [(400, 21, 2), (400, 21, 5), (3000, 77, 2), (3000, 77, 5)]
"""Tasks, labels and subjects."""
CHANCES = (0.05, 0.15)
"""The share of tasks on which two equal subjects differ."""


def fails_in_a_label(rng, tasks, labels, subjects, differing, *, loses):
    """Whether the second subject does. The first label is the rare one."""
    of_task = np.concatenate([np.zeros(RARE, int), 1 + np.arange(tasks - RARE) % (labels - 1)])
    chances = np.where(rng.random(tasks) < 2 * differing, 0.5, 1.0)
    scores = (rng.random((subjects, tasks)) < chances).astype(float)
    if loses:
        scores[:, :RARE] = 1
        scores[1, :RARE] = 0
    design = design_of(scores[..., None], labels=[Slice(LABEL, str(n), of_task == n) for n in range(labels)])
    return standings(design.subjects, BASELINE, all_comparisons(design), DEFAULT_MARGIN)["s1"].fails_in_a_slice


def main(sweeps, seed):
    print_header(
        ["Tasks", "Labels", "Subjects", "Differ by chance", "The lost label is found", "An equal subject fails"]
    )
    for size in SIZES:
        for differing in CHANCES:
            rng = np.random.default_rng([seed, *size, round(100 * differing)])
            shares = [
                np.mean([fails_in_a_label(rng, *size, differing, loses=loses) for _ in range(sweeps)])
                for loses in (True, False)
            ]
            print(markdown_row([*size, f"{differing:.0%}", *(f"{share:.1%}" for share in shares)]), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--sweeps", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
