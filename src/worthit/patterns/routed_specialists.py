from pydantic import PositiveInt

from worthit.patterns._prompts import FINAL_FORM, describe, sections
from worthit.patterns._replies import addressed, finished
from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.solver import Brief, Model


@has_roles("route", "researcher", "analyst", "writer", "checker", "answer")
@call_bounds(lambda max_turns: (3 if max_turns == 1 else 4, 2 * max_turns + 1))
@step_bounds(lambda max_turns: (3 if max_turns == 1 else 4, 2 * max_turns + 1))
async def routed_specialists(brief: Brief, model: Model, *, max_turns: PositiveInt = 4) -> str:
    """A controller picks the next specialist until the work is done."""
    task = describe(brief)
    team = "\n".join(f"- {name}, who {skill}" for name, skill in SPECIALISTS.items())
    done: list[tuple[str, str]] = []
    for turn in range(max_turns):
        prompt = ROUTE.format(task=task, team=team, done=sections(done)) + (OR_FINISH if done else "")
        order = await model.ask(prompt, role="route")
        if done and finished(order):
            break
        name = addressed(order, SPECIALISTS)
        if name is None:
            name, order = list(SPECIALISTS)[turn % len(SPECIALISTS)], NO_ORDER
        notes = WORK.format(done=sections(done), name=name, skill=SPECIALISTS[name], order=order)
        done.append((name, await model.solve(brief, notes=notes, role=name)))
    return await model.solve(brief, notes=ANSWER.format(done=sections(done)), role="answer")


SPECIALISTS = {
    "researcher": "gathers the facts and constraints that matter",
    "analyst": "reasons and calculates to reach a solution",
    "writer": "drafts text or code",
    "checker": "finds and corrects mistakes in the work so far",
}

ROUTE = """{task}

Your specialists:
{team}

Their work so far:
{done}

Who should work next? Do not solve the task. Reply with one line: the specialist's name, a colon, and what to do."""

OR_FINISH = " If the work is enough to answer the task, reply with only the word DONE."

NO_ORDER = "Do what the task needs from you next."

WORK = """Your team's work so far:
{done}

You are the {name}, who {skill}. The controller says:
{order}

Do your part, and report your result."""

ANSWER = "Your team's work:\n{done}\n\nFinish the task from this work, and correct any mistakes. " + FINAL_FORM
