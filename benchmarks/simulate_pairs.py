"""Measures how often a subject is recommended for its length alone, and how often the gate errs on pairs.

    python benchmarks/simulate_pairs.py [--sweeps 400] [--seed 0]

It prints the figures of measurements.md. Every result comes from the rank stage's own code.
"""

import argparse
import dataclasses

import numpy as np
from simulated import BASELINE, design_of, markdown_row, print_header

from worthit.spec.gate import GateSettings
from worthit.spec.pairs import TIE
from worthit.stages.rank.decision import decide
from worthit.stages.rank.families import all_comparisons
from worthit.stages.rank.gate import Held, gate_tests
from worthit.stages.rank.pairs import check_length
from worthit.stats.length import doublings

TIED_SHARE = 0.2
CHARACTERS = 1000
TASTES = {
    "fair": np.zeros_like,
    "likes any extra length": lambda leads: 0.25 * np.sign(leads),
    "likes length by degrees": lambda leads: 0.35 * np.tanh(leads),
}
"""What a lead in length, in doublings, adds to the chance of a win."""
SUBJECTS = {
    "Pads every answer": (0, 1, 0.1),
    "No better, mostly longer": (0, 0.5, 0.5),
    "Better, as long": (0.25, 0, 0.5),
    "Better, somewhat longer": (0.25, 0.25, 0.5),
    "Better, mostly longer": (0.25, 0.5, 0.5),
}
"""What its quality adds to the chance of a win, and the mean and the deviation of its lead in length."""
SIZES = (50, 200)


def design_of_pairs(rng, chances):
    """`chances` has, for each task and repetition, the chance of a win if it is no tie."""
    scores = np.where(rng.random(chances.shape) < TIED_SHARE, TIE, rng.random(chances.shape) < chances)
    design = design_of(np.stack([np.full(chances.shape, TIE), scores]))
    sides = design.table.sides | {BASELINE: design.table.sides[BASELINE].even_in(np.ones(len(chances), bool))}
    return dataclasses.replace(design, table=dataclasses.replace(design.table, sides=sides))


def is_recommended(rng, subject, taste, tasks):
    """By its wins alone, and with the check of length."""
    quality, mean, deviation = SUBJECTS[subject]
    leads = rng.normal(mean, deviation, (tasks, 1))
    design = design_of_pairs(rng, 0.5 + quality + TASTES[taste](leads))
    comparisons = all_comparisons(design)
    length = check_length(design, comparisons[0], doublings(CHARACTERS * 2**leads, np.full(leads.shape, CHARACTERS)))
    return [
        decide(design.subjects, BASELINE, comparisons, {}, design.margin, by_length).subject == "s1"
        for by_length in ([], ["s1"] if length.explains_the_score else [])
    ]


def gate_fails(rng, tasks, runs, broken):
    chances = np.full((tasks, runs), 0.5)
    chances[: round(broken * tasks)] = 0
    held = Held("s1", design_of_pairs(rng, chances).table.sample("s1", BASELINE))
    return any(test.has_failed for test in gate_tests([held], [], GateSettings()))


def main(sweeps, seed):
    rng = np.random.default_rng(seed)
    print_header(
        ["Subject", "Judge", *(f"{tasks} tasks: {how}" for tasks in SIZES for how in ("wins alone", "worthit"))]
    )
    for subject, (quality, *_) in SUBJECTS.items():
        for taste in ["fair"] if quality else list(TASTES)[1:]:
            shares = [np.mean([is_recommended(rng, subject, taste, n) for _ in range(sweeps)], axis=0) for n in SIZES]
            print(markdown_row([subject, taste, *(f"{share:.0%}" for share in np.concatenate(shares))]), flush=True)
    print()
    print_header(["Tasks × repetitions", "Nothing changed", "A third of the tasks can't win"])
    for tasks, runs in ((20, 3), (50, 3), (200, 1)):
        shares = [np.mean([gate_fails(rng, tasks, runs, broken) for _ in range(sweeps)]) for broken in (0, 1 / 3)]
        print(markdown_row([f"{tasks} × {runs}", *(f"{share:.1%}" for share in shares)]), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--sweeps", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
