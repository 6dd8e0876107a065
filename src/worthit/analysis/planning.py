"""What a plan needs to know of a run: the comparisons that its report makes, and what a block costs."""

from dataclasses import dataclass

import polars as pl

from worthit.analysis.facts import Facts
from worthit.analysis.good_enough import all_pairs, level_for, lower_bounds
from worthit.analysis.noise import paired_noise, rerun_noise
from worthit.analysis.paired import PAIR, task_differences
from worthit.analysis.power import Comparison, tasks_to_bound
from worthit.analysis.verdicts import all_verdicts
from worthit.spec.errors import InputError


def planned_comparisons(facts: Facts) -> dict[tuple[str, str], Comparison]:
    """By subject and reference: each against the baseline, or else the best, and each pattern against its control."""
    found = _paired(facts) if len(facts.overall) > 1 else _rerun(facts)
    if not found:
        raise InputError(
            f"Run {facts.run['run_id']} has too little data to estimate the variance. A plan needs scores on 2 tasks"
            " or more, from 2 subjects or from 2 repetitions of one subject."
        )
    return found


def _paired(facts: Facts) -> dict[tuple[str, str], Comparison]:
    tests = all_verdicts(facts)
    sizes = dict(tests["family"].value_counts().iter_rows())
    family = pl.col("family")
    against_best = (family == "best") & (pl.col("reference") == next(iter(facts.overall)))
    main = family == "overall" if facts.baseline in facts.overall else against_best
    # A control may also be the best, and then the family of all pairs is the stricter.
    pairs = tests.filter(main | (family == "control")).sort("family").unique(["subject", "reference"], keep="first")
    noises = paired_noise(facts.trials, pairs.select(PAIR))
    places = {subject: place for place, subject in enumerate(facts.overall)}
    return {
        (subject, reference): Comparison(noises[name, bucket, subject, reference], sizes[name])
        for name, bucket, subject, reference in sorted(noises, key=lambda pair: (pair[0] == "control", places[pair[2]]))
    }


def _rerun(facts: Facts) -> dict[tuple[str, str], Comparison]:
    noise = rerun_noise(facts.trials)
    return {(subject, subject): Comparison(noise, 1) for subject in facts.overall if noise}


def tasks_to_settle(facts: Facts, subject: str, power: float, runs: int) -> tuple[int | None, bool]:
    """The tasks that would show whether `subject` is good enough, and whether that supposes it to be as good as any.

    A small run's gaps are mostly chance, so only a clear lead counts. But where this many tasks should already have
    settled that, the gaps are taken as they are. The tasks are None if a gap is too near the margin.
    """
    margin, level = facts.run["margin"], level_for(len(facts.overall))
    pairs = all_pairs(list(facts.overall)).filter(subject=subject)
    noises = {pair[-1]: noise for pair, noise in paired_noise(facts.trials, pairs).items()}
    bounds = lower_bounds(task_differences(facts.trials, pairs), level).select("reference", "delta", "bound").rows()
    so_far = min((noise.tasks for noise in noises.values()), default=0)

    def needed(distances: dict[str, float]) -> int | None:
        tests = [(noises[name], distance) for name, distance in distances.items() if name in noises]
        return tasks_to_bound(tests, level, power, runs) if tests else None

    tasks = needed({name: margin + max(0, lead) for name, _, lead in bounds})
    if tasks is None or tasks > so_far:
        return tasks, True
    distances = {name: margin + delta for name, delta, _ in bounds}
    rival = min(distances, key=distances.__getitem__)
    # To rule it out, one rival is enough.
    tasks = needed(distances if distances[rival] > 0 else {rival: -distances[rival]})
    return tasks and max(tasks, so_far + 1), False


@dataclass(frozen=True)
class BlockCost:
    """Of one task, once, for all subjects, with its judging."""

    usd: float | None
    is_partial: bool


def block_cost(facts: Facts, graded: int) -> BlockCost:
    """`graded` counts the trials that the judging's spend bought."""
    subjects = facts.trials.group_by("subject").agg(pl.col("cost_usd").mean())
    judging = facts.spend.filter(pl.col("kind").is_in(["judge", "user"]))
    known = float(subjects["cost_usd"].sum()) + float(judging["cost_usd"].sum()) / max(1, graded) * subjects.height
    is_partial = bool(
        facts.trials["cost_usd"].null_count()
        or facts.trials["is_cost_partial"].any()
        or judging["unpriced_calls"].sum()
        or (facts.judging["judge_models"] and not graded)
    )
    return BlockCost(None if is_partial and not known else round(known, 12), is_partial)
