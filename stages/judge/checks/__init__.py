"""The checks, which decide a criterion with no model. Each gives it a value, and says why."""

from collections.abc import Callable

from worthit.spec.checks import Check, Kind
from worthit.spec.task import Task
from worthit.stages.judge.checks import (
    behaviour,
    choice,
    code,
    contains,
    exact,
    fields,
    json_schema,
    label,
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
    "label": label.right_label,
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
READ_AN_ANSWER: set[Kind] = {"exact", "number", "math", "choice", "label", "fields", "code"}
"""These have to find an answer before they can say whether it is right."""


def decide(check: Check, task: Task, output: str) -> Decision:
    """Raises if a user's function or a child process fails, or a regex runs out of time."""
    return CHECKS[check.kind](check, task, output)


def decide_each(check: Check, task: Task, output: str) -> list[Decision]:
    """One for each of the check's criteria. Only `fields` has several."""
    return fields.right_fields(check, task, output, decide) if check.kind == "fields" else [decide(check, task, output)]
