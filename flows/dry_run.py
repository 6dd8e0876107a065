"""Bounds on a sweep's calls and cost, worked out without calling anything."""

from collections import Counter, defaultdict

from worthit.flows import readiness
from worthit.flows.batch_estimate import estimate_batches
from worthit.flows.estimator import Estimator, judged_subjects, total
from worthit.flows.log_preview import recipients
from worthit.models.pricing import reports_cost
from worthit.models.tokens import ASSUMED_REPLY_TOKENS, CHARACTERS_PER_TOKEN, TOKENS_PER_CHINESE_CHARACTER
from worthit.report.run.bounds import Spender
from worthit.report.run.dry_run import DryRun
from worthit.runtime.plan import RunPlan
from worthit.stages.judge.asking import ASKS


def estimate(plan: RunPlan, remote: str | None = None, *, with_doubts: bool = True, has_pilot: bool = True) -> DryRun:
    settings, tasks, problems = plan.settings, list(plan.tasks.values()), readiness.problems(plan)
    estimator = Estimator(settings)
    subjects, users, panel = _subjects(plan, estimator), _users(plan, estimator), _judges(plan, estimator)
    bounds = total([*subjects, *users, *panel])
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
        bounds = bounds.model_copy(update={"max_calls": None, "max_cost_usd": None})
    if plan.is_pairwise:
        assumptions.append("With --against, and in a nightly run, each output is judged in one more pair.")
    if settings.until_clear:
        assumptions.append(
            "These figures are for all tasks. The run stops when the answer is clear, and may cost less."
        )
    unpriced = {model for model in plan.models if not estimator.price(model)}
    if reporting := sorted(filter(reports_cost, unpriced)):
        assumptions.append(
            f"The cost of {', '.join(reporting)} is known once the provider reports it, or with --price."
        )
    return DryRun(
        **dict(bounds),
        name=settings.name,
        tasks=len(tasks),
        categories=Counter(task.category for task in tasks),
        runs=settings.runs,
        trials=len(tasks) * len(subjects) * settings.runs,
        subjects=subjects,
        simulated_users=users,
        judges=panel,
        batches=estimate_batches(plan, has_pilot=has_pilot),
        log=settings.log_summary,
        recipients=recipients(plan, remote),
        ceiling_usd=settings.max_cost_usd,
        assumptions=[*(readiness.doubts(plan) if with_doubts else ()), *assumptions],
        problems=problems
        + [
            f"{model} has no known price. Set one with --price {model}=INPUT,OUTPUT."
            for model in sorted(unpriced.difference(reporting))
            if not any(f"{model} has no known price" in problem for problem in problems)
        ],
    )


def _subjects(plan: RunPlan, estimator: Estimator) -> list[Spender]:
    spenders = []
    for subject in plan.python_subjects:
        bounds = total((estimator.solving(subject, task) for task in plan.tasks.values()), plan.settings.runs)
        spenders.append(Spender(name=subject.name, model=subject.model, **dict(bounds)))
    return spenders


def _users(plan: RunPlan, estimator: Estimator) -> list[Spender]:
    answer, trials = estimator.longest_reply(plan.python_subjects), plan.settings.runs * len(plan.python_subjects)
    by_model = defaultdict(list)
    for task in plan.tasks.values():
        if task.user:
            by_model[str(task.user.model)].append(estimator.playing_the_user(task, answer))
    return [
        Spender(name="simulated user", model=model, **dict(total(by_model[model], trials)))
        for model in sorted(by_model)
    ]


def _judges(plan: RunPlan, estimator: Estimator) -> list[Spender]:
    answer = estimator.longest_reply(plan.python_subjects)
    judged = [task for task in plan.tasks.values() if task.needs_judge]
    spenders = []
    for judge in plan.judges:
        each = [total([estimator.judging(judge, task, answer)], judged_subjects(plan, task)) for task in judged]
        bounds = total(each, plan.settings.runs)
        spenders.append(Spender(name="judge", model=judge, **dict(bounds)))
    return spenders
