"""What would keep a plan from running, found before anything is spent."""

from collections.abc import Iterator

from worthit.flows.agent_readiness import agent_problems
from worthit.flows.log_preview import log_doubts
from worthit.models import access
from worthit.models.local import is_local
from worthit.processes import sandbox
from worthit.runtime.batches.selection import Selection
from worthit.runtime.plan import RunPlan
from worthit.runtime.progress import current_progress
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few
from worthit.spec.model_settings import ModelSettings
from worthit.stages.generate.environments.tools import tools_for
from worthit.usercode.checks import require_callable


def problems(plan: RunPlan) -> list[str]:
    """Each missing key, price, cost or sandbox. A tool or check that can't be imported raises."""
    one_for_each_set_of_tools = {repr(subject.spec.tools): subject for subject in plan.python_subjects}.values()
    for task in plan.tasks.values() if plan.python_subjects else ():
        for subject in one_for_each_set_of_tools:
            tools_for(subject.as_given(task, None))
        require_callable(task.checks, task)
    has_ceiling = plan.settings.max_cost_usd is not None
    return [
        *access.problems(plan.models, plan.settings.models, needs_price=has_ceiling),
        *_rejected_params(plan),
        *_unseen_images(plan),
        *_sandbox_problems(plan),
        *(
            problem
            for subject in plan.python_subjects
            if subject.spec.is_agent
            for problem in agent_problems(plan, subject)
        ),
    ]


def doubts(plan: RunPlan) -> list[str]:
    """What doesn't keep a sweep from running, but may not be what its author meant."""
    found = list(log_doubts(plan))
    if not (plan.settings.wait or plan.wants_batches):
        found.append("--no-wait has no effect without --batch, so the run goes the ordinary way, at the full price.")
    if unchecked := [task.id for task in plan.tasks.values() if task.is_pairwise and task.checks]:
        found.append(
            f"These tasks are judged in pairs, so their checks are not run: {first_few(unchecked)}. To grade a task by"
            " its checks, give it `pairwise: false`."
        )
    return found


def latency_problems(plan: RunPlan, limit: str) -> list[str]:
    """For a command with a `limit` on latency, which batches would leave undecided."""
    selection = Selection(plan)
    if not (batched := [subject.name for subject in plan.subjects if selection.has_subject(subject)]):
        return []
    return [
        f"{limit} needs each subject's latency, and that is unknown in batches: {first_few(batched)}. Leave out the"
        " limit, or give --no-batch, or set `batch: true` for the judge's model alone."
    ]


def _sandbox_problems(plan: RunPlan) -> list[str]:
    runs_code = any(check.code for task in plan.tasks.values() if not task.is_pairwise for check in task.checks)
    if not runs_code or plan.allow_unsandboxed:
        return []
    return list(filter(None, [sandbox.refusal('A "code" check runs programs that a model wrote')]))


def require_ready(plan: RunPlan) -> None:
    if found := problems(plan):
        raise InputError("\n".join(found))
    access.load_local_models(plan.models, current_progress().note)


def _rejected_params(plan: RunPlan) -> Iterator[str]:
    seen = set()
    for subject in plan.python_subjects:
        for model, params in subject.models if subject.spec.params or subject.spec.roles or subject.spec.levels else ():
            levels = {factor: label for factor, label in subject.spec.levels.items() if factor in ("model", "params")}
            if (key := repr([model, params, levels or subject.name])) in seen:
                continue
            seen.add(key)
            if cause := access.rejection(model, plan.settings.models.get(model, ModelSettings()).with_params(params)):
                combination = ", ".join(f"{factor}: {label}" for factor, label in levels.items())
                remedy = f"Add `exclude: [{{{combination}}}]` to the grid." if levels else "Change its `params`."
                yield f'{model} rejects the parameters of "{subject.name}": {cause.rstrip(".")}. {remedy}'


def _unseen_images(plan: RunPlan) -> Iterator[str]:
    """A subject or judge that got only a part of a task would be misgraded, or would misgrade."""
    with_images = [task for task in plan.tasks.values() if task.images]
    solving = [model for subject in plan.python_subjects for model, _ in subject.models]
    judging = plan.judges if any(task.needs_judge for task in with_images) else []
    for model in dict.fromkeys([*solving, *judging] if with_images else ()):
        if not access.takes_images(model, plan.settings.models.get(model, ModelSettings())):
            yield (
                f'{model} does not accept images, and the task "{with_images[0].id}" has one. Choose another model.'
                + " If it does accept them, set `takes_images: true` under `models`." * (not is_local(model))
            )
