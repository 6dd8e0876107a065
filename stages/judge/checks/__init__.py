"""The checks, which decide a criterion with no model. Each says whether it is met, and why."""

from collections.abc import Callable

from worthit.spec.checks import Check, Kind
from worthit.spec.task import Task
from worthit.stages.judge.checks import (
    behaviour,
    choice,
    code,
    contains,
    exact,
    json_schema,
    math,
    number,
    python,
    regex,
)
from worthit.stages.judge.checks.text import Decision
from worthit.warehouse.backlog import StoredTrial

CHECKS: dict[Kind, Callable[[Check, Task, str], Decision]] = {
    "exact": exact.exact,
    "contains": contains.contains,
    "number": number.final_number,
    "math": math.equivalent,
    "choice": choice.right_option,
    "regex": regex.matches,
    "json_schema": json_schema.fits_schema,
    "code": code.passes_tests,
    "python": python.accepted,
}
BEHAVIOUR_CHECKS: dict[Kind, Callable[[Check, StoredTrial], Decision]] = {
    "tool_called": behaviour.tool_called,
    "max_cost_usd": behaviour.within_cost,
    "max_duration_s": behaviour.within_time,
}
READ_AN_ANSWER: set[Kind] = {"exact", "number", "math", "choice", "code"}
"""These have to find an answer before they can say whether it is right."""


def decide(check: Check, task: Task, output: str) -> Decision:
    """Raises if a user's function or a child process fails, or a regex runs out of time."""
    return CHECKS[check.kind](check, task, output)
