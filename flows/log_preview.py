"""What to know before a run on a production log: who receives its content, and what may spoil the answer."""

from collections import defaultdict
from collections.abc import Iterator

from worthit.models.access import destination, host_of
from worthit.models.logged_cost import LoggedCosts
from worthit.report.run.dry_run import Recipient
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PythonSubject
from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.spec.logged import TO_MEASURE_THE_COST, Logged
from worthit.spec.model_settings import ModelSettings
from worthit.spec.suite import ranked_tasks
from worthit.stages.checklist.sweep import TASKS_FOR_ONE_RUN
from worthit.stages.rank.costs import MOST_UNKNOWN


def log_doubts(plan: RunPlan) -> Iterator[str]:
    tasks = [task for task in plan.tasks.values() if task.logged]
    prompts = {task.system for task in tasks}
    if len(prompts) > 1 and (names := [it.name for it in plan.python_subjects if it.spec.system is not None]):
        yield (
            f"The logged calls have {len(prompts):,} different system prompts, and the `system` of {first_few(names)}"
            " replaces them all, with any data that they hold. If they are for different jobs, choose one with `where`."
        )
    ranked = ranked_tasks(tasks)
    labelled = [task for task in ranked if task.expected and task.logged and not task.logged.is_reference]
    if 0 < len(labelled) < TASKS_FOR_ONE_RUN and len(ranked) < len(tasks):
        yield (
            f"The decision will rest on the {counted(len(labelled), 'labelled task')}, which is too few. Label at"
            f" least {TASKS_FOR_ONE_RUN}, or leave out `labels` to decide by agreement."
        )
    if any(subject.spec.is_logged for subject in plan.python_subjects):
        yield from unknown_costs([task.logged for task in tasks if task.logged], plan)


def unknown_costs(calls: list[Logged], plan: RunPlan) -> Iterator[str]:
    costs = LoggedCosts(plan.settings.models)
    unknown = [call for call in calls if costs.usd(call) is None]
    unpriced = [call.model or "MODEL" for call in unknown if call.answer and call.answer.input_tokens]
    if len(unknown) - len(unpriced) > MOST_UNKNOWN * len(calls):
        yield f"The log has neither costs nor tokens, so no saving can be shown. {TO_MEASURE_THE_COST}"
    if unpriced:
        yield (
            f"The cost of {counted(len(unpriced), 'logged call')} is unknown, so a saving may not be shown. Give the"
            f" price in USD per million tokens, as `--price {unpriced[0]}=INPUT,OUTPUT`."
        )


def recipients(plan: RunPlan, remote: str | None) -> list[Recipient]:
    """Empty unless the tasks come from a log."""
    if not any(task.logged for task in plan.tasks.values()):
        return []
    users: dict[tuple[str, str | None], list[str]] = defaultdict(list)

    def add(model: str, user: str) -> None:
        users[destination(model, plan.settings.models.get(model, ModelSettings()))].append(user)

    for subject in plan.python_subjects:
        for model, _ in subject.models:
            add(model, subject.name)
        if subject.spec.is_agent:
            users[_of_agent(subject)].append(subject.name)
    if plan.control_patterns and plan.is_metered:
        add(plan.settings.model, "the equal-cost controls")
    for judge in plan.judges:
        add(judge, f"the judge {judge}")
    if remote:
        users["your team's remote", remote].append("storing the run")
    return [
        Recipient(provider=provider, host=host, used_by=list(dict.fromkeys(names)))
        for (provider, host), names in users.items()
    ]


def _of_agent(subject: PythonSubject) -> tuple[str, str | None]:
    if subject.spec.url:
        return "your service, and whatever it calls", host_of(subject.spec.masked().url or "")
    return "your agent, and whatever it calls", None
