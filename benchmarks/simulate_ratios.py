"""Measures how often the 95% interval of a cost or latency ratio holds the true ratio.

    python benchmarks/simulate_ratios.py [--sweeps 4000] [--seed 0]

It prints a table of docs/measurements.md. Every interval comes from the product's analysis code.
"""

import argparse

import numpy as np
import polars as pl
from simulated import BASELINE, as_trials, markdown_row, subject_names

from worthit.analysis.ratios import paired_ratios, task_amounts
from worthit.analysis.verdicts import pairs_to_test

TASKS = (3, 6, 12, 48, 200)
RATIO = 3.0


def lognormal(sigma):
    return lambda rng, shape: rng.lognormal(-(sigma**2) / 2, sigma, shape)


def spikes(share, size):
    """A trial now and then takes `size` times as much, as when a cascade escalates or an agent loops."""
    return lambda rng, shape: np.where(rng.random(shape) < share, size, 1) / (1 + share * (size - 1))


# How tasks vary in size, and how the baseline's and the subject's trials vary on a task. Each has a mean of 1.
CASES = {
    "Tasks sigma 0.5, trials sigma 0.3": (lognormal(0.5), lognormal(0.3), lognormal(0.3)),
    "Tasks sigma 1.5, trials sigma 0.5": (lognormal(1.5), lognormal(0.5), lognormal(0.5)),
    "Tasks sigma 1, trials sigma 1": (lognormal(1), lognormal(1), lognormal(1)),
    "Tasks sigma 0.5, only the subject's trials sigma 1": (lognormal(0.5), lognormal(0.1), lognormal(1)),
    "20% of the subject's trials cost 10×": (lognormal(0.5), lognormal(0.3), spikes(0.2, 10)),
    "2% of the subject's trials cost 20×": (lognormal(0.5), lognormal(0.3), spikes(0.02, 20)),
}


def coverage(case, tasks, sweeps, seed=0):
    rng, shape = np.random.default_rng([seed, tasks, list(CASES).index(case)]), (sweeps, 1, tasks, 1)
    sizes, baseline, subject = (draw(rng, shape) for draw in CASES[case])
    trials = as_trials(sizes * np.concatenate([baseline, RATIO * subject], axis=1))
    pairs = pairs_to_test(subject_names(2), [], BASELINE).filter(family="overall")
    found = paired_ratios(task_amounts(trials, pairs, "score", ["sweep"]), ["sweep"])
    return found.select(pl.lit(RATIO).is_between("low", "high").mean()).item()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sweeps", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(markdown_row(["Costs", *(f"{tasks} tasks" for tasks in TASKS)]))
    print(markdown_row(["---"] * (1 + len(TASKS))))
    for case in CASES:
        shares = [coverage(case, tasks, options.sweeps, options.seed) for tasks in TASKS]
        print(markdown_row([case, *(f"{100 * share:.1f}" for share in shares)]), flush=True)


if __name__ == "__main__":
    main()
