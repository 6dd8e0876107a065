"""What an agent says of its own work, in the metrics file or in its output."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import from_json

MAX_METRICS_BYTES = 1_000_000

Limiter = Literal["budget", "timeout", "turns"]


def _whole(number: Any) -> Any:
    return int(number) if isinstance(number, float) and number.is_integer() else number


Count = Annotated[int, Field(ge=0, lt=2**53), BeforeValidator(_whole)]
Dollars = Annotated[float, Field(ge=0, lt=1e12)]


class Metrics(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, frozen=True, validate_by_name=True, defer_build=True)

    tokens: Count | None = None
    interventions: Count | None = None
    cost_usd: Dollars | None = Field(None, alias="costUsd")
    model: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    limiter: Limiter | None = None


@dataclass(frozen=True)
class Account:
    """An agent's output, understood."""

    metrics: Metrics
    usage: dict[str, int]
    """By the columns of `calls`."""
    error: str | None = None
    is_outage: bool = False
    """The error is of the login, the usage limit or the provider, so it says nothing of the configuration."""
    warning: str | None = None
    output: str | None = None
    """A named agent's last word, without the rest of its stream."""
    setup_fault: str | None = None
    """Why the agent can't work on this machine, whatever its exit code."""


def read_metrics(file: Path) -> tuple[Metrics, str | None]:
    """What is sound in the file, and a warning about the rest."""
    try:
        if not file.exists():
            return Metrics(), None
        if not file.is_file() or file.stat().st_size > MAX_METRICS_BYTES:
            return Metrics(), f"The metrics file is not a regular file of at most {MAX_METRICS_BYTES // 10**6} MB."
        data = from_json(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        return Metrics(), f"The metrics file is not valid JSON: {getattr(error, 'strerror', error)}."
    if not isinstance(data, dict):
        return Metrics(), "The metrics file should contain a JSON object."
    metrics, problems = sound_metrics(data)
    return metrics, f"In the metrics file, {'; '.join(problems)}." if problems else None


def sound_metrics(data: dict[str, Any]) -> tuple[Metrics, list[str]]:
    try:
        return Metrics.model_validate(data), []
    except ValidationError as error:
        problems = {str(detail["loc"][0]): detail["msg"].removeprefix("Input ") for detail in error.errors()}
    metrics, _ = sound_metrics({key: value for key, value in data.items() if key not in problems})
    return metrics, [f"{key} {problem}" for key, problem in problems.items()]


def metrics_of(usage: dict[str, int], **others: Any) -> Metrics:
    tokens = usage.get("input_tokens", 0) + usage.get("output_tokens", 0) if usage else None
    return sound_metrics({"tokens": tokens, **others})[0]
