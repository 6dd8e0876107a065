"""What a run's calls and trials cost."""

from typing import Any

import polars as pl

from worthit.warehouse.batch_facts import WAITING_ATTEMPTS
from worthit.warehouse.store import Store

# The same payments as in `spend`, so the parts add up to the run's total.
_OUTLAYS = f"""
    with counted as (
        select subject, attempt_id from trials where run_id = $run and status <> 'incomplete'
    ),
    payments as (
        select
            kind in ('subject', 'tool') as is_generation,
            case
                when kind = 'judge' and judging_id <> $first_judging then 'rejudge'
                when not is_generation then kind
                when subject is not null then 'subject'
                when role like 'probe-%' then 'probes'
                when role = 'outage check' then 'outages'
                when attempt_id in ({WAITING_ATTEMPTS}) then 'waiting'
                else 'unfinished'
            end as purpose,
            case when is_generation then subject end as subject,
            case when is_generation then concat_ws(' on ', role, model) else model end as role,
            cost_usd,
            cost_usd is null or is_cost_partial as is_unpriced,
            input_tokens + output_tokens as tokens
        from calls left join counted using (attempt_id)
        where run_id = $run
    )
    select
        purpose, subject, role, grouping(role) = 1 as is_total, count(*) as calls, sum(tokens)::bigint as tokens,
        bool_or(is_unpriced) as is_cost_partial,
        case when bool_or(is_unpriced) then nullif(sum(cost_usd), 0) else sum(cost_usd) end as cost_usd
    from payments
    group by grouping sets ((purpose, subject), (purpose, subject, role))
    order by purpose, subject, is_total desc, cost_usd desc, tokens desc, role
"""
_TRIAL_COSTS = """
    select subject, task_id, cost_usd as cost, input_tokens + output_tokens as tokens
    from trials
    inner join subjects using (run_id, subject)
    where run_id = $run and list_contains($subjects, subject) and status <> 'incomplete'
    order by position, recorded_at
"""
_COSTS_BESIDE_TRIALS = """
    select kind,
        sum(coalesce(cost_usd + coalesce(saved_usd, 0), estimated_cost_usd)) / count(distinct trial_id) as cost_usd
    from calls
    where run_id = $run and (kind = 'user' or (kind = 'judge' and judging_id = $judging))
    group by kind
"""


def outlay_rows(store: Store, run_id: str, first_judging_id: str) -> list[dict[str, Any]]:
    """For each purpose and subject: its total, and then a row for each role."""
    return store.rows(_OUTLAYS, run=run_id, first_judging=first_judging_id)


def trial_costs(store: Store, run_id: str, subjects: list[str]) -> pl.DataFrame:
    """The `cost` and the `tokens` of each finished trial of these subjects."""
    return store.frame(_TRIAL_COSTS, run=run_id, subjects=subjects)


def costs_beside_trials(store: Store, run_id: str, judging_id: str) -> dict[str, float | None]:
    """What the `judge` and the simulated `user` cost at ordinary prices, on average, for a trial that called them."""
    return {row["kind"]: row["cost_usd"] for row in store.rows(_COSTS_BESIDE_TRIALS, run=run_id, judging=judging_id)}
