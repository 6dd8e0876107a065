-- Reads: raw.conclusions. One row: a judging, and what it decided.
with newest as (
    select run_id, judging_id, recorded_at, rows
    from raw.conclusions
    where kind = 'decision'
    qualify row_number() over (partition by run_id, judging_id order by recorded_at desc) = 1
)

select
    run_id,
    judging_id,
    unnest(from_json(rows, '[{
        "action": "varchar", "subject": "varchar", "reference": "varchar", "reason": "varchar",
        "challenger": "varchar", "weak_slices": ["varchar"], "good_enough": ["varchar"], "ruled_out": ["varchar"],
        "tasks_needed": "bigint", "choice": "varchar", "headline": "varchar"
    }]'), recursive := true),
    recorded_at
from newest
