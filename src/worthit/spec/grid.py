"""A grid: a subject for every combination of some models, prompts and settings."""

import itertools
import math
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from worthit.spec.subject import SINGLE_GENERATOR, OwnParams, PromptText, Subject
from worthit.spec.task import Tools
from worthit.spec.validation import Definition, Name, as_list

MAX_COMBINATIONS = 200
FACTORS = ("model", "system", "template", "params", "pattern", "tools")


def _by_label(levels: Any) -> Any:
    """Models and patterns bring their own labels, so they may stand in a list."""
    if isinstance(levels, dict):
        return levels
    labelled = {}
    for level in as_list(levels):
        name = next(iter(level)) if isinstance(level, dict) and len(level) == 1 else level
        label = name.rpartition("/")[2] if isinstance(name, str) else Subject.model_validate(level).label
        if label in labelled:
            raise ValueError(f'two levels have the label "{label}". Write a mapping of your own labels to the levels')
        labelled[label] = level
    return labelled


def _pattern(level: Any) -> Any:
    return level or SINGLE_GENERATOR


_LISTED = BeforeValidator(_by_label, json_schema_input_type=list[Any] | dict[str, Any])


class Grid(Definition):
    """Each factor maps labels to levels. A level of null leaves that setting as it is."""

    model: Annotated[dict[Name, Name | None], _LISTED] = Field(default_factory=dict)
    system: dict[Name, PromptText | None] = Field(default_factory=dict)
    template: dict[Name, PromptText | None] = Field(default_factory=dict)
    params: dict[Name, OwnParams | None] = Field(default_factory=dict)
    pattern: Annotated[dict[Name, Annotated[Subject, BeforeValidator(_pattern)]], _LISTED] = Field(default_factory=dict)
    tools: dict[Name, Tools | None] = Field(default_factory=dict)
    exclude: Annotated[list[Name | dict[str, Name]], BeforeValidator(as_list)] = Field(default_factory=list)
    order: SkipJsonSchema[list[str]] = Field(default_factory=list, exclude=True)
    """The factors as they were written, which is the order of the labels in a name."""

    @classmethod
    def _expand(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return data | {"order": [key for key in data if key in FACTORS and data[key]]}
        return data

    @model_validator(mode="after")
    def _makes_some_subjects(self) -> Self:
        if not self.order:
            raise ValueError(f"has no factor. Give it some of: {', '.join(FACTORS)}")
        if (size := math.prod(map(len, self.factors.values()))) > MAX_COMBINATIONS:
            raise ValueError(f"has {size:,} combinations, over the limit of {MAX_COMBINATIONS}. Remove some levels")
        for rule in self.exclude:
            if not any(self._is_meant(rule, levels) for levels in self._combinations()):
                labels = "; ".join(f"{factor}: {', '.join(own)}" for factor, own in self.factors.items())
                raise ValueError(f"`exclude` has {rule}, which matches no combination. The labels are {labels}")
        if not self.subjects():
            raise ValueError("`exclude` leaves no combination")
        return self

    @property
    def factors(self) -> dict[str, list[str]]:
        return {factor: list(getattr(self, factor)) for factor in self.order}

    def subjects(self) -> list[Subject]:
        kept = (
            levels for levels in self._combinations() if not any(self._is_meant(rule, levels) for rule in self.exclude)
        )
        return list(map(self._subject, kept))

    def _combinations(self) -> list[dict[str, str]]:
        return [dict(zip(self.order, labels, strict=True)) for labels in itertools.product(*self.factors.values())]

    def _is_meant(self, rule: str | dict[str, str], levels: dict[str, str]) -> bool:
        if isinstance(rule, str):
            return rule == "+".join(levels.values())
        whole_id = ("model", self.model.get(levels.get("model", "")))
        return all(pair in levels.items() or pair == whole_id for pair in rule.items())

    def _subject(self, levels: dict[str, str]) -> Subject:
        chosen = {factor: getattr(self, factor)[label] for factor, label in levels.items()}
        base: Subject = chosen.pop("pattern", None) or Subject(pattern=SINGLE_GENERATOR)
        own = {factor: level for factor, level in chosen.items() if level is not None}
        return base.model_copy(update=own | {"name": "+".join(levels.values()), "levels": levels})
