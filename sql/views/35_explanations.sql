-- Reads: raw.conclusions. One row: a cause of a subject's wins or losses, as a model wrote it.
with causes as (
    select
        run_id,
        judging_id,
        unnest(from_json(rows, '[{
            "subject": "varchar", "baseline": "varchar", "model": "varchar", "outcome": "varchar",
            "tasks_read": "integer", "cause": "varchar", "task_ids": ["varchar"], "quotation": "varchar",
            "quoted_task_id": "varchar", "quoted_subject": "varchar", "quoted_repetition": "integer"
        }]'), max_depth := 2),
        recorded_at
    from raw.conclusions
    where kind = 'explanations'
)

from causes
qualify recorded_at = max(recorded_at) over (partition by run_id, judging_id, subject, baseline)
