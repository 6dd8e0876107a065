"""A subject: anything that turns a task into an output."""

import difflib
import inspect
import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from worthit.spec.agent_subject import AgentKeys
from worthit.spec.function import Function
from worthit.spec.logged import LOGGED
from worthit.spec.model_settings import ModelSettings, Params
from worthit.spec.secrets import masked
from worthit.spec.task import Tools
from worthit.spec.validation import Definition, FilledText, FreeForm, Name, Text, validate

SINGLE_GENERATOR, CASCADE = "single-generator", "cascade"
BUILT_IN_PATTERNS = (
    SINGLE_GENERATOR, "supervisor", "plan-and-execute", "parallel-tasks", "debate", "round-robin", "routed-specialists",
    "self-refine", "best-of-n", "self-consistency", "mixture-of-agents", CASCADE,
)  # fmt: skip
OWN_SETTINGS = ("system", "template", "params", "tools", "roles")
_NAMES_AND_PROMPTS = {"name", "model", "use_model", "pattern", "function", "system", "template", "tools", "roles"}


def _name_or_function(pattern: Any) -> Any:
    return pattern.strip() if isinstance(pattern, str) and ":" not in pattern else Function.of(pattern)


class PromptFile(Definition):
    """A file that is read before the run. Its text is stored instead of its path."""

    file: FilledText
    verbatim: bool = False
    """Keeps the file's line endings and its last line break."""


def _text_or_file(value: Any) -> Any:
    return PromptFile.model_validate(value) if isinstance(value, dict) else value


def _holds_no_secret(params: dict[str, Any]) -> dict[str, Any]:
    for name in ModelSettings(params=params).secret_params:
        raise ValueError(f"`{name}` may contain a credential. Put it in the model's `params` under `models`")
    return params


PromptText = Annotated[Text | PromptFile, BeforeValidator(_text_or_file)]
OwnParams = Annotated[Params, AfterValidator(_holds_no_secret)]


class Role(Definition):
    model: Name | None = None
    params: OwnParams = Field(default_factory=dict)
    system: PromptText | None = None
    template: PromptText | None = None

    @classmethod
    def _expand(cls, data: Any) -> Any:
        return {"model": data} if isinstance(data, str) else data


