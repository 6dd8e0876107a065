-- Reads: raw.runs, raw.events, spend. One row: a run.
with last_events as (
    select run_id, status, stop_reason, max_cost_usd, settings
    from raw.events
    where generates
    qualify row_number() over (partition by run_id order by recorded_at desc) = 1
),

costs as (
    select run_id, sum(cost_usd) as cost_usd, sum(unpriced_calls) > 0 as is_cost_partial
    from spend
    group by run_id
)

select
    runs.run_id,
    runs.name,
    runs.kind,
    coalesce(last_events.status, 'running') as status,
    last_events.stop_reason,
    runs.model,
    runs.started_at,
    runs.suite_hash,
    runs.git_sha,
    runs.tags,
    runs.repetitions,
    last_events.max_cost_usd,
    case
        when costs.is_cost_partial or runs.kind = 'import' then nullif(costs.cost_usd, 0) else coalesce(costs.cost_usd, 0)
    end as cost_usd,
    -- What an import's trials cost was spent elsewhere.
    coalesce(costs.is_cost_partial, false) or runs.kind = 'import' as is_cost_partial,
    coalesce(last_events.settings, runs.settings) as settings
from raw.runs
left join last_events on runs.run_id = last_events.run_id
left join costs on runs.run_id = costs.run_id
