import asyncio

from pydantic import PositiveInt

from worthit.patterns._prompts import FINAL_FORM, numbered
from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.solver import Brief, Model


@has_roles("propose", "aggregate", refine="propose")
@call_bounds(lambda agents, layers: (agents * layers + 1, agents * layers + 1))
@step_bounds(lambda layers, **_: (layers + 1, layers + 1))
async def mixture_of_agents(brief: Brief, model: Model, *, agents: PositiveInt = 3, layers: PositiveInt = 2) -> str:
    """Layers of agents improve on each other's answers, then one merges them."""
    role, notes = "propose", None
    for _ in range(layers):
        answers = await asyncio.gather(*(model.solve(brief, notes=notes, role=role) for _ in range(agents)))
        role, notes = "refine", COMBINE.format(answers=numbered("Answer", answers))
    return await model.solve(brief, notes=notes, role="aggregate")


COMBINE = "Others' answers, which may be wrong:\n{answers}\n\nCheck them, and build on what is right. " + FINAL_FORM
