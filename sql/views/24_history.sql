-- Reads: rankings, raw.runs, judgings. One row: a run, a bucket and a subject, under the run's default judging.
select
    rankings.run_id,
    runs.name,
    runs.started_at,
    runs.model,
    judgings.judge_model,
    runs.suite_hash,
    rankings.judging_id,
    rankings.is_default,
    rankings.bucket,
    rankings.subject,
    rankings.mean,
    rankings.stddev,
    rankings.delta_vs_baseline,
    rankings.credible,
    rankings.scored_trials,
    rankings.cost_usd,
    rankings.method,
    rankings.is_cost_partial
from rankings
inner join raw.runs on rankings.run_id = runs.run_id
inner join judgings on rankings.run_id = judgings.run_id and rankings.judging_id = judgings.judging_id
where rankings.is_default
