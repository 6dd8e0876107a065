"""Which cascades a search can consider, and how they compare two answers."""

import math
from collections.abc import Iterator, Sequence
from typing import get_args

from worthit.answers import is_one_number
from worthit.flows.estimator import Estimator
from worthit.models import access
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PythonSubject
from worthit.spec.logged import as_named
from worthit.spec.model_settings import ModelSettings
from worthit.spec.search import MOST_IN_CASCADES, Cascades, key_of, unused_name
from worthit.spec.short_answers import AnswerKind
from worthit.spec.subject import SINGLE_GENERATOR
from worthit.spec.task import Task

_CALLS = 3
_KINDS: dict[str, AnswerKind] = {
    **dict.fromkeys(("fields", "json_schema"), "json"),
    **dict.fromkeys(("exact", "math"), "text"),
    "label": "label",
    "choice": "choice",
    "number": "number",
}


class NoCascades(Exception):
    """The message says why."""


def cascades_of(plan: RunPlan, baseline: PythonSubject) -> Cascades:
    tasks = list(plan.tasks.values())
    kinds = list(map(_kind_of, tasks))
    if 2 * kinds.count(None) > len(kinds):
        raise NoCascades("most tasks have no label, choice, number, JSON or tool call by which to compare two answers")
    if not (baseline.spec.is_logged or _is_plain(baseline)):
        raise NoCascades("the baseline is not a plain call")
    members = [it for it in plan.python_subjects if it is not baseline and _is_plain(it)]
    if not (members := [it for it in members if it.spec.tools == baseline.spec.tools]):
        raise NoCascades("no candidate is a plain call with the baseline's tools")
    if plan.settings.max_calls < _CALLS:
        raise NoCascades(f"`max_calls` is under {_CALLS}")
    model = _logged_model(plan, baseline) if baseline.spec.is_logged else str(baseline.model)
    labels = (label for task in tasks if task.label_check for label in task.label_check.label or task.expected_labels)
    return Cascades(
        members=[member.name for member in members],
        resamples=_resamples(plan, members, model),
        escalation_model=model,
        compare=[kind for kind in get_args(AnswerKind) if kind in kinds],
        labels=list(dict.fromkeys(labels)),
        ignore=sorted({key for task in tasks for key in _free_keys(task)}),
    )


def _is_plain(subject: PythonSubject) -> bool:
    return subject.solver == "pattern" and subject.spec.pattern in (None, SINGLE_GENERATOR) and not subject.spec.roles


def _kind_of(task: Task) -> AnswerKind | None:
    """A cascade decides anew in each turn of a conversation, which the last replies alone can't show."""
    if task.is_pairwise or task.most_turns > 1:
        return None
    if task.logged and task.logged.answer and task.logged.answer.is_tool_call:
        return "json"
    by_check = (_KINDS[criterion.kind] for criterion in task.criteria if criterion.kind in _KINDS)
    is_number = task.alternatives and all(map(is_one_number, task.alternatives))
    return next(by_check, "number" if is_number else None)


def _free_keys(task: Task) -> Iterator[str]:
    """Of the fields whose wording is not graded."""
    for check in task.checks:
        for name, setting in (check.fields or {}).items():
            if setting.weight == 0 or (setting.check and setting.check.kind == "regex"):
                yield key_of(name)


def _logged_model(plan: RunPlan, logged: PythonSubject) -> str:
    """A log may name a model without the host that served it, and its content must not go to a new one."""
    settings, named = plan.settings, [*plan.settings.models, *plan.models]
    model = as_named(str(logged.model), named)

    def destination(name: str) -> object:
        return access.destination(name, settings.models.get(name, ModelSettings()))

    if model not in named and destination(model) not in map(destination, plan.models):
        raise NoCascades(f"nothing says where to reach the logged model, {model}. Name it under `models`")
    if problems := access.problems([model], settings.models, needs_price=True):
        raise NoCascades(f"they would call the logged model, and {problems[0].removesuffix('.')}")
    return model


def _resamples(plan: RunPlan, members: Sequence[PythonSubject], baseline_model: str) -> dict[str, str]:
    """For the cheapest candidates, of those whose two samples may cost less than the baseline's one."""
    estimator, taken = Estimator(plan.settings), {subject.name for subject in plan.subjects}
    resamples: dict[str, str] = {}

    def rate(model: str | None) -> float:
        price = estimator.price(str(model))
        return price.input + price.output if price else math.inf

    for member in sorted(members, key=lambda member: rate(member.model))[:MOST_IN_CASCADES]:
        if 2 * rate(member.model) < rate(baseline_model):
            resamples[member.name] = unused_name(f"{member.name}-again", {*taken, *resamples.values()})
    return resamples
