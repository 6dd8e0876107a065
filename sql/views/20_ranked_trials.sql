-- Reads: scores, trials, tasks, subjects, set_apart_tasks, raw.runs. One row: a judging and a trial, in blocks that
-- every subject finished. In a sequential run subjects stop at different tasks, so every block counts.
with subject_counts as (
    select run_id, case when any_value(settings ->> 'until_clear') = 'true' then 1 else count(*) end as subjects
    from subjects
    inner join raw.runs using (run_id)
    group by run_id
),

judged as (
    select
        scores.run_id,
        scores.judging_id,
        scores.trial_id,
        trials.subject,
        trials.task_id,
        tasks.category,
        trials.repetition,
        trials.status,
        trials.limiter,
        scores.score,
        trials.duration_ms,
        trials.input_tokens + trials.output_tokens as tokens,
        trials.cost_usd,
        trials.is_cost_partial
    from scores
    inner join trials on scores.run_id = trials.run_id and scores.trial_id = trials.trial_id
    inner join tasks on trials.run_id = tasks.run_id and trials.task_id = tasks.task_id
    where trials.status <> 'incomplete'
),

-- Counted by grouping, since a window would sort every trial.
whole_blocks as (
    select run_id, judging_id, task_id, repetition
    from judged
    inner join subject_counts using (run_id)
    anti join set_apart_tasks using (run_id, judging_id, task_id)
    group by run_id, judging_id, task_id, repetition, subjects
    having count(*) >= subjects
)

select judged.*
from judged
inner join whole_blocks using (run_id, judging_id, task_id, repetition)
