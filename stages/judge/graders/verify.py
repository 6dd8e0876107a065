"""Grades by the verify command. That had to run while the clone existed, so this reads what the trial recorded."""

from collections.abc import Sequence

from worthit.runtime.context import RunContext
from worthit.spec.agents.manifest import MAX_BROKEN_TESTS
from worthit.spec.figures import counted, listed
from worthit.spec.task import Criterion, Task
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.records import Vote

_NAMED = 10


class VerifyGrader:
    def __init__(self, context: RunContext) -> None:
        pass

    async def votes(self, task: Task, criteria: Sequence[Criterion], trial: StoredTrial) -> list[Vote]:
        code, missing = trial.details.verify_exit_code, trial.details.tests_missing
        reason = "Verify did not finish." if code is None else f"Verify exited with {code}."
        if missing:
            reason += f" But it reports {missing} fewer passed tests than minPassed asks for."
        if broken := trial.details.broken_tests:
            reason += f" But the change breaks {_named(broken)}."
        is_met = code == 0 and not missing and not broken
        return [Vote(criterion.key, None, is_met, reason) for criterion in criteria]


def _named(broken: list[str]) -> str:
    if len(broken) == 1 and broken[0].startswith("(") and broken[0].endswith(")"):
        return f"the rest of the suite {broken[0]}"
    count = counted(len(broken), "other test")
    if len(broken) == MAX_BROKEN_TESTS:
        return f"at least {count}, among them {listed(broken[:_NAMED])}"
    more = [f"{len(broken) - _NAMED:,} more"] if len(broken) > _NAMED else []
    return f"{count}: {listed([*broken[:_NAMED], *more])}"
