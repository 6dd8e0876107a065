-- Reads: scores, criterion_votes, criteria, trials, subjects. One row: a judging, and a trial that it compared with the
-- baseline's trial of the same task and repetition.
with paired_tasks as (
    select run_id, judging_id, task_id from criteria where criterion = 'p1'
),

-- In a conversation, the judge reads every reply.
outputs as (
    select
        run_id,
        trial_id,
        subject,
        task_id,
        repetition,
        is_primary_baseline,
        case when status = 'ok' then length(output) + coalesce(list_sum([
            length(said.content)
            for said in from_json(details -> 'conversation', '[{"role": "varchar", "content": "varchar"}]')
            if said.role = 'assistant'
        ]), 0) end::bigint as characters
    from trials
    inner join subjects using (run_id, subject)
),

by_judge as (
    select run_id, judging_id, trial_id, min(value) <> max(value) as orders_disagree
    from criterion_votes
    where criterion in ('p1', 'p2')
    group by run_id, judging_id, trial_id, judge_model
),

orders as (
    select run_id, judging_id, trial_id, bool_or(orders_disagree) as orders_disagree
    from by_judge
    group by run_id, judging_id, trial_id
)

select
    run_id,
    judging_id,
    trial_id,
    subject,
    task_id,
    repetition,
    baseline_trial_id,
    score,
    case sign(round(score - 0.5, 9)) when 1 then 'win' when 0 then 'tie' when -1 then 'loss' end as outcome,
    coalesce(orders_disagree, false) as orders_disagree,
    characters,
    baseline_characters
from scores
inner join (from outputs where not is_primary_baseline) using (run_id, trial_id)
inner join paired_tasks using (run_id, judging_id, task_id)
inner join (
    select run_id, task_id, repetition, trial_id as baseline_trial_id, characters as baseline_characters
    from outputs
    where is_primary_baseline
) using (run_id, task_id, repetition)
left join orders using (run_id, judging_id, trial_id)
