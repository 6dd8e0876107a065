"""Bounds on a sweep's calls and cost, worked out without calling anything."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from worthit.flows import readiness
from worthit.models.local import is_local
from worthit.models.pricing import Pricing, reports_cost
from worthit.models.tokens import CHARACTERS_PER_TOKEN, TOKENS_PER_CHINESE_CHARACTER, TOKENS_PER_IMAGE, likely_tokens
from worthit.report.dry_run import Bounds, DryRun, Spender
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PythonSubject
from worthit.spec.benchmark import Settings
from worthit.spec.model_settings import ModelSettings, Price
from worthit.spec.registry import declared_calls
from worthit.spec.task import Task
from worthit.stages.judge.judges import ASKS, SYSTEM, judge_prompt

ASSUMED_REPLY_TOKENS = 2000
INSTRUCTION_TOKENS = 300


def estimate(plan: RunPlan) -> DryRun:
    settings, tasks, problems = plan.settings, list(plan.tasks.values()), readiness.problems(plan)
    subjects = [_subject(subject, tasks, settings) for subject in plan.python_subjects]
    panel = [_judge(judge, tasks, plan.python_subjects, settings) for judge in plan.judges]
    users = [
        _user(model, tasks, plan.python_subjects, settings)
        for model in sorted({str(task.user.model) for task in tasks if task.user})
    ]
    total = _sum([*subjects, *users, *panel])
    assumptions = [
        f"The estimate counts a token as {CHARACTERS_PER_TOKEN} characters of English. Other scripts take more, such as"
        f" {TOKENS_PER_CHINESE_CHARACTER} tokens for a Chinese character. The lower bound assumes that a call reads"
        " the task and writes one token. The upper bound assumes that it also reads all earlier replies of its trial,"
        f" and writes the model's `max_tokens`, or {ASSUMED_REPLY_TOKENS:,} if that is unset, and that a judge is"
        f" asked {ASKS} times. Retries aren't counted."
    ]
    if any(task.tools for task in tasks) or any(subject.spec.tools for subject in plan.python_subjects):
        assumptions.append(
            f"A trial with tools may use all of its {settings.max_calls} calls (`max_calls`)."
            " What tools return isn't counted."
        )
    if undeclared := [subject.name for subject in subjects if subject.max_calls is None]:
        assumptions.append(
            f"The number of calls can't be estimated for {', '.join(undeclared)}, because no bounds are declared."
        )
    if settings.equal_cost:
        assumptions.append("Equal-cost controls are not included. They can cost about as much again as the patterns.")
        total = total.model_copy(update={"max_calls": None, "max_cost_usd": None})
    if settings.until_clear:
        assumptions.append(
            "These figures are for all tasks. The run stops when the answer is clear, and may cost less."
        )
    unpriced = {model for model in plan.models if not _price(model, settings)}
    if reporting := sorted(filter(reports_cost, unpriced)):
        assumptions.append(
            f"The cost of {', '.join(reporting)} is known once the provider reports it, or with --price."
        )
    return DryRun(
        **dict(total),
        name=settings.name,
        tasks=len(tasks),
        categories=Counter(task.category for task in tasks),
        runs=settings.runs,
        trials=len(tasks) * len(subjects) * settings.runs,
        subjects=subjects,
        simulated_users=users,
        judges=panel,
        ceiling_usd=settings.max_cost_usd,
        assumptions=assumptions,
        problems=problems
        + [
            f"{model} has no known price. Set one with --price {model}=INPUT,OUTPUT."
            for model in sorted(unpriced.difference(reporting))
            if not any(f"{model} has no known price" in problem for problem in problems)
        ],
    )


def _subject(subject: PythonSubject, tasks: Sequence[Task], settings: Settings) -> Spender:
    trials = len(tasks) * settings.runs
    if subject.spec.is_agent or not subject.function:
        cost = None if subject.spec.cost_per_trial_usd is None else subject.spec.cost_per_trial_usd * trials
        return Spender(name=subject.name, model=subject.model, **dict(_bounds(None, None, cost, cost)))
    if not (declared := declared_calls(subject.function, subject.arguments)):
        return Spender(name=subject.name, model=subject.model, **dict(_bounds(None, None, None, None)))
    prices = [_price(model, settings) for model, _ in subject.models]
    reply = max(_reply_tokens(model, settings, params) for model, params in subject.models)
    parts = []
    for task in (subject.as_given(task, settings.system) for task in tasks):
        turns = len(task.turns) or 1, task.most_turns
        fewest, most = (min(calls * times, settings.max_calls) for calls, times in zip(declared, turns, strict=True))
        most = settings.max_calls if task.tools else most
        asked = _tokens(task, subject.wrapped(task.prompt), task.system, *(message.content for message in task.history))
        later = likely_tokens(*task.turns[1:]) + ASSUMED_REPLY_TOKENS * task.most_turns * bool(task.user)
        most_read = most * (asked + later) + (most - 1) * INSTRUCTION_TOKENS + reply * most * (most - 1) / 2
        parts.append(
            _bounds(fewest, most, _usd(min, prices, fewest * asked, fewest), _usd(max, prices, most_read, most * reply))
        )
    return Spender(name=subject.name, model=subject.model, **dict(_sum(parts, settings.runs)))


def _judge(judge: str, tasks: Sequence[Task], subjects: Sequence[PythonSubject], settings: Settings) -> Spender:
    prices, reply = [_price(judge, settings)], _reply_tokens(judge, settings, {})
    answer = _longest_answer(subjects, settings)
    parts = []
    for task in tasks:
        if criteria := task.judged_criteria:
            asked = _tokens(task, SYSTEM, judge_prompt(task, criteria, ""), *task.turns)
            fewest, most = (len(criteria), len(criteria)) if is_local(judge) else (1, ASKS)
            costs = (
                _usd(min, prices, asked, 1),
                _usd(
                    max,
                    prices,
                    most * (asked + task.most_turns * (answer + ASSUMED_REPLY_TOKENS * bool(task.user))),
                    most * reply,
                ),
            )
            parts.append(_bounds(fewest, most, *costs))
    return Spender(name="judge", model=judge, **dict(_sum(parts, settings.runs * len(subjects))))


def _user(model: str, tasks: Sequence[Task], subjects: Sequence[PythonSubject], settings: Settings) -> Spender:
    prices, reply = [_price(model, settings)], _reply_tokens(model, settings, {})
    answer = _longest_answer(subjects, settings)
    parts = []
    for task in tasks:
        if task.user and task.user.model == model:
            asked = likely_tokens(task.prompt, task.user.goal)
            most = task.most_turns - bool(task.prompt)
            most_read = most * (asked + INSTRUCTION_TOKENS + task.most_turns * (answer + reply))
            fewest = min(1, most)
            parts.append(
                _bounds(
                    fewest, most, _usd(min, prices, fewest * asked, fewest), _usd(max, prices, most_read, most * reply)
                )
            )
    return Spender(name="simulated user", model=model, **dict(_sum(parts, settings.runs * len(subjects))))


def _tokens(task: Task, *texts: str | None) -> float:
    return likely_tokens(*texts) + len(task.images) * TOKENS_PER_IMAGE


def _price(model: str, settings: Settings) -> Price | None:
    return Pricing(model, settings.models.get(model, ModelSettings()).price).price


def _reply_tokens(model: str, settings: Settings, params: dict[str, Any]) -> int:
    return settings.models.get(model, ModelSettings()).with_params(params).reply_limit or ASSUMED_REPLY_TOKENS


def _longest_answer(subjects: Sequence[PythonSubject], settings: Settings) -> int:
    models = [own for subject in subjects for own in subject.models or [(str(subject.model), {})]]
    return max(_reply_tokens(model, settings, params) for model, params in models)


def _usd(pick: Callable[[list[float]], float], prices: list[Price | None], read: float, written: float) -> float | None:
    """At the lowest or the highest rate that the prices have for tokens read, and for tokens written."""
    if len(known := list(filter(None, prices))) < len(prices):
        return None
    reading = pick(
        [rate for price in known for rate in (price.input, price.cache_read, price.cache_write) if rate is not None]
    )
    writing = pick([rate for price in known for rate in (price.output, price.reasoning) if rate is not None])
    return (read * reading + written * writing) / 1e6


def _bounds(*values: Any) -> Bounds:
    return Bounds(**dict(zip(Bounds.model_fields, values, strict=True)))


def _sum(parts: Iterable[Bounds], times: int = 1) -> Bounds:
    """An unknown part leaves the sum of the others as a lower bound, and no upper one."""
    totals = []
    for field in Bounds.model_fields:
        values = [getattr(part, field) for part in parts]
        known = [value for value in values if value is not None]
        is_unknown = not known if field.startswith("min") else len(known) < len(values)
        totals.append(None if is_unknown else round(sum(known) * times, 12))
    return _bounds(*totals)
