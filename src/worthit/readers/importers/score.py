"""One trial's result, as every importer gives it."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt

from worthit.models.reply import json_object
from worthit.readers.document import read_text
from worthit.readers.tables import plain_name
from worthit.spec.conversation import as_text
from worthit.spec.task import Category
from worthit.spec.validation import Definition, Name, Text

PASS_METRIC = "pass"
"""promptfoo's pass or fail. It follows from the score, so it is no reason to ask which metric is meant."""
ENCODING_HINT = "Save it as UTF-8, or name its --encoding."


def _number(value: Any) -> Any:
    """As spreadsheets write it: 0,5 or 50% or TRUE."""
    if not isinstance(value, str):
        return value
    text = value.strip().lower().removeprefix("$") or value
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(
            f'in "{value}", the comma could be a decimal separator. Save numbers without thousands separators'
        )
    if re.fullmatch(r"\d+,\d+(e[+-]?\d+)? ?%?", text):
        text = text.replace(",", ".")
    if re.fullmatch(r"\d+(\.\d+)? ?%", text):
        return float(text[:-1]) / 100
    return {"true": 1, "false": 0}.get(text, text)


class ScoreRow(Definition):
    subject: Name
    task_id: Name
    score: Annotated[float, Field(ge=0, le=1), BeforeValidator(_number)] | None = None
    category: Category | None = None
    repetition: Annotated[int, Field(ge=0)] = 1
    cost_usd: Annotated[NonNegativeFloat, BeforeValidator(_number)] | None = None
    duration_ms: Annotated[NonNegativeFloat, BeforeValidator(_number)] | None = None
    prompt: Text | None = None
    expected: Text | None = None
    output: Text | None = None


class LoggedScore(ScoreRow):
    """From another harness's log, which knows more of a trial, and may have scored it in several ways."""

    metrics: dict[str, float | None] = Field(default_factory=dict)
    error: Text | None = None
    model: Text | None = None
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    prompt_sent: Text | None = None
    suite: Text = ""
    """Tells sets of tasks apart whose ids may be the same. Their name is the `category`."""
    question: Text = ""
    """What has to be the same wherever a task's id is."""
    variant: Text = ""
    """Tells two logs of one model apart."""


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
