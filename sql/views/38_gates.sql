-- Reads: raw.conclusions. One row: a judging of a run that was held against a reference run.
with newest as (
    select run_id, judging_id, recorded_at, rows
    from raw.conclusions
    where kind = 'gate'
    qualify row_number() over (partition by run_id, judging_id order by recorded_at desc) = 1
)

select
    run_id,
    judging_id,
    unnest(from_json(rows, '[{
        "reference_run_id": "varchar", "outcome": "varchar", "headline": "varchar", "is_unchanged": "boolean",
        "shows_a_decline": "boolean"
    }]'), recursive := true),
    recorded_at
from newest
