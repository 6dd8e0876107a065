"""A grader votes on the criteria that name it."""

from collections.abc import Callable, Sequence
from typing import Protocol

from worthit.runtime.context import RunContext
from worthit.spec.task import Criterion, Task
from worthit.stages.judge.graders.check import CheckGrader
from worthit.stages.judge.graders.pairwise import PairwiseGrader
from worthit.stages.judge.graders.rubric import RubricGrader
from worthit.stages.judge.graders.verify import VerifyGrader
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.records import Vote


class Grader(Protocol):
    async def votes(self, task: Task, criteria: Sequence[Criterion], trial: StoredTrial) -> list[Vote]:
        """Raises Ungraded if it can't vote on this trial, and Incomplete when a provider fails."""


# The free ones come first, so that no judge is paid for a trial that a broken check leaves unscored.
GRADERS: dict[str, Callable[[RunContext], Grader]] = {
    "check": CheckGrader,
    "verify": VerifyGrader,
    "rubric": RubricGrader,
    "pairwise": PairwiseGrader,
}
