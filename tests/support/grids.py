"""A made-up run of a grid with 24 subjects and long names."""

import itertools

import numpy as np

from support.scored_runs import scored_run

# What each level adds to the score, and what it multiplies the cost by.
LEVELS = {
    "model": {"gpt-5.4-nano": (0, 1), "gpt-5.4-mini": (0.15, 4), "claude-sonnet-4-6": (0.16, 15)},
    "system": {"short": (0, 1), "detailed": (0.05, 1.2), "few-shot": (0.05, 1.8), "step-by-step": (0, 1.5)},
    "params": {"low": (0, 1), "high": (0.005, 3.1)},
}
BASELINE = "claude-sonnet-4-6+detailed+high"
LONG_NAMES = [f"openrouter/meta-llama/llama-4-maverick-17b-128e-instruct-variant-{n}" for n in range(9)]


def large_grid(tasks=60):
    rng, scores, costs = np.random.default_rng(0), {}, {}
    for combination in itertools.product(*(levels.items() for levels in LEVELS.values())):
        labels, worth = zip(*combination, strict=True)
        gains, prices = zip(*worth, strict=True)
        scores["+".join(labels)] = rng.binomial(20, 0.6 + sum(gains), (tasks, 1)) / 20
        costs["+".join(labels)] = 0.0004 * np.prod(prices) * rng.lognormal(0, 0.4, tasks)
    factors = {factor: list(levels) for factor, levels in LEVELS.items()}
    return scored_run(scores, costs=costs, baseline=BASELINE, factors=factors)
