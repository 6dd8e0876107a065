"""Finds the JSON in an output and holds it against a schema."""

import json
import re
from typing import Any, NoReturn

from worthit.spec.checks import Check, schema_validator
from worthit.spec.json_in_text import find_json
from worthit.spec.task import Task

MAX_ATTEMPTS = 50
SHOWN_CHARACTERS = 200


def fits_schema(check: Check, task: Task, output: str) -> tuple[bool, str]:
    problem = _problem(check.json_schema or {}, output)
    return problem is None, problem or "The JSON fits the schema."


def _problem(schema: dict[str, Any], output: str) -> str | None:
    validator = schema_validator(schema)
    try:
        error = next(validator.iter_errors(_json_in(output)), None)
    except (ValueError, RecursionError) as unreadable:
        return f"The output has no valid JSON: {unreadable}."
    if error is None:
        return None
    where = "".join(f"/{step}" for step in error.instance_path)[:SHOWN_CHARACTERS]
    return f"The JSON does not fit the schema{where and f' at {where}'}: {error.message[-SHOWN_CHARACTERS:]}."


def fenced_blocks(output: str) -> list[str]:
    """Without the name of their language."""
    return [re.sub(r"\A[A-Za-z]++\s", "", block) for block in output.split("```")[1::2]]


def _json_in(output: str) -> Any:
    """The whole output, else its last code block that is JSON, else the longest object or list in its prose."""
    for text in [output, *reversed(fenced_blocks(output)[-MAX_ATTEMPTS:])]:
        try:
            return _DECODER.decode(text)
        except json.JSONDecodeError:
            continue
    found = []
    for candidate in find_json(output, limit=MAX_ATTEMPTS, decoder=_DECODER, inside_broken=False):
        if not candidate.error:
            found.append(candidate)
        elif (
            not isinstance(candidate.error, json.JSONDecodeError) or '"' in output[candidate.start : candidate.end + 1]
        ):
            raise candidate.error  # Broken JSON, not prose: a part from inside it must not pass for the whole.
    if not found:
        raise ValueError("found no object or list")
    return max(reversed(found), key=lambda candidate: candidate.end - candidate.start).value


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON value")


_DECODER = json.JSONDecoder(parse_constant=_refuse)
