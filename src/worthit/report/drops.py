"""What a diff says of a score that fell without being shown to be worse: why not, and what would settle it."""

from dataclasses import dataclass

from worthit.analysis.checklist import counted
from worthit.analysis.noise import Noise
from worthit.analysis.paired import ALPHA
from worthit.analysis.power import Comparison, fewest_tasks, tasks_needed
from worthit.report import figures

_POWER = 0.8


@dataclass(frozen=True)
class Drop:
    subject: str
    before: float
    after: float
    tasks: int
    lower_tasks: int

    @property
    def words(self) -> str:
        return (
            f"{self.subject} fell from {figures.score(self.before)} to {figures.score(self.after)}"
            f" (lower on {self.lower_tasks:,} of {counted(self.tasks, 'task')})"
        )


def drop_headline(drops: list[Drop]) -> str:
    return f"{figures.listed([drop.words for drop in drops])}, but this is not yet shown to be a regression."


def fixed_advice(drop: Drop, noise: Noise | None, subjects: int, runs: int) -> str:
    """`noise` is None if every task fell by the same amount, which only the sign test can judge."""
    among = f" when {subjects} subjects are compared" * (subjects > 1)
    least = fewest_tasks(ALPHA / subjects)
    if drop.tasks < least:
        why = f"A drop on {counted(drop.tasks, 'task')} can be chance{among}, even if every task is lower."
    else:
        why = f"The change varies so much between tasks that this drop can be chance{among}."
    if noise is None:
        return f"{why} {_remedy(drop, f'at least {least} tasks')}"
    needed = tasks_needed([Comparison(noise, subjects)], drop.before - drop.after, _POWER, runs)
    return f"{why} {_remedy(drop, _about(max(needed, drop.tasks + 1)))}"


def sequential_advice(drop: Drop, more_tasks: int | None) -> str:
    why = f"The sequential test can't rule out chance after {counted(drop.tasks, 'task')}."
    return f"{why} {_remedy(drop, _about(drop.tasks + more_tasks) if more_tasks else 'over a million tasks')}"


def _about(tasks: int) -> str:
    return f"about {counted(tasks, 'task')}"


def _remedy(drop: Drop, tasks: str) -> str:
    return f"If the drop of {drop.subject} is real, running both versions on {tasks} should show it."
