"""The long form of a benchmark's `tasks`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from worthit.spec.answer_key import IndexBase
from worthit.spec.errors import suggest
from worthit.spec.task import OTHER_NAMES, Category, Checks, Rubric, Task, Tools
from worthit.spec.template import names_in
from worthit.spec.validation import Definition, FilledText, Name, Text

USUAL_NAMES = {field: (field, *OTHER_NAMES.get(field, ())) for field in Task.model_fields}


def _task_fields(columns: dict[str, str | None]) -> dict[str, str | None]:
    for field in columns:
        if field not in USUAL_NAMES:
            raise ValueError(f'"{field}" is not a field of a task: write field: column. {suggest(field, USUAL_NAMES)}')
    return columns


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(
            f'unknown encoding "{name}". Common encodings are utf-8, utf-16, cp1252 and shift_jis'
        ) from None
    return name


def _template(text: str) -> str:
    names_in(text)
    return text


Encoding = Annotated[Name, AfterValidator(_text_encoding)]


class TaskSource(Definition):
    """A task file, how to read it, and defaults for the rows that have none of their own."""

    path: FilledText
    columns: Annotated[dict[str, FilledText | None], AfterValidator(_task_fields)] = Field(default_factory=dict)
    template: Annotated[FilledText, AfterValidator(_template)] | None = None
    encoding: Encoding | None = None
    category: Category | None = None
    system: Text | None = None
    rubric: Rubric = Field(default_factory=list)
    checks: Checks = Field(default_factory=list)
    tools: Tools = Field(default_factory=list)
    user: dict[Literal["model", "max_turns"], Name] = Field(default_factory=dict)
    index_base: IndexBase | None = None
    shuffle_choices: bool | None = None
    limit: PositiveInt | None = None
    sample: PositiveInt | None = None
    seed: int = 0
    skip_repeats: bool = False

    @classmethod
    def _expand(cls, data: Any) -> Any:
        data = {"path": data} if isinstance(data, str | Path) else data
        if isinstance(data, dict) and isinstance(data.get("path"), Path):
            return data | {"path": str(data["path"])}
        return data

    @model_validator(mode="after")
    def _one_prompt(self) -> Self:
        if self.template and self.columns.get("prompt"):
            raise ValueError('both "template" and "columns" give the prompt. Keep one')
        return self
