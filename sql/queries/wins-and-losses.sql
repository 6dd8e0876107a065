-- Each subject's wins, ties and losses against the baseline, in each run whose default judging is in pairs.
select
    runs.name,
    pairs.subject,
    count_if(outcome = 'win')::bigint as wins,
    count_if(outcome = 'tie')::bigint as ties,
    count_if(outcome = 'loss')::bigint as losses,
    avg(score) as win_rate,
    count_if(orders_disagree)::bigint as orders_disagreed,
    run_id
from pairs
semi join ranked_trials using (run_id, judging_id, trial_id)
semi join (from judgings where is_default) using (run_id, judging_id)
inner join runs using (run_id)
where score is not null
group by run_id, runs.name, runs.started_at, pairs.subject
order by runs.started_at desc, win_rate desc, pairs.subject
