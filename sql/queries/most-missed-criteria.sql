-- The 50 criteria that answers miss most, in the newest run of each name. A criterion with a negative weight counts as missed when it is met.
with newest as (
    select
        runs.name,
        arg_max(runs.run_id, runs.started_at) as run_id,
        arg_max(judgings.judging_id, runs.started_at) as judging_id
    from runs
    inner join judgings on runs.run_id = judgings.run_id
    where judgings.is_default
    group by runs.name
)

select
    newest.name,
    criteria.task_id,
    criteria.text,
    avg(case when criteria.weight < 0 then value else 1 - value end) as miss_rate,
    count(distinct trial_id) as trials
from criterion_votes
inner join newest using (run_id, judging_id)
inner join trials using (run_id, trial_id)
inner join criteria using (run_id, judging_id, task_id, criterion)
where criteria.kind not in ('pairwise', 'reference-pair')
group by newest.name, criteria.task_id, criteria.criterion, criteria.text
order by miss_rate desc, trials desc, newest.name, criteria.task_id, criteria.criterion
limit 50
