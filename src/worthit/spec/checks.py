"""Criteria that code decides."""

import json
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from worthit.spec import check_values
from worthit.spec.digest import digest
from worthit.spec.errors import suggest
from worthit.spec.function import Function
from worthit.spec.validation import Definition, FilledText, FreeForm, Name, Text

Kind = Literal[
    "exact",
    "contains",
    "number",
    "math",
    "choice",
    "label",
    "fields",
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
# The list of labels is left out, so that runs are still compared after the task file has gained a label.
_ALWAYS_OF_EXPECTED = {"label": "The label is the expected one", "fields": "The fields are the expected ones"}
_NOT_FOR_A_FIELD = ("fields", "code", "tool_called", "max_cost_usd", "max_duration_s")
_SETTINGS = {
    "tolerance": ("number", "fields"),
    "multiple": ("label",),
    "options": ("python",),
    "starter": ("code",),
    "timeout_s": ("code", "math"),
    "arguments": ("tool_called",),
}
_WORDED = {"options": "options", "multiple": '"multiple"'}

Labels = Annotated[
    list[Name], Field(min_length=1), BeforeValidator(check_values.listed_labels), AfterValidator(check_values.each_once)
]


class FieldSetting(Definition):
    """How a `fields` check grades one field, and all that is in it."""

    check: "Check | None" = None
    tolerance: NonNegativeFloat | None = None
    weight: NonNegativeFloat | None = None

    @classmethod
    def _expand(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {"check": data}
        if "check" in data or not any(key in KINDS or key == "kind" for key in data):
            return data
        own = {key: value for key, value in data.items() if key in cls.model_fields}
        return own | {"check": {key: value for key, value in data.items() if key not in own}}

    @classmethod
    def _hint_for(cls, unknown_key: str) -> str | None:
        return f"{suggest(unknown_key, [*cls.model_fields, *_COMPARISONS])} Name a nested field as in vendor.name."

    @model_validator(mode="after")
    def _suits_a_field(self) -> Self:
        if not self.check:
            return self
        if self.check.kind in _NOT_FOR_A_FIELD:
            raise ValueError(f'a "{self.check.kind}" check can\'t grade one field. Make it a check of the task')
        if self.check.tolerance or self.check.weight != 1:
            raise ValueError('put "tolerance" and "weight" beside "check", not in it')
        if self.tolerance and self.check.kind != "number":
            raise ValueError('only a "number" check takes a tolerance')
        return self


class Check(Definition):
    """A kind of check with its value, such as `contains: Paris`, or a `kind` alone, which uses `expected`."""

    kind: Kind
    exact: FilledText | None = None
    contains: FilledText | None = None
    number: Annotated[FilledText, AfterValidator(check_values.one_number_unless_stored)] | None = None
    math: FilledText | None = None
    choice: FilledText | None = None
    label: Labels | None = None
    fields: dict[str, FieldSetting] | None = None
    regex: Annotated[FilledText, AfterValidator(check_values.valid_regex)] | None = None
    json_schema: Annotated[FreeForm, AfterValidator(check_values.valid_schema)] | None = None
    code: FilledText | None = None
    python: Function | None = None
    tool_called: FilledText | None = None
    max_cost_usd: Annotated[float, Field(ge=0)] | None = None
    max_duration_s: Annotated[float, Field(gt=0)] | None = None
    arguments: FreeForm | None = None
    options: Annotated[FreeForm, AfterValidator(check_values.without_credentials)] | None = None
    multiple: bool = False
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
        if self.uses_expected and self.kind not in _COMPARISONS | _ALWAYS_OF_EXPECTED:
            raise ValueError(f'"{self.kind}" needs a value: write {{{self.kind}: ...}}')
        for setting, kinds in _SETTINGS.items():
            if getattr(self, setting) and self.kind not in kinds:
                named = " or ".join(f'"{kind}"' for kind in kinds)
                raise ValueError(f"only a {named} check takes {_WORDED.get(setting, f'a {setting}')}")
        if self.tolerance < 0:
            raise ValueError("a tolerance can't be negative")
        if self.kind in _ALWAYS_OF_EXPECTED and self.weight < 0:
            raise ValueError(f'the weight of a "{self.kind}" check can\'t be negative')
        return self

    @model_serializer(mode="wrap")
    def _as_written(self, dump: SerializerFunctionWrapHandler) -> Any:
        keys = dump(self)
        if getattr(self, self.kind) is not None:
            keys.pop("kind", None)
        return self.kind if list(keys) == ["kind"] else keys

    @property
    def uses_expected(self) -> bool:
        return self.kind in _ALWAYS_OF_EXPECTED or getattr(self, self.kind) is None

    @property
    def python_checks(self) -> list["Check"]:
        """Itself if it is one, and those of its fields."""
        checks = [self, *(setting.check for setting in (self.fields or {}).values())]
        return [check for check in checks if check and check.python]

    @property
    def text(self) -> str:
        if self.kind in _ALWAYS_OF_EXPECTED:
            return _ALWAYS_OF_EXPECTED[self.kind]
        if self.python:
            given = f" with {json.dumps(self.options, ensure_ascii=False, sort_keys=True)}" if self.options else ""
            return f"The function {self.python.short_reference}{given} accepts the output"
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
            check_values.require_tests(self.code)
        if not self.uses_expected:
            return
        if not alternatives:
            other_way = f", or write {{{self.kind}: ...}}" if self.kind in _COMPARISONS else ""
            raise ValueError(
                f'the check "{self.kind}" compares with "expected", and this task has none. Add one{other_way}'
            )
        if self.kind == "number":
            for answer in alternatives:
                check_values.one_number(answer)
