from pydantic import PositiveInt

from worthit.patterns._prompts import FINAL_FORM, WHOLE_TASK, describe, sections
from worthit.patterns._replies import finished, steps
from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.solver import Brief, Model


@has_roles("plan", "execute", "answer", replan="plan")
@call_bounds(lambda max_steps: (3 if max_steps == 1 else 4, 2 * max_steps + 1))
@step_bounds(lambda max_steps: (3 if max_steps == 1 else 4, 2 * max_steps + 1))
async def plan_and_execute(brief: Brief, model: Model, *, max_steps: PositiveInt = 4) -> str:
    """Plan, do one step, then revise the rest of the plan."""
    task = describe(brief)
    reply = await model.ask(PLAN.format(task=task, limit=max_steps), role="plan")
    plan = steps(reply, max_steps) or [WHOLE_TASK]
    done: list[tuple[str, str]] = []
    while plan:
        step, *plan = plan
        result = await model.solve(brief, notes=EXECUTE.format(done=sections(done), step=step), role="execute")
        done.append((step, result))
        if not (left := max_steps - len(done)):
            break
        rest = "\n".join(f"{number}. {step}" for number, step in enumerate(plan, 1)) or "(nothing)"
        reply = await model.ask(REPLAN.format(task=task, done=sections(done), rest=rest, limit=left), role="replan")
        if finished(reply):
            break
        # Planners often repeat the steps that are behind them.
        behind = dict(done)
        plan = [step for step in steps(reply, max_steps) if step not in behind][:left] or plan
    return await model.solve(brief, notes=ANSWER.format(done=sections(done)), role="answer")


PLAN = """{task}

Do not solve the task yet. Plan how to solve it in at most {limit} steps. Reply with only a numbered list."""

EXECUTE = """Steps done:
{done}

Next step: {step}

Do only this step. Report your result and how you reached it."""

REPLAN = """{task}

Steps done:
{done}

The rest of the plan:
{rest}

Revise the rest of the plan in the light of these results. Reply with only a numbered list of the steps still to do, \
at most {limit}. If the results are enough to answer the task, reply with only the word DONE."""

ANSWER = "Steps done:\n{done}\n\nFinish the task from these results, and correct any mistakes. " + FINAL_FORM
