"""Made-up sweeps whose truth is known. Arrays are indexed by subject, task and repetition."""

from dataclasses import dataclass

import numpy as np

from worthit.spec.benchmark import DEFAULT_MARGIN
from worthit.stages.rank.families import Design
from worthit.stages.rank.table import ScoreTable
from worthit.stats.sample import Side

MEAN_SCORE = 0.6
CRITERIA = {"binary": 1, "rubric": 5}
BASELINE = "s0"


@dataclass(frozen=True)
class Case:
    tasks: int
    runs: int
    scores: str
    mean: float = MEAN_SCORE

    def generator(self, *seeds):
        """Each case has a stream of its own, so its figures don't depend on which others run."""
        return np.random.default_rng([*seeds, self.tasks, self.runs, CRITERIA[self.scores], round(100 * self.mean)])

    def chances(self, rng, subjects=1):
        """Of meeting a criterion, alike for all subjects. Tasks are mostly easy or hard."""
        return np.tile(rng.beta(self.mean, 1 - self.mean, self.tasks), (subjects, 1))

    def draw(self, rng, chances):
        criteria = CRITERIA[self.scores]
        return rng.binomial(criteria, chances[..., None], (*chances.shape, self.runs)) / criteria

    def improved(self, chances, gain):
        """Mends a share of the misses, so that the mean over all possible tasks rises by `gain`."""
        return chances + (1 - chances) * gain / (1 - self.mean)


def subject_names(count):
    return [f"s{number}" for number in range(count)]


def design_of(scores, groups=None, **more):
    """What the rank stage would read of a run with these scores. NaN is a trial that was tried and has none."""
    names, tasks = subject_names(len(scores)), len(scores[0])
    sides = {name: Side.of_scores(own, np.ones(own.shape, bool)) for name, own in zip(names, scores, strict=True)}
    table = ScoreTable(list(map(str, range(tasks))), np.arange(tasks) if groups is None else groups, sides)
    best_first = sorted(names, key=lambda name: -np.nanmean(sides[name].scores))
    return Design(table, best_first, BASELINE, DEFAULT_MARGIN, **more)


def markdown_row(cells):
    return f"| {' | '.join(map(str, cells))} |"


def print_header(columns):
    print(markdown_row(columns), markdown_row(["---"] * len(columns)), sep="\n")
