-- Reads: raw.conclusions. One row: a run of `optimize`, and a set-up that its search considered.
with newest as (
    select run_id, arg_max(rows -> 0 -> 'setups', (rows -> 0 ->> 'step')::integer) as setups
    from raw.conclusions
    where kind = 'search'
    group by run_id
)

select
    run_id,
    unnest(from_json(setups, '[{
        "name": "varchar", "first": "varchar", "second": "varchar", "outcome": "varchar", "tasks": "bigint",
        "score": "double", "paired_delta": "double", "cost_usd": "double", "cost_ratio": "double",
        "p95_latency_ms": "double", "escalated_share": "double", "weak_slice": "varchar"
    }]'), recursive := true)
from newest