class Subject(AgentKeys):
    """A pattern (a registered name or a function) or an agent. If it is neither, it is one plain model call."""

    name: Name | None = None
    pattern: Annotated[str | Function, BeforeValidator(_name_or_function)] | None = None
    model: Name | None = None
    options: FreeForm = Field(default_factory=dict)
    is_baseline: bool = False
    system: PromptText | None = None
    template: PromptText | None = None
    params: OwnParams = Field(default_factory=dict)
    tools: Tools | None = None
    roles: dict[Name, Role] = Field(default_factory=dict)
    is_logged: SkipJsonSchema[bool] = Field(False, exclude=True)
    """Its outputs are the answers that a log has. The benchmark adds it."""
    levels: SkipJsonSchema[dict[str, str]] = Field(default_factory=dict, exclude=True)
    """For a subject from a grid, its label for each factor."""

    @classmethod
    def _expand(cls, data: Any) -> Any:
        if isinstance(data, str):
            return {"pattern": data}
        if callable(data):
            return {"pattern" if _takes_a_model(data) else "function": data}
        if not isinstance(data, dict) or "function" in data:
            return data
        if len(data) == 1 and not data.keys() & cls.model_fields.keys():
            [(pattern, options)] = data.items()
            if not isinstance(options, dict | None):
                raise ValueError(f'the options of "{pattern}" should be a mapping, as in {{debate: {{rounds: 3}}}}')
            data = {"pattern": pattern, **(options or {})}
        if "pattern" not in data or not isinstance(data.get("options") or {}, dict):
            return data
        known = set(cls.model_fields) - {"levels", "is_logged"}
        if data["pattern"] not in BUILT_IN_PATTERNS:
            # A user's pattern may have an option called `url` or `roles`. Its signature tells: see `with_settings`.
            known -= {*AgentKeys.model_fields, *OWN_SETTINGS}
        options = {key: value for key, value in data.items() if key not in known}
        return {key: data[key] for key in data.keys() - options} | {"options": (data.get("options") or {}) | options}

    @classmethod
    def _hint_for(cls, unknown_key: str) -> str | None:
        forms = "Write a pattern as `- debate: {rounds: 3}`, and an agent's own settings under `options`."
        return None if difflib.get_close_matches(unknown_key, cls.model_fields) else forms

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.pattern and self.is_agent:
            raise ValueError(f"give either a `pattern` or a `{self.way_in}`")
        if self.options and (self.command or self.url):
            raise ValueError("`options` are only for a pattern or a `function`")
        if self.is_agent and (self.params or self.roles):
            raise ValueError("`params` and `roles` are only for a pattern or a plain call")
        if not (self.pattern or self.is_agent or self.model or self.has_own_settings or self.is_logged):
            raise ValueError(
                "give a `pattern`, `function`, `command` or `url`, or else the `model` or `system` of a plain call"
            )
        return self

    @property
    def has_own_settings(self) -> bool:
        return any(getattr(self, key) not in (None, {}) for key in OWN_SETTINGS)

    @property
    def prompts(self) -> list[tuple[object, object]]:
        """Its own system text and template, and those of each role."""
        return [(self.system, self.template), *((role.system, role.template) for role in self.roles.values())]

    @property
    def label(self) -> str:
        if self.command or self.url:
            scripts = [word for word in self.command or () if re.fullmatch(r"[^-{].*\.\w+", word)]
            return self.name or (PurePath([*scripts, *self.command][0]).stem if self.command else "service")
        source = self.pattern or self.function or str(self.model or "plain-call").rpartition("/")[2]
        return self.name or (source.name.replace("_", "-") if isinstance(source, Function) else str(source))

    @property
    def kind(self) -> str:
        if self.way_in or self.is_logged:
            return self.way_in or LOGGED
        is_variant = not self.pattern or (self.pattern == SINGLE_GENERATOR and (self.has_own_settings or self.levels))
        return "baseline" if self.is_baseline else "variant" if is_variant else "pattern"

    @property
    def maskable(self) -> dict[str, Any]:
        """All of its definition but names and prompts, which are stored exactly as they are."""
        return self.model_dump(exclude=_NAMES_AND_PROMPTS, exclude_defaults=True)

    def masked(self) -> Self:
        """As it is stored."""
        return self.model_copy(update=masked(self.maskable))

    def with_settings(self, keys: Iterable[str]) -> Self:
        """Takes these of its options as the subject's own settings."""
        given = {key: self.options[key] for key in keys}
        if not given:
            return self
        own = validate(Subject, given | {"pattern": SINGLE_GENERATOR}, f'The subject "{self.label}"')
        options = {key: value for key, value in self.options.items() if key not in given}
        return self.model_copy(update={key: getattr(own, key) for key in given} | {"options": options})

    def model_for(self, role: str | None) -> tuple[str, dict[str, Any]]:
        """With the parameters that go with it. Those of the subject are for the subject's own model."""
        own = self.roles.get(role or "") or Role()
        return (own.model, own.params) if own.model else (str(self.model), self.params | own.params)


def _takes_a_model(function: Any) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return sum(param.default is param.empty and param.kind <= param.POSITIONAL_OR_KEYWORD for param in parameters) > 1


def baseline_subject(model: str | None = None, *, name: str | None = None) -> Subject:
    """One plain call, on the run's own model unless another is given."""
    return Subject(name=name, pattern=SINGLE_GENERATOR, model=model, is_baseline=True)


def stored_subject(definition: dict[str, Any]) -> Subject:
    keys = {key: value for key, value in definition.items() if key != "levels"}
    return Subject.model_validate(keys).model_copy(update={"levels": definition.get("levels", {})})
