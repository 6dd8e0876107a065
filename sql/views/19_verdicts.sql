-- Reads: raw.conclusions. One row: a judging, a bucket, a subject and what it was tested against.
with newest as (
    select run_id, judging_id, recorded_at, rows
    from raw.conclusions
    where kind = 'verdicts'
    qualify row_number() over (partition by run_id, judging_id order by recorded_at desc) = 1
)

select
    run_id,
    judging_id,
    unnest(from_json(rows, '[{
        "family": "varchar", "bucket": "varchar", "subject": "varchar", "reference": "varchar", "tasks": "integer",
        "verdict": "varchar", "paired_delta": "double", "ci_low": "double", "ci_high": "double",
        "p_value": "double", "p_adjusted": "double", "on_these_tasks": "varchar", "groups": "integer",
        "missing_tasks": "integer"
    }]'), recursive := true),
    recorded_at,
    coalesce(rows ->> '$[0].method', 't-test') as method
from newest
