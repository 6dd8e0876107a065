"""Writes a benchmark for a production log."""

import json
import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from worthit.models.price_list import listed_price, provider_of
from worthit.readers.logs.tasks import load_logs
from worthit.spec.benchmark import DEFAULT_MODEL
from worthit.spec.groups import MOST_SLICE_VALUES, slice_value
from worthit.spec.log_source import LoggedTasks, LogSource
from worthit.spec.validation import validate

SAMPLE = 500
CEILING_USD = 5
# Small models, and a judge.
_MODELS = {
    "openai": ([DEFAULT_MODEL, "openai/gpt-5.4-nano"], "openai/gpt-5.4"),
    "anthropic": (["anthropic/claude-haiku-4-5"], "anthropic/claude-sonnet-4-6"),
}
_CHECKS = {"label": "The logged answers are labels", "fields": "The logged answers are JSON, and each field counts"}
_COLUMNS_NAMED = 5


def starter_for(logs: Sequence[Path], folder: Path, encoding: str | None) -> tuple[str, LoggedTasks]:
    """The text of a benchmark file in `folder`, and the tasks that it will have."""
    keys = {"logs": list(logs), "sample": SAMPLE, "encoding": encoding}
    tasks = load_logs(validate(LogSource, keys, "The options"), Path())
    paths = [str(path) if path.is_absolute() else os.path.relpath(path, folder) for path in logs]
    [(logged, _)] = Counter(task.logged.model or "" for task in tasks if task.logged).most_common(1)
    model, judge = _models_for(logged)
    needs_judge = any(task.needs_judge or not task.criteria for task in tasks)
    lines = [
        "# Is another model, or another prompt, as good as what runs in production?",
        "# See what it would cost, and who would receive the logged data, with `worthit run` and --dry-run.",
        "tasks:",
        f"  logs: {_yaml(paths if len(paths) > 1 else paths[0])}",
        *([f"  encoding: {_yaml(encoding)}"] if encoding else []),
        f"  sample: {SAMPLE}",
        *_grading(tasks),
        "  # labels: labels.csv   # Known answers, with the columns id and expected.",
        f"model: {_yaml(model)}" + "   # The log does not say which provider it used." * (not provider_of(logged)),
        *([f"judge_model: {_yaml(judge)}"] if needs_judge else []),
        *_subjects(tasks, model),
        *([f"max_cost_usd: {CEILING_USD}"] if listed_price(model) else []),
        *_slices(tasks),
    ]
    return "\n".join(lines) + "\n", tasks


def _models_for(logged: str) -> tuple[str, str]:
    """A subject and a judge. They are of the provider that already has the data, if that is known."""
    provider = provider_of(logged) if logged else None
    if provider and provider not in _MODELS:
        named = logged if "/" in logged else f"{provider}/{logged}"
        return named, named
    smaller, judge = _MODELS[provider or "openai"]
    return next((model for model in smaller if not logged.startswith(model)), smaller[0]), judge


def _grading(tasks: LoggedTasks) -> Iterator[str]:
    kinds = {criterion.kind for task in tasks for criterion in task.criteria}
    if not kinds:
        yield "  rubric: [Does what the request asks, Is correct]   # The log has no answers. Write your own criteria."
    elif len(kinds) == 1 and (kind := kinds.pop()) in _CHECKS:
        are_tool_calls = all(task.logged and task.logged.answer and task.logged.answer.is_tool_call for task in tasks)
        reason = "Each tool call is compared with the logged one" if are_tool_calls else _CHECKS[kind]
        yield f"  checks: [{kind}]   # {reason}."
    else:
        yield "  # Labels, JSON and tool calls are checked by code. A judge compares any other answer in a pair."
        yield "  # rubric: [Answers the question, Is polite]   # To have each text graded by itself instead."


def _subjects(tasks: LoggedTasks, model: str) -> Iterator[str]:
    if any(task.logged and task.logged.answer for task in tasks):
        yield "subjects:   # The logged answers are the baseline, and cost nothing."
        yield f"  - model: {_yaml(model)}"
    else:
        yield "subjects:   # The baseline is one plain call to the model above."
    yield f"  # - {{name: shorter, model: {_yaml(model)}, system: {{file: prompts/short.md}}}}"


def _slices(tasks: LoggedTasks) -> Iterator[str]:
    values = defaultdict(set)
    for task in tasks:
        for column, value in task.metadata.items():
            values[column].add(slice_value(value))
    most = min(MOST_SLICE_VALUES, len(tasks) // 5)
    if columns := [name for name, found in values.items() if 1 < len(found) <= most and not name.endswith("_id")]:
        yield f"# slices: {_yaml(columns[:_COLUMNS_NAMED])}   # A verdict for each value of these columns."


def _yaml(value: str | list[str]) -> str:
    """On one line, and quoted only where it has to be."""
    text = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=math.inf).strip()[1:-1]
    return text if text.isprintable() else json.dumps(value)
