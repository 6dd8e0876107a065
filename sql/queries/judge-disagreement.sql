-- The 50 criteria on which judges disagree most, within a panel or between the judgings of a run.
with contested_runs as (
    select run_id
    from judgings
    group by run_id
    having sum(len(judge_models)) > 1
),

-- Criteria are matched by their text, since a changed rubric gives its keys another meaning.
by_trial as (
    select
        run_id,
        task_id,
        criteria.text,
        min(value) <> max(value) as is_split
    from criterion_votes
    semi join contested_runs using (run_id)
    inner join trials using (run_id, trial_id)
    inner join criteria using (run_id, judging_id, task_id, criterion)
    where judge_model is not null
    group by run_id, trial_id, task_id, criteria.text
    having count(*) > 1
)

select runs.name, task_id, text, avg(is_split::integer) as disagreement, count(*) as trials, run_id
from by_trial
inner join runs using (run_id)
group by run_id, runs.name, task_id, text
having disagreement > 0
order by disagreement desc, trials desc, run_id, task_id, text
limit 50
