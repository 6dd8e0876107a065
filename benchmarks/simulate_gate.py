"""Simulates nights of a regression gate, and prints the figures of measurements.md.

python benchmarks/simulate_gate.py
"""

from dataclasses import dataclass, replace

import numpy as np
from simulated import markdown_row, print_header

from worthit.spec.benchmark import DEFAULT_MARGIN
from worthit.spec.gate import GateSettings
from worthit.stages.rank.gate import Held, gate_tests
from worthit.stages.rank.reference import has_declined
from worthit.stages.rank.slices import Slice
from worthit.stats.betting import Bet, Unit
from worthit.stats.sample import Sample, Side
from worthit.warehouse.accepted import FOLLOWERS

NIGHTS = 4000
LIMITS = GateSettings(max_latency_rise="25%")


@dataclass(frozen=True)
class Suite:
    """A fifth of the tasks are flaky, and the others always pass. With a rubric, all have five noisy criteria."""

    tasks: int
    runs: int = 3
    categories: int = 1
    subjects: int = 1
    is_rubric: bool = False
    unscored: float = 0.0
    until_clear: bool = False
    group_size: int = 1

    def __str__(self):
        more = [
            f"{self.categories} categories" * (self.categories > 1),
            f"{self.subjects} subjects" * (self.subjects > 1),
            "rubric" * self.is_rubric,
            f"{self.unscored:.0%} unscored" * bool(self.unscored),
            f"groups of {self.group_size}" * (self.group_size > 1),
            "until clear" * self.until_clear,
        ]
        return ", ".join([f"{self.tasks:,} tasks × {self.runs}", *filter(None, more)])

    def chances(self, rng):
        if self.is_rubric:
            return rng.uniform(0.5, 0.95, self.tasks)
        return np.where(rng.permutation(self.tasks) < self.tasks // 5, rng.uniform(0.2, 0.8, self.tasks), 1.0)

    def night(self, rng, chances):
        """A side for each subject. Costs and times have a long tail."""
        shape, criteria = (self.tasks, self.runs), 5 if self.is_rubric else 1

        def side():
            scores = rng.binomial(criteria, chances[:, None].clip(0, 1), shape) / criteria
            own = Side.of_scores(np.where(rng.random(shape) < self.unscored, np.nan, scores), np.ones(shape, bool))
            return replace(own, costs=rng.lognormal(0, 0.7, shape), latencies=rng.lognormal(0, 0.7, shape))

        return [side() for _ in range(self.subjects)]

    def fails(self, rng, night, reference):
        """`reference` is a list of nights."""
        numbers = np.arange(self.tasks)
        slices = [Slice(None, str(n), numbers % self.categories == n) for n in range(self.categories)]
        groups = numbers // self.group_size
        samples = [
            Sample(own, replace(Side.pooled(theirs), costs=theirs[0].costs, latencies=theirs[0].latencies), groups)
            for own, *theirs in zip(night, *reference, strict=True)
        ]
        held = [self._stopped(rng, sample) if self.until_clear else Held("", sample) for sample in samples]
        return any(test.has_failed for test in gate_tests(held, slices, LIMITS, is_pooled=len(reference) > 1))

    def _stopped(self, rng, sample):
        order, bet = rng.permutation(self.tasks), Bet(DEFAULT_MARGIN, self.subjects)
        bet.add([Unit(difference, difference) for difference in sample.differences[order]])
        was_run = np.isin(np.arange(self.tasks), order[: len(bet.units)])
        for category in range(self.categories):
            was_run[order[order % self.categories == category][:20]] = True
        read = replace(sample, mine=sample.mine.only(was_run))
        return Held("", read, bet.verdict == "worse")

    def history(self, rng, accepted, chances_by_night):
        """Whether each night failed, and the reference after the last."""
        followers, failed, reference = [], [], [accepted]
        for chances in chances_by_night:
            night = self.night(rng, chances)
            failed.append(self.fails(rng, night, reference))
            if len(followers) < FOLLOWERS:
                followers.append(night)
                passed = [night for night, has_failed in zip(followers, failed, strict=True) if not has_failed]
                reference = [accepted] if self._has_declined(accepted, followers) else [accepted, *passed]
        return failed, reference

    def _has_declined(self, accepted, followers):
        by_subject = zip(accepted, *followers, strict=True)
        return any(has_declined(own, later, np.arange(self.tasks) // self.group_size) for own, *later in by_subject)


def broken(rng, chances, count):
    return np.where(
        np.isin(np.arange(len(chances)), rng.choice(np.flatnonzero(chances == 1), count, False)), 0, chances
    )


def share(suite, change, nights, rng):
    """Of nights that fail against one night, and against a reference that has had time to pool."""
    alone, pooled = [], []
    for _ in range(nights // 10):
        chances = suite.chances(rng)
        _, reference = suite.history(rng, suite.night(rng, chances), [chances] * FOLLOWERS)
        for _ in range(10):
            night = suite.night(rng, change(chances))
            alone.append(suite.fails(rng, night, [suite.night(rng, chances)]))
            pooled.append(suite.fails(rng, night, reference))
    return [f"{np.mean(alone):.1%}", f"{np.mean(pooled):.1%}"]


def false_alarms(rng):
    print_header(["Nothing changed", "Against one night", "Against a pooled reference"])
    for suite in [
        Suite(20),
        Suite(50),
        Suite(200),
        Suite(200, categories=8, subjects=3),
        Suite(50, is_rubric=True),
        Suite(50, categories=5, is_rubric=True, unscored=0.03),
        Suite(100, group_size=10, is_rubric=True, unscored=0.15),
        Suite(1000, runs=1),
        Suite(100, runs=1, until_clear=True),
        Suite(1000, runs=1, categories=4, until_clear=True),
    ]:
        print(markdown_row([suite, *share(suite, lambda chances: chances, NIGHTS, rng)]), flush=True)


def catches(rng):
    print_header(["What broke", "Against one night", "Against a pooled reference"])
    for suite, count in [(Suite(20), 3), (Suite(50), 5), (Suite(50, categories=5), 5)]:
        found = share(suite, lambda chances, count=count: broken(rng, chances, count), NIGHTS // 2, rng)
        print(markdown_row([f"{count} of {suite}", *found]), flush=True)


def luck(rng, suite):
    print_header(["The accepted run", "Later nights that fail without pooling", "With pooling"])
    for name, among in [("Any", 1), ("The best of 40", 40), ("The best of 400", 400)]:
        alone, pooled = [], []
        for _ in range(NIGHTS // 40):
            chances = suite.chances(rng)
            accepted = max((suite.night(rng, chances) for _ in range(among)), key=lambda night: night[0].scores.mean())
            alone += [suite.fails(rng, suite.night(rng, chances), [accepted]) for _ in range(20)]
            pooled += suite.history(rng, accepted, [chances] * (FOLLOWERS + 20))[0][FOLLOWERS:]
        print(markdown_row([name, f"{np.mean(alone):.1%}", f"{np.mean(pooled):.1%}"]), flush=True)


def declines(rng, suite):
    print_header(["Unchanged set-up", "Nights 31 to 40 that fail", "Against the night before", "The reference's fall"])
    courses = {
        "Falls 0.003 a night": lambda chances: [chances - 0.003 * night for night in range(1, 41)],
        "Falls 0.01 a night": lambda chances: [chances - 0.01 * night for night in range(1, 41)],
        "5 tasks break on the first night": lambda chances: [broken(rng, chances, 5)] * 40,
    }
    for name, course in courses.items():
        failed, in_turn, falls = [], [], []
        for _ in range(NIGHTS // 40):
            chances = suite.chances(rng)
            accepted, later = suite.night(rng, chances), course(chances)
            own, reference = suite.history(rng, accepted, later)
            failed += own[30:]
            nights = [suite.night(rng, each) for each in later[29:]]
            in_turn += [suite.fails(rng, nights[n + 1], [nights[n]]) for n in range(10)]
            falls.append(accepted[0].scores.mean() - np.mean([night[0].scores for night in reference]))
        print(markdown_row([name, f"{np.mean(failed):.0%}", f"{np.mean(in_turn):.0%}", f"{np.mean(falls):.3f}"]))


if __name__ == "__main__":
    catches(np.random.default_rng(1))
    luck(np.random.default_rng(2), Suite(50))
    declines(np.random.default_rng(3), Suite(50))
    false_alarms(np.random.default_rng(4))
