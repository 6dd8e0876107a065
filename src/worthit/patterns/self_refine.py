from pydantic import PositiveInt

from worthit.patterns._prompts import FINAL_FORM, describe
from worthit.patterns._replies import asks_for_changes
from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.solver import Brief, Model


@has_roles("draft", "critic", revise="draft")
@call_bounds(lambda rounds: (2, 2 * rounds + 1))
@step_bounds(lambda rounds: (2, 2 * rounds + 1))
async def self_refine(brief: Brief, model: Model, *, rounds: PositiveInt = 2) -> str:
    """Draft, criticise and revise until the critic has nothing left."""
    answer = await model.solve(brief, role="draft")
    for _ in range(rounds):
        critique = await model.ask(CRITIQUE.format(task=describe(brief), answer=answer), role="critic")
        if not asks_for_changes(critique):
            break
        revision = await model.solve(brief, notes=REVISE.format(answer=answer, critique=critique), role="revise")
        answer = revision.strip() or answer
    return answer


CRITIQUE = """{task}

An answer:
{answer}

Check this answer for mistakes, gaps and ignored instructions. If it has none, end with the word APPROVED on its own \
line. Otherwise say exactly what to fix."""

REVISE = "Your draft:\n{answer}\n\nFeedback:\n{critique}\n\nRevise the draft where the feedback is right. " + FINAL_FORM
