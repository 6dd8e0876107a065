-- Reads: raw.judgings. One row: a judging, and a task that it grades differently from its run.
with definitions as (
    select run_id, judging_id, unnest(changed_tasks::json[]) as definition
    from raw.judgings
)

select run_id, judging_id, definition ->> 'id' as task_id, definition ->> 'expected' as expected, definition
from definitions
