"""How the comparisons of a run that stops when the answer is clear stand, for the display of its progress."""

from typing import Protocol

from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.stats.monitor import AGAINST, Contest

_ENDINGS = {"non-inferior": "within the margin", "inconclusive": "given up"}


class Named(Protocol):
    @property
    def family(self) -> str: ...
    @property
    def subject(self) -> str: ...
    @property
    def reference(self) -> str: ...


def name_of(comparison: Named) -> str:
    return f"{comparison.subject} against {'run ' * (comparison.family == AGAINST)}{comparison.reference}"


def _state(contest: Contest) -> str:
    return "still open" if contest.is_open else _ENDINGS.get(contest.bet.verdict, contest.bet.verdict)


def standings(contests: list[Contest]) -> list[str]:
    """A line for each that has begun."""
    return [
        f"{name_of(contest)}: {figures.interval(*contest.bet.interval(len(contest.read)))} after"
        f" {counted(contest.tasks, 'task')}, {_state(contest)}"
        for contest in contests
        if contest.read
    ]
