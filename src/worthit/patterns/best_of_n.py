from pydantic import PositiveInt

from worthit.patterns._sampling import sample, select
from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.solver import Brief, Model


@has_roles("sample", "select")
@call_bounds(lambda n: (1, 1) if n == 1 else (n + 1, n + 1))
@step_bounds(lambda n: (1, 1) if n == 1 else (2, 2))
async def best_of_n(brief: Brief, model: Model, *, n: PositiveInt = 3) -> str:
    """Sample n answers, then select the best."""
    samples = await sample(brief, model, n)
    if n == 1:
        return samples[0]
    return await select(brief, model, samples, QUESTION) or next(filter(str.strip, samples), samples[0])


QUESTION = "Which candidate answers the task most correctly and completely, and follows its instructions?"
