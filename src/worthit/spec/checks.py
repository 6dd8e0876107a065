"""Criteria that code decides."""

import ast
import json
import warnings
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    Field,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    model_serializer,
    model_validator,
)

from worthit.answers import is_one_number
from worthit.spec.digest import digest
from worthit.spec.errors import suggest
from worthit.spec.function import Function
from worthit.spec.validation import Definition, FilledText, FreeForm, Text

if TYPE_CHECKING:
    from jsonschema_rs import Validator

Kind = Literal[
    "exact",
    "contains",
    "number",
    "math",
    "choice",
    "regex",
    "json_schema",
    "code",
    "python",
    "tool_called",
    "max_cost_usd",
    "max_duration_s",
]
KINDS: tuple[str, ...] = get_args(Kind)

_COMPARISONS = {
    "exact": "The answer is {}",
    "contains": "The output contains {}",
    "number": "The final number is {}",
    "math": "The final answer is mathematically the same as {}",
    "choice": "The chosen option is {}",
}
_SETTINGS = {
    "tolerance": ("number",),
    "starter": ("code",),
    "timeout_s": ("code", "math"),
    "arguments": ("tool_called",),
}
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


def _valid_schema(schema: dict[str, Any]) -> dict[str, Any]:
    schema_validator(schema)
    return schema


def _valid_regex(pattern: str) -> str:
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


def _one_number_unless_stored(text: str, info: ValidationInfo) -> str:
    return text if is_stored(info) else one_number(text)


def _require_tests(source: str) -> None:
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


class Check(Definition):
    """A kind of check with its value, such as `contains: Paris`, or a `kind` alone, which uses `expected`."""

    kind: Kind
    exact: FilledText | None = None
    contains: FilledText | None = None
    number: Annotated[FilledText, AfterValidator(_one_number_unless_stored)] | None = None
    math: FilledText | None = None
    choice: FilledText | None = None
    regex: Annotated[FilledText, AfterValidator(_valid_regex)] | None = None
    json_schema: Annotated[FreeForm, AfterValidator(_valid_schema)] | None = None
    code: FilledText | None = None
    python: Function | None = None
    tool_called: FilledText | None = None
    max_cost_usd: Annotated[float, Field(ge=0)] | None = None
    max_duration_s: Annotated[float, Field(gt=0)] | None = None
    arguments: FreeForm | None = None
    tolerance: float = 0
    starter: Text | None = None
    timeout_s: Annotated[float, Field(ge=0.01, le=3600)] | None = None
    weight: float = 1

    @classmethod
    def _expand(cls, data: Any) -> Any:
        if callable(data) or isinstance(data, Function):
            data = {"python": data}
        elif isinstance(data, str):
            data = {"kind": data}
        elif not isinstance(data, dict):
            return data
        named = [key for key in data if key in KINDS and data[key] is not None] or [k for k in data if k in KINDS]
        kinds = list(dict.fromkeys([str(data["kind"]), *named] if data.get("kind") else named))
        if len(kinds) > 1:
            raise ValueError(f'"{kinds[0]}" and "{kinds[1]}" are two checks. Make each an item of the list')
        kind = kinds[0] if kinds else next((str(key) for key in data if key not in cls.model_fields), "")
        if kind not in KINDS:
            problem = f'unknown check "{kind[:60]}"' if kind else "names no check"
            raise ValueError(f"{problem}. {suggest(kind, KINDS)}")
        return {**data, "kind": kind}

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.uses_expected and self.kind not in _COMPARISONS:
            raise ValueError(f'"{self.kind}" needs a value: write {{{self.kind}: ...}}')
        for setting, kinds in _SETTINGS.items():
            if getattr(self, setting) and self.kind not in kinds:
                named = " or ".join(f'"{kind}"' for kind in kinds)
                raise ValueError(f"only a {named} check takes a {setting}")
        if self.tolerance < 0:
            raise ValueError("a tolerance can't be negative")
        return self

    @model_serializer(mode="wrap")
    def _as_written(self, dump: SerializerFunctionWrapHandler) -> Any:
        keys = dump(self)
        if not self.uses_expected:
            keys.pop("kind", None)
        return self.kind if list(keys) == ["kind"] else keys

    @property
    def uses_expected(self) -> bool:
        return getattr(self, self.kind) is None

    @property
    def text(self) -> str:
        if self.python:
            return f"The function {self.python.short_reference} accepts the output"
        if self.code:  # Runs are compared by this text, so it has to change with the tests.
            return f"The code passes the tests {digest(self.code, self.starter, length=8)}{self._time_limit}"
        if self.tool_called:
            given = f" with {json.dumps(self.arguments, ensure_ascii=False)}" if self.arguments else ""
            return f"The tool {self.tool_called} is called{given}"
        if self.max_cost_usd is not None:
            return f"The trial costs at most ${self.max_cost_usd:g}"
        if self.max_duration_s:
            return f"The trial takes at most {self.max_duration_s:g} s"
        if self.regex:
            return f"The output matches the regular expression {self.regex}"
        if self.json_schema is not None:
            return f"The output is JSON that fits the schema {json.dumps(self.json_schema, ensure_ascii=False)}"
        wanted = "the expected answer" if self.uses_expected else f'"{getattr(self, self.kind)}"'
        margin = f", within {self.tolerance:g}" if self.tolerance else ""
        return _COMPARISONS[self.kind].format(wanted) + margin + self._time_limit

    @property
    def _time_limit(self) -> str:
        return f", in {self.timeout_s:g} s" if self.timeout_s else ""

    def require_comparable(self, alternatives: list[str]) -> None:
        """Raises ValueError if this check needs an `expected` that the task doesn't have, or its tests can't work."""
        if self.code:
            _require_tests(self.code)
        if not self.uses_expected:
            return
        if not alternatives:
            raise ValueError(
                f'the check "{self.kind}" compares with "expected", and this task has none. '
                f"Add one, or write {{{self.kind}: ...}}"
            )
        if self.kind == "number":
            for answer in alternatives:
                one_number(answer)
