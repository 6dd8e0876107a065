"""Finds the JSON in an output and holds it against a schema."""

from typing import Any

from worthit.spec.check_values import schema_validator
from worthit.spec.checks import Check
from worthit.spec.json_in_text import json_in
from worthit.spec.task import Task
from worthit.stages.judge.checks.text import Decision

SHOWN_CHARACTERS = 200


def fits_schema(check: Check, task: Task, output: str) -> Decision:
    problem = _problem(check.json_schema or {}, output)
    return Decision(problem is None, problem or "The JSON fits the schema.")


def _problem(schema: dict[str, Any], output: str) -> str | None:
    validator = schema_validator(schema)
    try:
        error = next(validator.iter_errors(json_in(output)), None)
    except (ValueError, RecursionError) as unreadable:
        return f"The output has no valid JSON: {unreadable}."
    if error is None:
        return None
    where = "".join(f"/{step}" for step in error.instance_path)[:SHOWN_CHARACTERS]
    return f"The JSON does not fit the schema{where and f' at {where}'}: {error.message[-SHOWN_CHARACTERS:]}."
