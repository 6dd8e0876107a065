-- Reads: raw.batches, calls. One row: a batch of requests at a provider.
with last_steps as (
    select
        run_id, judging_id, batch_id, model, ending, provider_batch_id, requests, reserved_usd, error, started_at,
        min(recorded_at) filter (where ending is not null) over (partition by run_id, batch_id) as ended_at
    from raw.batches
    qualify row_number() over (partition by run_id, batch_id order by recorded_at desc) = 1
),

costs as (
    select run_id, batch_id, sum(cost_usd) as cost_usd, sum(saved_usd) as saved_usd
    from calls
    where batch_id is not null
    group by run_id, batch_id
)

select
    last_steps.batch_id,
    last_steps.run_id,
    judging_id,
    model,
    coalesce(ending, 'open') as status,
    provider_batch_id,
    requests,
    reserved_usd,
    cost_usd,
    saved_usd,
    error,
    started_at,
    ended_at
from last_steps
left join costs on last_steps.run_id = costs.run_id and last_steps.batch_id = costs.batch_id
