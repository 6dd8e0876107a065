"""One trial's result, as every importer gives it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, InstanceOf, NonNegativeFloat, NonNegativeInt

from worthit.models.reply import json_object
from worthit.readers.document import read_text
from worthit.readers.tables import plain_name
from worthit.spec.conversation import as_text
from worthit.spec.task import Category, Metadata
from worthit.spec.validation import Definition, Name, Text

PASS_METRIC = "pass"
"""promptfoo's pass or fail. It follows from the score, so it is no reason to ask which metric is meant."""
ENCODING_HINT = "Save it as UTF-8, or name its --encoding."


class ScoreRow(Definition):
    subject: Name
    task_id: Name
    score: Annotated[float, Field(ge=0, le=1)] | None = None
    category: Category | None = None
    repetition: Annotated[int, Field(ge=0)] = 1
    cost_usd: NonNegativeFloat | None = None
    """All that the subject spent on the trial. None if any part of that is unknown."""
    duration_ms: NonNegativeFloat | None = None
    prompt: Text | None = None
    expected: Text | None = None
    output: Text | None = None
    metadata: Metadata = Field(default_factory=dict)
    """The other columns. Those that are the same in all of a task's rows are kept with the task."""


class Metric(NamedTuple):
    name: str
    filter: str | None = None
    """How lm-evaluation-harness took the answer from the output."""

    def __str__(self) -> str:
        return f"{self.name},{self.filter}" if self.filter else self.name


@dataclass(frozen=True)
class Log:
    """What holds for all the samples in a log of one model on one data set."""

    task: str
    """The tool's name for what it ran."""
    data_set: str
    """A name that other data sets may have too, such as `test`."""
    arguments: str = ""
    location: str = ""
    evaluation: str | None = None
    """The id that a log shares with its retries."""
    created: datetime | None = None
    higher_is_better: Mapping[str, bool | None] = field(default_factory=dict)
    """By a metric's name, where that is in doubt. None if the files don't say."""


class LoggedScore(ScoreRow):
    """From another harness's log, which knows more of a trial, and may have scored it in several ways."""

    log: InstanceOf[Log] | None = None
    metrics: dict[Metric, float | None] = Field(default_factory=dict)
    outputs: dict[str, Text] = Field(default_factory=dict)
    """By a metric's name, where it chooses the answer in a way of its own."""
    error: Text | None = None
    grader_error: Text | None = None
    """Why some metrics have no value, although the subject answered."""
    model: Text | None = None
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    prompt_sent: Text | None = None
    question: Text = ""
    """What has to be the same wherever a task's id is."""
    content: Text = ""
    """The question with its answer. Logs that have most of these in common are of one data set."""


Files = Mapping[Path, Sequence[ScoreRow]]
Logs = Mapping[Path, Sequence[LoggedScore]]


@dataclass(frozen=True)
class Source:
    """A file to import."""

    path: Path
    encoding: str | None

    def text(self) -> str:
        return read_text(self.path, self.encoding or "utf-8", hint=ENCODING_HINT)

    @cached_property
    def json_object(self) -> dict[str, Any]:
        """Empty if it is anything else."""
        return json_object(self.text()) if plain_name(self.path).suffix.lower() == ".json" else {}


def as_number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and not math.isnan(value) else None


def as_prompt(messages: list[dict[str, str]]) -> str:
    is_plain = len(messages) == 1 and messages[0]["role"] == "user"
    return messages[0]["content"] if is_plain else as_text(messages)
