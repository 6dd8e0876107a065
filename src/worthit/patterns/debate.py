from pydantic import PositiveInt

from worthit.patterns._prompts import FINAL_FORM, sections
from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.solver import Brief, Model


@has_roles("proposer", "challenger", "arbiter")
@call_bounds(lambda rounds: (2 * rounds + 1, 2 * rounds + 1))
@step_bounds(lambda rounds: (2 * rounds + 1, 2 * rounds + 1))
async def debate(brief: Brief, model: Model, *, rounds: PositiveInt = 2) -> str:
    """Two stances argue over rounds, then an arbiter decides."""
    turns: list[tuple[str, str]] = []
    for number in range(1, rounds + 1):
        for role, stance in STANCES.items():
            notes = TURN.format(debate=sections(turns), stance=stance) if turns else OPENING
            turns.append((f"{role}, round {number}", await model.solve(brief, notes=notes, role=role)))
    return await model.solve(brief, notes=DECIDE.format(debate=sections(turns)), role="arbiter")


OPENING = "You are the proposer in a debate on this task. Give your answer, and the reasons for it."

STANCES = {
    "proposer": "You are the proposer. Answer the challenger: defend what is right, and concede what is wrong.",
    "challenger": "You are the challenger. Look for mistakes and gaps in the proposer's answer, and argue for a better "
    "one if there is one.",
}

TURN = """The debate so far:
{debate}

{stance} End with the answer that you now hold."""

DECIDE = "The debate:\n{debate}\n\nYou are the arbiter. Check both sides and decide what is right. " + FINAL_FORM
