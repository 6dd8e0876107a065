"""How often a run that stops when the answer is clear is wrong, and how much it saves.

    python benchmarks/simulate_sequential.py [--sweeps 400]
    python benchmarks/simulate_sequential.py --scores scores.csv [--sweeps 100]

It prints the figures of measurements.md. The order, the verdicts and the choice of who goes on all come from the
product's `Monitor`. A file of scores has an id, a category, and then a column of scores for each model.
"""

import argparse
import heapq
import statistics
from collections import Counter

import numpy as np
import polars as pl
from simulated import markdown_row

from worthit.spec.benchmark import DEFAULT_MARGIN
from worthit.stats.monitor import Monitor

TASKS = 1500
IN_PROGRESS = 32
"""The most blocks that the scheduler allows at the default concurrency."""
OUTSIDE = DEFAULT_MARGIN + 0.001
WINS, DIFFERENCES = {"better"}, {"better", "worse"}


def new_test(rng, scores):
    """`scores[subject, task]`, with the baseline first. New task ids give each sweep an order of its own."""
    ids = [f"{rng.integers(2**60)}" for _ in range(scores.shape[1])]
    test = Monitor({id: id for id in ids}, 1, DEFAULT_MARGIN)
    test.compare([("overall", str(subject), "0") for subject in range(1, len(scores))])
    return test, dict(zip(ids, scores.T.tolist(), strict=True))


def at_once(rng, scores):
    """Quicker than `scheduled`, and the verdicts are the same."""
    test, by_task = new_test(rng, scores)
    test.record((str(subject), id, 1, score) for id, own in by_task.items() for subject, score in enumerate(own))
    return test, None


def scheduled(rng, scores):
    """Blocks run side by side, and a wrong answer takes five times as long. Also returns the trials that were run."""
    test, by_task = new_test(rng, scores)
    waiting, running, clock, trials = [id for [id] in test.order[::-1]], [], 0.0, 0
    while running or (waiting and test.unfinished):
        while waiting and test.unfinished and len(running) < IN_PROGRESS and test.is_near(waiting[-1]):
            id = waiting.pop()
            block = [(subject, id, 1, by_task[id][int(subject)]) for subject in sorted(test.subjects_for(id))]
            duration = max(rng.uniform(0.5, 1.5) * (5 - 4 * score) for *_, score in block)
            heapq.heappush(running, (clock + duration, block))
            trials += len(block)
        clock, block = heapq.heappop(running)
        test.record(block)
    return test, trials


def drawn(rng, subjects, criteria, gain=0.0):
    """Scores average 0.6, on tasks that are mostly easy or hard."""
    chances = np.tile(rng.beta(0.6, 0.4, TASKS), (subjects + 1, 1))
    chances[1:] += (1 - chances[1:]) * gain / 0.4
    return rng.binomial(criteria, chances) / criteria


def collapsing(rng, share):
    """The subject gains a little on most tasks, and loses just as much in all by scoring 0 on the rest."""
    baseline = rng.uniform(0.6, 0.8, TASKS)
    return np.stack([baseline, (baseline + 0.7 * share / (1 - share)) * (rng.random(TASKS) >= share)])


def by_category(rng, gain=0.0):
    """The subject is far ahead in the first half of the file, and far behind in the second."""
    lead = np.repeat([0.25, -0.25], TASKS // 2) + gain
    return (rng.random((2, TASKS)) < np.stack([np.full(TASKS, 0.6), 0.6 + lead])).astype(float)


def _without_difference(subjects, name, criteria):
    return (
        f"No difference, {subjects} against the baseline, {name}",
        (lambda rng: drawn(rng, subjects, criteria), at_once, DIFFERENCES),
    )


CASES = {
    **dict(_without_difference(n, *kind) for n in (1, 4, 12) for kind in (("binary", 1), ("rubric", 5))),
    "A gain of 0.051, binary": (lambda rng: drawn(rng, 1, 1, OUTSIDE), at_once, {"equivalent"}),
    "A gain of 0.051, rubric": (lambda rng: drawn(rng, 1, 5, OUTSIDE), at_once, {"equivalent"}),
    "No gain, a collapse on 2% of tasks": (lambda rng: collapsing(rng, 0.02), at_once, WINS),
    "No gain, a collapse on 10% of tasks": (lambda rng: collapsing(rng, 0.1), at_once, WINS),
    "No difference, sorted file, slow wrong answers": (by_category, scheduled, DIFFERENCES),
    "A gain of 0.051, sorted file, slow wrong answers": (
        lambda rng: by_category(rng, OUTSIDE),
        scheduled,
        {"equivalent"},
    ),
}


def error_rate(case, sweeps):
    """The share of sweeps with any wrong verdict."""
    draw, run, wrong = CASES[case]
    rng = np.random.default_rng(list(CASES).index(case))
    tests = (run(rng, draw(rng))[0] for _ in range(sweeps))
    return statistics.fmean(any(each.bet.verdict in wrong for each in test.contests) for test in tests)


def replay(scores, sweeps, models=7):
    """Of sweeps of randomly chosen models: the share of trials run, each verdict's tasks, and the verdicts."""
    rng, shares, tasks, verdicts = np.random.default_rng(0), [], [], Counter()
    for _ in range(sweeps):
        chosen = scores[rng.choice(len(scores), models, replace=False)]
        test, trials = scheduled(rng, chosen)
        shares.append(trials / chosen.size)
        for comparison, truth in zip(test.contests, chosen[1:].mean(axis=1) - chosen[0].mean(), strict=True):
            verdict = comparison.bet.verdict
            holds = {"better": truth > 0, "worse": truth < 0, "equivalent": abs(truth) <= DEFAULT_MARGIN}
            verdicts[verdict if holds.get(verdict, True) else "contradicted"] += 1
            tasks.append(comparison.tasks)
    return shares, tasks, verdicts


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--sweeps", type=int)
    parser.add_argument("--scores")
    options = parser.parse_args()
    if options.scores:
        scores = pl.read_csv(options.scores)[:, 2:].to_numpy().T.astype(float)
        shares, tasks, verdicts = replay(scores, options.sweeps or 100)
        print(f"Trials run: {statistics.fmean(shares):.1%} ({min(shares):.1%} to {max(shares):.1%} in one sweep)")
        print(f"Tasks to a verdict: a median of {statistics.median(tasks):g}, and at most {max(tasks):,}")
        print(f"Verdicts: {dict(verdicts)}")
        return
    print(markdown_row(["The truth", "Wrong verdict", "Sweeps with one"]), markdown_row(["---"] * 3), sep="\n")
    for case, (*_, wrong) in CASES.items():
        names = " or ".join(f"`{name}`" for name in sorted(wrong))
        print(markdown_row([case, names, f"{error_rate(case, options.sweeps or 400):.1%}"]), flush=True)


if __name__ == "__main__":
    main()
