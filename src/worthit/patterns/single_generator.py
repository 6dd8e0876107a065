from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.solver import Brief, Model


@has_roles("answer")
@call_bounds(lambda: (1, 1))
@step_bounds(lambda: (1, 1))
async def single_generator(brief: Brief, model: Model) -> str:
    """One plain call: the baseline."""
    return await model.solve(brief, role="answer")
