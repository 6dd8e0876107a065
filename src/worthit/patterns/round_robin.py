from pydantic import PositiveInt

from worthit.patterns._prompts import FINAL_FORM
from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.solver import Brief, Model


@has_roles("author", "checker", "editor")
@call_bounds(lambda rounds: (len(ROLES) * rounds, len(ROLES) * rounds))
@step_bounds(lambda rounds: (len(ROLES) * rounds, len(ROLES) * rounds))
async def round_robin(brief: Brief, model: Model, *, rounds: PositiveInt = 2) -> str:
    """An author, a checker and an editor take turns on a shared draft."""
    draft = ""
    for _ in range(rounds):
        for role, duty in ROLES.items():
            notes = TURN.format(draft=draft, role=role, duty=duty) if draft else None
            draft = (await model.solve(brief, notes=notes, role=role)).strip() or draft
    return draft


ROLES: dict[str, str] = {
    "author": "Add whatever the task needs that the draft lacks.",
    "checker": "Check every fact, step and calculation, and correct those that are wrong.",
    "editor": "Make the draft clear, and make it follow every instruction of the task.",
}

TURN = "Your team's draft:\n{draft}\n\nYou are the {role}. {duty} Keep what is right. " + FINAL_FORM
