"""Grades by the verify command. That had to run while the clone existed, so this reads what the trial recorded."""

from collections.abc import Sequence

from worthit.runtime.context import RunContext
from worthit.spec.task import Criterion, Task
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.records import Vote


class VerifyGrader:
    def __init__(self, context: RunContext) -> None:
        pass

    async def votes(self, task: Task, criteria: Sequence[Criterion], trial: StoredTrial) -> list[Vote]:
        code, missing = trial.details.verify_exit_code, trial.details.tests_missing
        reason = "Verify did not finish." if code is None else f"Verify exited with {code}."
        if missing:
            reason += f" But it reports {missing} fewer passed tests than minPassed asks for."
        return [Vote(criterion.key, None, code == 0 and not missing, reason) for criterion in criteria]
