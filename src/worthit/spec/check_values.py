"""What has to hold of the value that a check is given, such as its schema or its tests."""

import ast
import warnings
from typing import TYPE_CHECKING, Any

from pydantic import ValidationInfo

from worthit.answers import is_one_number
from worthit.spec.label_names import by_key, comma_parts
from worthit.spec.secrets import masked

if TYPE_CHECKING:
    from jsonschema_rs import Validator

_INERT = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)


def schema_validator(schema: dict[str, Any]) -> "Validator":
    """One that fetches no `$ref`. Unlike `jsonschema`, this library bounds the time of a `pattern`."""
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(schema, offline=True)
    except jsonschema_rs.ValidationError as error:
        where = "".join(f"/{step}" for step in error.instance_path)
        raise ValueError(
            f"not a valid, self-contained JSON Schema{where and f' at {where}'}: {error.message}"
        ) from None


def valid_schema(schema: dict[str, Any]) -> dict[str, Any]:
    schema_validator(schema)
    return schema


def valid_regex(pattern: str) -> str:
    import regex

    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"not a valid regular expression: {error}") from None
    return pattern


def is_stored(info: ValidationInfo) -> bool:
    return bool(info.context and info.context.get("is_stored"))


def one_number(text: str) -> str:
    if not is_one_number(text):
        raise ValueError(
            f'a "number" check needs one number to compare with, not "{text[:60]}". For a formula, use the check "math"'
        )
    return text


def one_number_unless_stored(text: str, info: ValidationInfo) -> str:
    return text if is_stored(info) else one_number(text)


def require_tests(source: str) -> None:
    """Broken tests would fail every program, and tests that nothing calls would pass every one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(source, "tests").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ValueError(f'the tests of the "code" check are not valid Python: {error}') from None
    if all(map(_tests_nothing, statements)):
        raise ValueError(
            'the tests of the "code" check run nothing, so any program would pass. Write assert statements, or end'
            " with a call of the function that contains them"
        )


def _tests_nothing(statement: ast.stmt) -> bool:
    return isinstance(statement, _INERT) or (
        isinstance(statement, ast.Expr) and not any(isinstance(node, ast.Call) for node in ast.walk(statement))
    )


def listed_labels(given: Any) -> Any:
    """A cell of a table writes them with commas."""
    return comma_parts(given) if isinstance(given, str) else given


def each_once(labels: list[str]) -> list[str]:
    firsts = set(by_key(tuple(labels)).values())
    return [label for label in dict.fromkeys(labels) if label in firsts]


def without_credentials(options: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    """They are stored whole with the task, since a resume and a re-judging need them."""
    hidden = options if is_stored(info) else masked(options)
    if secret := next((key for key in options if hidden.get(key) != options[key]), None):
        raise ValueError(
            f'"{secret}" looks like a credential, and options are stored with the run. Have the function read it from'
            " the environment, or if it is none, give the option another name"
        )
    return options
