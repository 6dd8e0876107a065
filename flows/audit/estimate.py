"""What an audit's probes would take, worked out without calling anything."""

from collections.abc import Mapping, Sequence

from worthit.flows.audit.variants import Variants
from worthit.models.local import is_local
from worthit.models.pricing import Pricing
from worthit.models.tokens import likely_tokens
from worthit.report.audit import Estimate
from worthit.spec.benchmark import Settings
from worthit.spec.model_settings import ModelSettings
from worthit.stages.judge.judges import SYSTEM, judge_prompt
from worthit.warehouse.store import Store
from worthit.warehouse.stored_run import StoredRun

TOKENS_PER_VOTE = 75

_PAID = """
    select model, sum(cost_usd) / count(distinct trial_id) as usd
    from calls
    where run_id = $run and judging_id = $judging and kind = 'judge' and cost_usd is not null and error is null
    group by model
"""


def read_usd_per_verdict(store: Store, run: StoredRun) -> dict[str, float]:
    """By judge, where the judging's calls say."""
    return dict(store.frame(_PAID, run=run.run_id, judging=run.judging_id).iter_rows())


def estimate(
    variants: Sequence[Variants],
    judges: Sequence[str],
    settings: Settings,
    usd_per_verdict: Mapping[str, float],
    problems: list[str],
) -> Estimate:
    calls, costs = 0, []
    for judge in judges:
        pricing = Pricing(judge, settings.models.get(judge, ModelSettings()).price)
        for output in variants:
            task = output.sampled.task
            criteria = task.judged_criteria
            calls += len(output.texts) * (len(criteria) if is_local(judge) else 1)
            for text in output.texts.values():
                size = (
                    likely_tokens(SYSTEM, judge_prompt(task, criteria, text, output.sampled.trial.conversation)),
                    len(criteria) * TOKENS_PER_VOTE,
                )
                costs.append(usd_per_verdict[judge] if judge in usd_per_verdict else pricing.estimate(*size))
    cost_usd = None if None in costs else round(sum(filter(None, costs)), 12)
    return Estimate(calls=calls, cost_usd=cost_usd, problems=problems)
