"""Writes the benchmark that holds the chosen subject against its own accepted results, night after night."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from worthit.flows.deploy.chosen import Chosen
from worthit.flows.deploy.new_files import NewFile, Written
from worthit.models.pricing import Pricing
from worthit.readers.sampling import sample_of
from worthit.spec.benchmark import DEFAULT_MIN_RUNS, JUDGING_KEYS
from worthit.spec.digest import digest
from worthit.spec.figures import about_usd, counted, listed, usd
from worthit.spec.function import Function
from worthit.spec.groups import slice_value
from worthit.spec.image import Image
from worthit.spec.listing import first_few
from worthit.spec.model_settings import ModelSettings
from worthit.spec.plain_values import Plain, typed
from worthit.spec.secrets import MASK
from worthit.spec.subject import SINGLE_GENERATOR
from worthit.spec.task import Task
from worthit.stats.monitor import SPOT_CHECK

BENCHMARK, TASKS = "benchmark.yaml", "tasks.jsonl"
MOST_TRIALS = 300
HEADROOM = 3
"""The scheduler slows down past half of a ceiling, and a rise in cost should reach the gate, not stop the run."""
LEAST_CEILING_USD = 1

_CARRIED_OVER = {"concurrency", "trial_timeout_s", "max_calls", *JUDGING_KEYS}
_FILL_IN = "FILL_IN"
_HEADER = """\
# Guards the deployed subject. The first complete run becomes the reference, and a later one fails if it is worse:
#   worthit run benchmark.yaml --against accepted --fail-on-regression
"""


@dataclass(frozen=True)
class _Night:
    tasks: list[Task]
    runs: int
    models: list[str]
    cost_usd: float | None
    ceiling_usd: int | None


def guard_of(chosen: Chosen) -> Written:
    night = _night(chosen)
    keys = _keys(chosen, night)
    if masked := list(_masked_places(keys)):
        # An unknown key stops the run, which would otherwise send the placeholder as if it were the credential.
        keys = {"fill_in_and_then_delete_this_key": masked} | _with_placeholders(keys)
    text = _HEADER + yaml.dump(keys, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
    rows = "".join(json.dumps(_row(task), ensure_ascii=False) + "\n" for task in night.tasks)
    images = {_file_of(image): image.data for task in night.tasks for image in task.images}
    files = [
        NewFile(BENCHMARK, text.encode(), "The benchmark that guards the subject."),
        NewFile(TASKS, rows.encode(), f"Its {counted(len(night.tasks), 'task')}."),
        *(NewFile(name, data, "Their images.", "images/") for name, data in images.items()),
    ]
    return Written(files, list(_notes(chosen, night, masked)))


def _night(chosen: Chosen) -> _Night:
    """A further task tells more than a repetition does, so repetitions go first."""
    tasks = _sample(chosen) if len(chosen.tasks) > MOST_TRIALS else chosen.tasks
    # A sequential test needs no repetitions, but they are the gate's evidence.
    wanted = max(chosen.settings.runs, DEFAULT_MIN_RUNS) if chosen.settings.until_clear else chosen.settings.runs
    runs = max(1, min(wanted, MOST_TRIALS // len(tasks)))
    subject = chosen.subject
    users = [task.user.model for task in chosen.tasks if task.user]
    named = [subject.model, *(role.model for role in subject.roles.values()), *chosen.judges, *users]
    models = list(dict.fromkeys(filter(None, named)))
    trials = {
        "subject": len(tasks),
        "judge": sum(task.needs_judge for task in tasks),
        "user": sum(bool(task.user) for task in tasks),
    }
    # Where the run never called a judge, as for identical outputs, a guess is better than no ceiling.
    costs = [(chosen.costs.get(kind, chosen.costs["subject"]), count) for kind, count in trials.items() if count]
    is_priced = all(
        Pricing(model, chosen.settings.models.get(model, ModelSettings()).price).is_known for model in models
    )
    if not is_priced or any(each is None for each, _ in costs):
        return _Night(tasks, runs, models, None, None)
    cost_usd = runs * sum((each or 0) * count for each, count in costs)
    return _Night(tasks, runs, models, cost_usd, max(LEAST_CEILING_USD, math.ceil(round(HEADROOM * cost_usd, 6))))


def _sample(chosen: Chosen) -> list[Task]:
    """A plain one would hold too few tasks of a rare slice for the gate to see it fail."""
    drawn = {task.id for task in sample_of(chosen.tasks, MOST_TRIALS, seed=0)}
    slices = defaultdict(list)
    for task in chosen.tasks:
        values = [(column, slice_value(task.metadata.get(column))) for column in chosen.settings.slices]
        for key in [task.category, *(pair for pair in values if pair[1] is not None)]:
            slices[key].append(task.id)
    for task_ids in slices.values():
        drawn.update(sorted(task_ids, key=lambda id: (id not in drawn, digest(id)))[:SPOT_CHECK])
    return [task for task in chosen.tasks if task.id in drawn]


def _keys(chosen: Chosen, night: _Night) -> dict[str, Any]:
    # Its cost and its ceiling are worked out at ordinary prices, and its gate may limit latency.
    settings = chosen.settings.without_batches().model_dump(mode="json", exclude_defaults=True)
    subject = chosen.subject.model_dump(mode="json", exclude_defaults=True)
    if subject.get("pattern") == SINGLE_GENERATOR:
        del subject["pattern"]
    system = settings.get("system")
    if chosen.is_from_logs and system:  # Only a subject can replace a logged system text.
        subject["system"], system = system, None
    models = {model: own for model, own in settings.get("models", {}).items() if own}  # An agent may call any of them.
    keys = {
        "name": f"{chosen.settings.name}-guard",
        "model": chosen.subject.model,
        "system": system,
        "subjects": [{"name": chosen.subject.label} | subject],
        "tasks": TASKS,
        "judge_model": chosen.judges,
        "runs": night.runs,
        "min_runs": min(night.runs, chosen.settings.min_runs),
        "max_cost_usd": night.ceiling_usd,
        "margin": chosen.settings.margin,
        "slices": chosen.settings.slices,
        "gate": {key: limit for key, limit in settings.get("gate", {}).items() if key != "match"},
        **{key: value for key, value in settings.items() if key in _CARRIED_OVER},
        "baseline": False,
        "models": {model: own for model, own in models.items() if model in night.models or chosen.subject.is_agent},
    }
    return {key: value for key, value in keys.items() if value not in (None, [], {})}


def _row(task: Task) -> dict[str, Any]:
    images = {"images": list(map(_file_of, task.images))} if task.images else {}
    return task.stored() | images


def _file_of(image: Image) -> str:
    return f"images/{str(image.sha256)[:16]}.{str(image.media_type).rpartition('/')[2]}"


def _masked_places(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _masked_places(part, f"{path}.{key}" if path else str(key))
    elif isinstance(value, str) and MASK in value:
        yield path


def _with_placeholders(keys: dict[str, Any]) -> dict[str, Any]:
    return dict(json.loads(json.dumps(keys).replace(MASK, _FILL_IN)))


def _notes(chosen: Chosen, night: _Night, masked: list[str]) -> Iterator[str]:
    is_sampled = len(night.tasks) < len(chosen.tasks)
    size = (
        f"{len(night.tasks):,} of the {len(chosen.tasks):,} tasks" if is_sampled else counted(len(night.tasks), "task")
    )
    running = f"Each night runs {size} {'once' if night.runs == 1 else f'{night.runs} times'}"
    if night.cost_usd is None:
        yield (
            f"{running}. Its cost is unknown, so {BENCHMARK} has no ceiling. `worthit schedule` needs one: set"
            " `max_cost_usd`, and give a `price` to each model that lacks one."
        )
    else:
        yield f"{running}, for {about_usd(night.cost_usd)}. The ceiling is {usd(night.ceiling_usd)}."
    if chosen.is_from_logs:
        yield (
            f"{TASKS} has logged calls, which may hold your customers' data. Check that before you commit it. Each"
            " night sends them to the providers of its models."
        )
    if masked:
        yield (
            f"A run stores no credentials, so {BENCHMARK} does not run until you replace {_FILL_IN} in"
            f" {listed(masked)}, and delete its first key."
        )
    if code := _own_code(chosen):
        origin = f" from {chosen.folder}" if chosen.folder else ""
        yield f"{BENCHMARK} needs your own code, which a run does not store: {first_few(code)}. Copy it there{origin}."


def _own_code(chosen: Chosen) -> list[str]:
    subject = chosen.subject
    of_tasks = [function for task in chosen.tasks for function in (*task.own_tools, *task.own_checks)]
    named = [subject.pattern, subject.function, *(subject.tools or ()), *of_tasks]
    references = [function.reference for function in named if isinstance(function, Function)]
    return [*dict.fromkeys(references), *([f'the command of "{subject.label}"'] if subject.command else [])]


class _Dumper(yaml.SafeDumper):
    """Also quotes the texts that only worthit would read as numbers, such as 1e5."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        is_safe = isinstance(typed(Plain(text)), str) and text.isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if is_safe else '"')


_Dumper.add_representer(str, _Dumper.represent_text)
