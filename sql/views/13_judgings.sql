-- Reads: raw.judgings, raw.events, raw.promotions. One row: a scoring pass.
with last_events as (
    select run_id, judging_id, status, stop_reason, message, max_cost_usd, budget_exceeded
    from raw.events
    qualify row_number() over (partition by run_id, judging_id order by recorded_at desc) = 1
),

promoted as (
    select run_id, arg_max(judging_id, recorded_at) as judging_id
    from raw.promotions
    group by run_id
)

select
    judgings.judging_id,
    judgings.run_id,
    judgings.kind,
    nullif(array_to_string(judgings.judge_models, ', '), '') as judge_model,
    judgings.judge_models,
    judgings.judge_instructions,
    judgings.is_pairwise,
    judgings.judging_id = coalesce(
        promoted.judging_id,
        first_value(judgings.judging_id) over (partition by judgings.run_id order by judgings.started_at)
    ) as is_default,
    coalesce(last_events.status, 'running') as status,
    last_events.stop_reason,
    last_events.message as stop_message,
    last_events.max_cost_usd,
    coalesce(last_events.budget_exceeded, false) as budget_exceeded,
    judgings.started_at
from raw.judgings
left join last_events on judgings.run_id = last_events.run_id and judgings.judging_id = last_events.judging_id
left join promoted on judgings.run_id = promoted.run_id
