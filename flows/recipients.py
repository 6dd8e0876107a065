"""Who would receive the content of a production log."""

from collections import defaultdict
from urllib.parse import urlsplit

from worthit.models.access import destination
from worthit.report.run.dry_run import Recipient
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PythonSubject
from worthit.spec.model_settings import ModelSettings


def recipients(plan: RunPlan) -> list[Recipient]:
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
    return [
        Recipient(provider=provider, host=host, used_by=list(dict.fromkeys(names)))
        for (provider, host), names in users.items()
    ]


def _of_agent(subject: PythonSubject) -> tuple[str, str | None]:
    if subject.spec.url:
        return "your service, and whatever it calls", urlsplit(subject.spec.masked().url or "").netloc.rpartition("@")[
            2
        ]
    return "your agent, and whatever it calls", None
