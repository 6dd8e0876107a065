-- The 50 tasks with the lowest mean score, over all subjects and runs of one name. Tasks that were judged in pairs are left out, since a pair says only which output is better.
select
    runs.name,
    ranked_trials.task_id,
    any_value(ranked_trials.category) as category,
    avg(ranked_trials.score) as mean,
    max(ranked_trials.score) as best,
    count(ranked_trials.score) as scored_trials
from ranked_trials
inner join judgings on ranked_trials.run_id = judgings.run_id and ranked_trials.judging_id = judgings.judging_id
inner join runs on ranked_trials.run_id = runs.run_id
anti join (from criteria where kind = 'pairwise') as paired
    on ranked_trials.judging_id = paired.judging_id and ranked_trials.task_id = paired.task_id
where judgings.is_default
group by runs.name, ranked_trials.task_id
order by mean nulls last, runs.name, ranked_trials.task_id
limit 50
