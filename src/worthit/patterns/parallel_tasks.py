import asyncio

from pydantic import PositiveInt

from worthit.patterns._prompts import FINAL_FORM, WHOLE_TASK, describe, sections
from worthit.patterns._replies import steps
from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.solver import Brief, Model


@has_roles("split", "worker", "merge")
@call_bounds(lambda max_subtasks: (3, max_subtasks + 2))
@step_bounds(lambda **_: (3, 3))
async def parallel_tasks(brief: Brief, model: Model, *, max_subtasks: PositiveInt = 3) -> str:
    """Split the task, work on all parts at once, then merge."""
    plan = await model.ask(SPLIT.format(task=describe(brief), limit=max_subtasks), role="split")
    subtasks = steps(plan, max_subtasks) or [WHOLE_TASK]
    results = await asyncio.gather(
        *(model.solve(brief, notes=WORK.format(subtask=subtask), role="worker") for subtask in subtasks)
    )
    return await model.solve(
        brief, notes=MERGE.format(done=sections(zip(subtasks, results, strict=True))), role="merge"
    )


SPLIT = """{task}

Do not solve the task. Split it into at most {limit} subtasks that can be done at the same time: none may need \
another's result. Reply with only a numbered list."""

WORK = """Your subtask: {subtask}

Do only this subtask. Report your result and how you reached it."""

MERGE = "Results of the subtasks:\n{done}\n\nMerge them, settle any conflicts and fill any gaps. " + FINAL_FORM
