"""Measures how often worthit's verdicts are wrong, and how often they find a real gain.

    python benchmarks/simulate_verdicts.py [--sweeps 2000] [--seed 0]
    python benchmarks/simulate_verdicts.py --scores scores.csv

It prints the figures of measurements.md. Every verdict comes from the rank stage's own code. A file of scores has
an id, a category, and then a column of scores for each model.
"""

import argparse
import itertools

import numpy as np
import polars as pl
from scipy import stats
from simulated import BASELINE, CRITERIA, Case, design_of, markdown_row, print_header

from worthit.spec.benchmark import DEFAULT_MARGIN
from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Pair, compare
from worthit.stages.rank.families import all_comparisons
from worthit.stages.rank.slices import Slice
from worthit.stats.fixed import fixed_test

TASKS, MEANS = (6, 12, 48, 200), (0.1, 0.5, 0.9)
RUNS = {"binary": 1, "rubric": 3}
MOST_FALSE = 0.05
GAIN = 0.10
GAINS = [Case(12, 3, "rubric"), Case(48, 3, "binary"), Case(48, 3, "rubric"), Case(200, 1, "binary")]
COLLAPSE_SHARE, MISSING_SHARE = 0.05, 0.3
DIFFERENCES = ("better", "worse")


def equal(case, rng):
    return design_of(case.draw(rng, case.chances(rng, 2)))


def collapsing(case, rng):
    """The subject fails a rare kind of task that the baseline always passes, and gains just enough on the rest."""
    is_rare = rng.random(case.tasks) < COLLAPSE_SHARE
    usual = (case.mean - COLLAPSE_SHARE) / (1 - COLLAPSE_SHARE)
    chances = np.where(is_rare, [[1.0], [0.0]], [[usual], [case.mean / (1 - COLLAPSE_SHARE)]])
    return design_of(case.draw(rng, chances))


def steadily_collapsing(case, rng):
    """The same with next to no noise, so that the gain on the usual tasks looks certain."""
    is_rare = rng.random((case.tasks, 1)) < COLLAPSE_SHARE
    usual = (case.mean - COLLAPSE_SHARE) / (1 - COLLAPSE_SHARE) + rng.uniform(-0.01, 0.01, (2, case.tasks, case.runs))
    usual[1] += COLLAPSE_SHARE / (1 - COLLAPSE_SHARE)
    return design_of(np.where(is_rare, [[[1.0]], [[0.0]]], usual))


def grouped(case, rng):
    """Groups have 1 to about 30 tasks, and each subject finds each group easy or hard in its own way."""
    sizes = rng.lognormal(1, 1, case.tasks).astype(int) + 1
    groups = np.repeat(np.arange(case.tasks), sizes)[: case.tasks]
    chances = np.concatenate([case.chances(rng)[:, groups] for _ in range(2)])
    return design_of(case.draw(rng, chances), groups)


def missing(case, rng):
    """The subject has no score on the tasks that it would have done worst."""
    scores = case.draw(rng, case.chances(rng, 2))
    scores[1, np.argsort(scores[1].mean(axis=1), kind="stable")[: round(MISSING_SHARE * case.tasks)]] = np.nan
    return design_of(scores)


NO_DIFFERENCE = {
    "Equal subjects": equal,
    "Rare collapse": collapsing,
    "Steady gain, rare collapse": steadily_collapsing,
    "Unequal groups": grouped,
    "Hard tasks missing": missing,
}


def comparison_of(design, *, exact=False):
    pair = Pair("overall", OVERALL, "s1", BASELINE, design.table.sample("s1", BASELINE))
    return compare([pair], fixed_test, DEFAULT_MARGIN, exact=exact)[0]


def false_share(truth, case, sweeps, seed=0):
    rng = case.generator(seed, list(NO_DIFFERENCE).index(truth))
    return np.mean([comparison_of(NO_DIFFERENCE[truth](case, rng)).verdict in DIFFERENCES for _ in range(sweeps)])


