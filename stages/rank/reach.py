"""What a number of tasks that pass or fail can show, before any of them has run."""

import itertools

import numpy as np

from worthit.spec.part import Part
from worthit.stats.fixed import fixed_test
from worthit.stats.noise import Noise
from worthit.stats.permutation import on_these_tasks
from worthit.stats.power import USUAL_POWER, PlannedTest
from worthit.stats.sample import Sample


class Reach(Part):
    groups: int
    """Tasks with the same brief count as one."""
    smallest_difference: float | None
    """The least true difference in success that is likely to get a verdict, if no task goes the other way."""
    tasks_for_any_verdict: int
    """With fewer, a side that passes every trial is not shown to beat one that passes none."""
    can_differ_on_these_tasks: bool


def reach_of(groups: int, runs: int, comparisons: int) -> Reach:
    steady = Noise(units=groups, runs=1, variance=0, repetition_variance=None, repetition_freedom=0, is_pass_fail=True)
    fewest = next(
        tasks
        for tasks in itertools.count(1)
        if fixed_test(_widest_gap(tasks, 1, comparisons), 0)[0].verdict == "better"
    )
    return Reach(
        groups=groups,
        smallest_difference=PlannedTest(steady, comparisons).detectable(USUAL_POWER) if groups >= fewest else None,
        tasks_for_any_verdict=fewest,
        can_differ_on_these_tasks=groups >= fewest or bool(on_these_tasks(_widest_gap(groups, runs, comparisons))[0]),
    )


def _widest_gap(tasks: int, runs: int, comparisons: int) -> list[Sample]:
    """A family in which the first subject passes every trial, and all others fail every one, as the baseline does."""
    passes, fails = np.ones((tasks, runs)), np.zeros((tasks, runs))
    return [Sample.of_scores(passes, fails), *[Sample.of_scores(fails, fails)] * (comparisons - 1)]
