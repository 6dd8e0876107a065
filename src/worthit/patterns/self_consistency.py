from collections import Counter

from pydantic import PositiveInt

from worthit.patterns._final_answers import final_answers
from worthit.patterns._sampling import sample, select
from worthit.spec.registry import call_bounds, has_roles, step_bounds
from worthit.spec.solver import Brief, Model


@has_roles("sample", "select")
@call_bounds(lambda n: (1, 1) if n == 1 else (n, n + 1))
@step_bounds(lambda n: (1, 1) if n == 1 else (1, 2))
async def self_consistency(brief: Brief, model: Model, *, n: PositiveInt = 5) -> str:
    """Sample n answers, then take the one that most agree on."""
    samples = await sample(brief, model, n)
    answers = final_answers(samples)
    votes = Counter(filter(None, answers)).most_common(2)
    leader = samples[answers.index(votes[0][0])] if votes else samples[0]
    if len(votes) < 2 or votes[0][1] > votes[1][1]:
        return leader
    return await select(brief, model, samples, QUESTION) or leader


QUESTION = "Which candidate's conclusions agree most with those of the other candidates?"
