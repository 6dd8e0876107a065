"""What would keep a user's agent from running, or from being graded fairly."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PythonSubject
from worthit.spec.agents.manifest import PROMPT, PYTHON
from worthit.spec.model_settings import http_url
from worthit.spec.secrets import expanded_variables
from worthit.spec.subject import Subject
from worthit.spec.task import Task
from worthit.spec.validation import MAX_ARGUMENT_BYTES
from worthit.stages.generate.metering import PROXY_VARIABLES, without_model_keys
from worthit.stages.generate.solvers.service import USUAL_BODY
from worthit.usercode.loading import wants_text


def agent_problems(plan: RunPlan, subject: PythonSubject) -> Iterator[str]:
    spec, name, tasks = subject.spec, f'"{subject.name}"', list(plan.tasks.values())
    if plan.settings.max_cost_usd and not (spec.is_metered or spec.cost_usd or spec.cost_per_trial_usd is not None):
        yield f"A cost ceiling needs `cost_per_trial_usd` for the subject {name}."
    for variable in (variable for variable in spec.variables if not (spec.is_metered and variable in PROXY_VARIABLES)):
        if variable not in os.environ:
            yield f"The subject {name} uses the variable ${{{variable}}}, which is not set."
        elif spec.is_metered and variable not in without_model_keys(os.environ, plan):
            yield (
                f"The subject {name} uses the variable ${{{variable}}}, which contains the key of one of the"
                " benchmark's models. A metered agent never gets such a key. Give the agent a key of its own, or set"
                " `meter: false`."
            )
    for variable in spec.env.keys() & PROXY_VARIABLES if spec.is_metered else ():
        yield (
            f"The `env` of {name} sets {variable}, which is reserved for worthit's proxy. Set up the model under"
            " `models`."
        )
    if not spec.is_metered and (checked := [task for task in tasks if any(check.tool_called for check in task.checks)]):
        yield (
            f'The task "{checked[0].id}" checks `tool_called`, but {name} is not metered, so worthit can\'t see its'
            " tool calls. Use a `function` or a `command` with `meter: true`."
        )
    if with_tools := [task for task in tasks if task.logged and task.logged.uses_tools]:
        yield (
            f'The logged call "{with_tools[0].id}" is in the middle of using tools, and {name} runs its own, so the two'
            ' can\'t be compared. Leave such calls out with `where: "!has_tools"`, or compare a model or a pattern.'
        )
    conversations = [task for task in tasks if task.history or task.most_turns > 1]
    with_images = [task for task in tasks if task.images]
    if subject.function and wants_text(subject.function) and (rich := conversations or with_images):
        yield (
            f"The function of {name} takes only a prompt, so it would miss the history or images of the task"
            f' "{rich[0].id}". Change it to accept a `Brief`.'
        )
    if subject.function and wants_text(subject.function) and spec.system:
        yield (
            f"The function of {name} takes only a prompt, so it would miss its `system`. Change it to accept a `Brief`."
        )
    if spec.command:
        yield from _of_command(spec.command, plan, subject)
    if spec.url:
        yield from _of_service(spec, name, tasks)


def _of_command(command: list[str], plan: RunPlan, subject: PythonSubject) -> Iterator[str]:
    program = str((plan.folder or Path()) / command[0]) if "/" in command[0] else command[0]
    path = expanded_variables(subject.spec.env.get("PATH", "${PATH}"), os.environ)
    if program != PYTHON and not shutil.which(program, path=path):
        yield f'The command of "{subject.name}" can\'t be started: "{program}" was not found or is not executable.'
    for task in plan.tasks.values() if any(PROMPT in word for word in command) else ():
        if any(
            len(text.encode()) > MAX_ARGUMENT_BYTES or "\0" in text
            for text in (subject.wrapped(task.prompt), *task.turns)
        ):
            yield (
                f'The task "{task.id}" is too long for a command-line argument. Have "{subject.name}" read it'
                " from stdin."
            )
            return


def _of_service(spec: Subject, name: str, tasks: list[Task]) -> Iterator[str]:
    try:
        http_url(expanded_variables(str(spec.url), os.environ))
    except ValueError as error:
        yield f"The `url` of {name} {error}."
    body, everything = repr(spec.body or USUAL_BODY), repr([spec.url, spec.headers, spec.body])
    if PROMPT not in body and "{messages}" not in body:
        yield f'The `body` of {name} has no "{PROMPT}" in quotes, so the task would never be sent.'
    needs = [
        ([task for task in tasks if task.images], ["{images}"], "images"),
        ([task for task in tasks if task.history], ["{history}"], "a history"),
        ([task for task in tasks if task.most_turns > 1], ["{history}", "{trial}"], "several turns"),
    ]
    for needy, placeholders, what in needs:
        if needy and not any(word in everything for word in ["{messages}", *placeholders]):
            wanted = " or ".join(["{messages}", *placeholders])
            yield f'The task "{needy[0].id}" has {what}, so the `body` of {name} needs {wanted}.'
