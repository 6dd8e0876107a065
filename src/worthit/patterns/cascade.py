from typing import Annotated

from pydantic import Field

from worthit.patterns._final_answers import final_answers
from worthit.patterns._sampling import sample
from worthit.spec.registry import call_bounds, has_roles
from worthit.spec.solver import Brief, Model


@has_roles("sample", "escalate")
@call_bounds(lambda n: (n, n + 1))
async def cascade(brief: Brief, model: Model, *, n: Annotated[int, Field(ge=2)] = 3) -> str:
    """Sample n cheap answers, and escalate only if they disagree."""
    samples = await sample(brief, model, n)
    first, *others = final_answers(samples)
    if first and all(other == first for other in others):
        return samples[0]
    return await model.solve(brief, role="escalate")
