import asyncio
from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field

from worthit.patterns._final_answers import final_answers
from worthit.patterns._sampling import sample
from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.short_answers import AnswerKind, short_answer
from worthit.spec.solver import Brief, Model
from worthit.spec.validation import Name, as_list


@has_roles("sample", "escalate", first="sample", second="sample")
@call_bounds(lambda n, pair=False, **_: (2, 3) if pair else (n, n + 1))
@step_bounds(lambda **_: (1, 2))
async def cascade(
    brief: Brief,
    model: Model,
    *,
    n: Annotated[int, Field(ge=2)] = 3,
    pair: bool | None = None,
    compare: Annotated[list[AnswerKind], BeforeValidator(as_list), Field(min_length=1)] | None = None,
    labels: list[Name] | None = None,
    ignore: Annotated[list[str], BeforeValidator(as_list)] | None = None,
) -> str:
    """Sample n cheap answers, and escalate only if they disagree."""
    samples: Sequence[str]
    if pair:
        samples = await asyncio.gather(model.solve(brief, role="first"), model.solve(brief, role="second"))
    else:
        samples = await sample(brief, model, n)
    if compare:
        first, *others = (short_answer(reply, compare, labels, ignore) or "" for reply in samples)
    else:
        first, *others = final_answers(list(samples))
    if first and all(other == first for other in others):
        return samples[0]
    return await model.solve(brief, role="escalate")
