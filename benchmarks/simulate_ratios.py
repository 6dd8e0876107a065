"""Measures how often the 95% interval of a cost or latency ratio holds the true ratio.

    python benchmarks/simulate_ratios.py [--sweeps 4000] [--seed 0]

It prints the figures of measurements.md. Every interval comes from the product's own code.
"""

import argparse
import dataclasses

import numpy as np
from simulated import markdown_row, print_header

from worthit.stats.ratios import cost_ratio
from worthit.stats.sample import Sample, Side

TASKS = (3, 6, 12, 48, 200)
RATIO = 3.0


def lognormal(sigma):
    return lambda rng, shape: rng.lognormal(-(sigma**2) / 2, sigma, shape)


def spikes(share, size):
    """A trial now and then takes `size` times as much, as when a cascade escalates or an agent loops."""
    return lambda rng, shape: np.where(rng.random(shape) < share, size, 1) / (1 + share * (size - 1))


LIMIT = 20
"""In the cases with spikes, the subject's limits permit a trial this many times as costly as a usual one."""

# How tasks vary in size, and how the baseline's and the subject's trials vary on a task. Each has a mean of 1.
CASES = {
    "Tasks sigma 0.5, trials sigma 0.3": (lognormal(0.5), lognormal(0.3), lognormal(0.3)),
    "Tasks sigma 1.5, trials sigma 0.5": (lognormal(1.5), lognormal(0.5), lognormal(0.5)),
    "Tasks sigma 1, trials sigma 1": (lognormal(1), lognormal(1), lognormal(1)),
    "Tasks sigma 0.5, only the subject's trials sigma 1": (lognormal(0.5), lognormal(0.1), lognormal(1)),
    "20% of the subject's trials cost 10×": (lognormal(0.5), lognormal(0.3), spikes(0.2, 10)),
    "2% of the subject's trials cost 20×": (lognormal(0.5), lognormal(0.3), spikes(0.02, 20)),
}


def coverage(case, tasks, sweeps, seed=0, *, has_limit=True):
    rng, hits = np.random.default_rng([seed, tasks, list(CASES).index(case)]), 0
    unpriced = Side.of_scores(np.ones((tasks, 1)))
    for _ in range(sweeps):
        sizes, baseline, subject = (draw(rng, (tasks, 1)) for draw in CASES[case])
        limit = LIMIT * RATIO * subject.min() if has_limit and "cost" in case else None
        mine = dataclasses.replace(unpriced, costs=RATIO * sizes * subject, cost_limit=limit)
        found = cost_ratio(Sample(mine, dataclasses.replace(unpriced, costs=sizes * baseline), np.arange(tasks)))
        hits += found.low is None or found.low <= RATIO <= found.high
    return hits / sweeps


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sweeps", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print_header(["Costs", *(f"{tasks} tasks" for tasks in TASKS)])
    rows = [(case, True) for case in CASES] + [(list(CASES)[-1], False)]
    for case, has_limit in rows:
        shares = [coverage(case, tasks, options.sweeps, options.seed, has_limit=has_limit) for tasks in TASKS]
        name = case if has_limit else "The same, and no limit is known"
        print(markdown_row([name, *(f"{100 * share:.1f}" for share in shares)]), flush=True)


if __name__ == "__main__":
    main()