def found_shares(case, sweeps, seed=0, *, exact=True):
    """How often a gain gets the verdict `better`, and how often it is `higher` on these tasks."""
    rng, found = case.generator(seed), []
    for _ in range(sweeps):
        chances = case.chances(rng, 2)
        chances[1] = case.improved(chances[1], GAIN)
        row = comparison_of(design_of(case.draw(rng, chances)), exact=exact)
        found.append((row.verdict == "better", row.on_these_tasks == "higher"))
    return np.mean(found, axis=0)


def false_shares_in_a_whole_report(case, sweeps, seed=0):
    """With four subjects and four categories: sweeps with any verdict in a ranking, and with any `onTheseTasks`."""
    rng, found = case.generator(seed), []
    categories = [Slice(None, f"c{n}", np.arange(case.tasks) % 4 == n) for n in range(4)]
    for _ in range(sweeps):
        rows = all_comparisons(design_of(case.draw(rng, case.chances(rng, 4)), categories=categories))
        rows = [row for row in rows if row.family in ("overall", "category")]
        found.append((any(row.verdict in DIFFERENCES for row in rows), any(row.on_these_tasks for row in rows)))
    return np.mean(found, axis=0)


def against_the_t_test(scores, draws=20, tasks=500, seed=0):
    """For each pair of models on random samples of the tasks: worthit's verdicts, the t test's, and wrong ones."""
    rng, own, by_t_test, wrong = np.random.default_rng(seed), 0, 0, 0
    for pair in itertools.combinations(scores, 2):
        truth = "better" if pair[1].mean() > pair[0].mean() else "worse"
        for _ in range(draws):
            sample = np.array(pair)[:, rng.choice(len(pair[0]), tasks, replace=False)]
            verdict = comparison_of(design_of(sample[..., None])).verdict
            own += verdict in DIFFERENCES
            wrong += verdict in DIFFERENCES and verdict != truth
            by_t_test += stats.ttest_rel(*sample).pvalue < 0.05
    return own, int(by_t_test), wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sweeps", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scores")
    options = parser.parse_args()
    sweeps, seed = options.sweeps, options.seed
    if options.scores:
        own, by_t_test, wrong = against_the_t_test(pl.read_csv(options.scores)[:, 2:].to_numpy().T.astype(float))
        print(f"{own:,} verdicts, against {by_t_test:,} by the t test ({own / by_t_test:.1%}). {wrong} are wrong.")
        return 0
    print_header(["The truth", "Scores", *(f"{tasks} tasks" for tasks in TASKS)])
    worst = 0.0
    for truth, scores in itertools.product(NO_DIFFERENCE, CRITERIA):
        if (truth, scores) == ("Steady gain, rare collapse", "binary"):
            continue
        cases = [[Case(tasks, RUNS[scores], scores, mean) for mean in MEANS] for tasks in TASKS]
        shares = [[false_share(truth, case, sweeps, seed) for case in row] for row in cases]
        cells = [" / ".join(f"{100 * share:.1f}" for share in row) for row in shares]
        print(markdown_row([truth, scores, *cells]), flush=True)
        worst = max(worst, np.max(shares))
    print()
    print_header(
        ["Tasks × repetitions", "Scores", "`better`", "`higher`", "Any false verdict", "Any false `onTheseTasks`"]
    )
    for case in GAINS:
        shares = [*found_shares(case, sweeps, seed), *false_shares_in_a_whole_report(case, sweeps // 2, seed)]
        print(markdown_row([f"{case.tasks} × {case.runs}", case.scores, *(f"{100 * it:.1f}" for it in shares)]))
    return int(worst > MOST_FALSE + 2 * np.sqrt(MOST_FALSE * (1 - MOST_FALSE) / sweeps))  # Two standard errors.


if __name__ == "__main__":
    raise SystemExit(main())
