"""Measures how often worthit's verdicts are wrong, and how often they find a real gain.

    python benchmarks/simulate_verdicts.py [--sweeps 2000] [--seed 0]

It prints the table of docs/measurements.md. Every verdict and interval comes from the product's analysis code.
`credible` is worked in numpy, since the view would need hundreds of millions of stored trials; a test holds the two
equal.
"""

import argparse
import itertools
import math

import numpy as np
import polars as pl
from simulated import (
    BASELINE,
    CATEGORIES,
    CRITERIA,
    DIFFICULTIES,
    MEAN_SCORE,
    Case,
    as_trials,
    batches,
    improved,
    markdown_row,
    subject_names,
)

from worthit.analysis.paired import EQUAL_WITHIN, paired_verdicts, task_differences
from worthit.analysis.verdicts import pairs_to_test
from worthit.spec.benchmark import DEFAULT_MARGIN

CASES = [Case(*it) for it in itertools.product((12, 48, 200), (1, 3, 10), CRITERIA, DIFFICULTIES)]
SUBJECTS = subject_names(7)
CONTROLS = [("s1", "s5"), ("s2", "s5"), ("s3", "s6"), ("s4", "s6")]
FAMILIES = ("overall", "category", "control", "best")
GAIN = 0.10
COLLAPSE_SHARE = 0.1
MOST_FALSE, LEAST_COVER = 0.06, 0.94

COLUMNS = {
    "False verdict": [f"false_{family}" for family in FAMILIES],
    "False `credible`": ["false_credible"],
    "Cover": [f"cover_{family}" for family in FAMILIES],
    "Wrong `equivalent`": ["equivalent_overall", "equivalent_category"],
    "Power": ["power_overall", "power_category"],
    "Power of `credible`": ["credible_overall", "credible_category"],
    "Collapse": ["collapse"],
}


def credible(scores):
    """By sweep and subject, against the first subject."""
    sweeps, subjects, tasks, runs = scores.shape
    trials = scores.reshape(sweeps, subjects, -1)
    means, errors = trials.mean(axis=2), trials.var(axis=2, ddof=1) / (tasks * runs)
    return (runs > 1) & (abs(means - means[:, :1]) > 2 * np.sqrt(errors + errors[:, :1]) + EQUAL_WITHIN)


def credible_by_category(scores):
    return np.stack([credible(scores[:, :, first :: len(CATEGORIES)]) for first in range(len(CATEGORIES))], axis=-1)


def verdicts_of(scores, families):
    pairs = pairs_to_test(SUBJECTS[: scores.shape[1]], CATEGORIES, BASELINE, CONTROLS)
    differences = task_differences(as_trials(scores), pairs.filter(pl.col("family").is_in(families)), ["sweep"])
    return paired_verdicts(differences, DEFAULT_MARGIN, ["sweep"])


def interchangeable(case, rng, sweeps):
    scores = case.draw(rng, case.chances(rng, sweeps, len(SUBJECTS)))
    verdicts = verdicts_of(scores, FAMILIES)
    is_false = pl.col("verdict").is_in(["better", "worse"]).any()
    covers = (pl.col("ci_low") <= 0) & (pl.col("ci_high") >= 0)
    for family in FAMILIES:
        rows = verdicts.filter(family=family)
        yield f"false_{family}", rows.group_by("sweep").agg(is_false)["verdict"]
        yield f"cover_{family}", rows.select(covers).to_series().drop_nulls()
    yield "false_credible", credible(scores).any(axis=1) | credible_by_category(scores).any(axis=(1, 2))


def with_gains(case, rng, sweeps):
    """One subject is ahead by the margin, one by `GAIN`, and the rest by nothing."""
    chances = case.chances(rng, sweeps, len(SUBJECTS))
    chances[:, 1], chances[:, 2] = improved(chances[:, 1], DEFAULT_MARGIN), improved(chances[:, 2], GAIN)
    scores = case.draw(rng, chances)
    verdicts = verdicts_of(scores, ["overall", "category"])
    for family in ("overall", "category"):
        yield f"equivalent_{family}", verdicts.filter(family=family, subject="s1")["verdict"] == "equivalent"
        yield f"power_{family}", verdicts.filter(family=family, subject="s2")["verdict"] == "better"
    leads = (scores[:, 2] - scores[:, 0]).mean(axis=2)
    yield "credible_overall", credible(scores)[:, 2] & (leads.mean(axis=1) > 0)
    category_leads = leads.reshape(sweeps, -1, len(CATEGORIES)).mean(axis=1)
    yield "credible_category", credible_by_category(scores)[:, 2] & (category_leads > 0)


def with_rare_collapse(case, rng, sweeps):
    """One subject, which scores 0 on a rare task and gains just enough on the others to tie with the baseline."""
    chances = case.chances(rng, sweeps, 2)
    gaining = improved(chances[:, 1], MEAN_SCORE * COLLAPSE_SHARE / (1 - COLLAPSE_SHARE))
    chances[:, 1] = np.where(rng.random(gaining.shape) < COLLAPSE_SHARE, 0, gaining)
    yield "collapse", verdicts_of(case.draw(rng, chances), ["overall"])["verdict"] == "better"


def simulate(case, sweeps, seed=0):
    """Each measure's rate."""
    rng, outcomes = case.generator(seed), {}
    for size in batches(sweeps, len(SUBJECTS) * case.tasks * case.runs):
        for scenario in (interchangeable, with_gains, with_rare_collapse):
            for measure, hits in scenario(case, rng, size):
                outcomes.setdefault(measure, []).append(np.asarray(hits).ravel())
    return {measure: float(np.concatenate(hits).mean()) for measure, hits in outcomes.items()}


def shortfall(measure, rate):
    """By how much a rate misses its target: 0 if it doesn't, or has none."""
    if measure in COLUMNS["False verdict"]:
        return max(0.0, round(rate - MOST_FALSE, 9))
    return max(0.0, round(LEAST_COVER - rate, 9)) if measure in COLUMNS["Cover"] else 0.0


def simulation_error(sweeps):
    """Two standard errors of a rate at its target. A sweep's intervals count as one, since they share subjects."""
    return 2 * math.sqrt(MOST_FALSE * (1 - MOST_FALSE) / sweeps)


def cell(measure, rate):
    text = f"{100 * rate:.{0 if measure.startswith(('power', 'credible', 'false_credible')) else 1}f}"
    return f"**{text}**" if shortfall(measure, rate) else text


def table_row(case, rates):
    cells = [" / ".join(cell(it, rates[it]) for it in measures) for measures in COLUMNS.values()]
    return markdown_row([f"{case.tasks} × {case.runs}", f"{case.scores}, {case.difficulty}", *cells])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sweeps", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(markdown_row(["Tasks × runs", "Scores", *COLUMNS]))
    print(markdown_row(["---"] * (2 + len(COLUMNS))))
    worst = 0.0
    for case in CASES:
        rates = simulate(case, options.sweeps, options.seed)
        print(table_row(case, rates), flush=True)
        worst = max(worst, *itertools.starmap(shortfall, rates.items()))
    error = simulation_error(options.sweeps)
    print(f"\nThe worst miss of a target is {100 * worst:.2f} points; the simulation's error is {100 * error:.2f}.")
    return int(worst > error)


if __name__ == "__main__":
    raise SystemExit(main())
