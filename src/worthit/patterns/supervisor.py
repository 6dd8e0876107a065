from pydantic import PositiveInt

from worthit.patterns._prompts import FINAL_FORM, WHOLE_TASK, describe, sections
from worthit.patterns._replies import asks_for_changes, steps
from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.solver import Brief, Model


@has_roles("delegate", "worker", "review", "answer", rework="worker")
@call_bounds(lambda max_subtasks, revisions: (4, 2 + max_subtasks * (1 + 2 * revisions)))
@step_bounds(lambda max_subtasks, revisions: (4, 2 + max_subtasks * (1 + 2 * revisions)))
async def supervisor(brief: Brief, model: Model, *, max_subtasks: PositiveInt = 3, revisions: PositiveInt = 1) -> str:
    """Hand out subtasks, and send back work that falls short."""
    task = describe(brief)
    plan = await model.ask(DELEGATE.format(task=task, limit=max_subtasks), role="delegate")
    done: list[tuple[str, str]] = []
    for subtask in steps(plan, max_subtasks) or [WHOLE_TASK]:
        assignment = ASSIGNMENT.format(done=sections(done), subtask=subtask)
        work = await model.solve(brief, notes=WORK.format(assignment=assignment), role="worker")
        for _ in range(revisions):
            review = await model.ask(REVIEW.format(task=task, assignment=assignment, work=work), role="review")
            if not asks_for_changes(review):
                break
            notes = REWORK.format(assignment=assignment, work=work, review=review)
            work = (await model.solve(brief, notes=notes, role="rework")).strip() or work
        done.append((subtask, work))
    return await model.solve(brief, notes=ANSWER.format(done=sections(done)), role="answer")


DELEGATE = """{task}

You supervise the workers on this task. Do not solve it. Split it into at most {limit} subtasks, in the order in \
which to do them. Reply with only a numbered list."""

ASSIGNMENT = """Earlier results:
{done}

Subtask: {subtask}"""

WORK = """{assignment}

Do only this subtask. Report your result and how you reached it."""

REVIEW = """{task}

{assignment}

The worker's result:
{work}

Check this result against its subtask. If it is correct and complete, end with the word APPROVED on its own line. \
Otherwise say exactly what to fix."""

REWORK = """{assignment}

Your result:
{work}

Your supervisor sent it back:
{review}

Do this subtask again, and fix what is wrong. Report the whole result."""

ANSWER = "Your workers' results:\n{done}\n\nCombine them, and correct any mistakes. " + FINAL_FORM
