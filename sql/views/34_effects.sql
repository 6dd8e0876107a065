-- Reads: raw.conclusions. One row: a judging, a factor of its run's grid, and a level other than the first.
with newest as (
    select run_id, judging_id, recorded_at, rows
    from raw.conclusions
    where kind = 'effects'
    qualify row_number() over (partition by run_id, judging_id order by recorded_at desc) = 1
)

select
    run_id,
    judging_id,
    unnest(from_json(rows, '[{
        "factor": "varchar", "level": "varchar", "reference": "varchar", "combinations": "integer", "tasks": "integer",
        "verdict": "varchar", "paired_delta": "double", "ci_low": "double", "ci_high": "double",
        "p_value": "double", "p_adjusted": "double",
        "cost_ratio": "double", "cost_ratio_low": "double", "cost_ratio_high": "double",
        "latency_ratio": "double", "latency_ratio_low": "double", "latency_ratio_high": "double",
        "reversals": [{"factor": "varchar", "better_with": ["varchar"], "worse_with": ["varchar"]}]
    }]'), recursive := true),
    recorded_at,
    coalesce(rows ->> '$[0].method', 't-test') as method
from newest
