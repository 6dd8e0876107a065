-- Reads: comparisons, judgings, subjects. One row: a judging, a bucket and a subject.
with baselines as (
    select run_id, subject
    from subjects
    where is_primary_baseline
)

select
    comparisons.run_id,
    comparisons.judging_id,
    judgings.is_default,
    comparisons.bucket,
    comparisons.subject,
    comparisons.mean,
    comparisons.stddev,
    case when baselines.subject is not null then comparisons.delta end as delta_vs_baseline,
    comparisons.credible,
    comparisons.scored_trials,
    comparisons.cost_usd,
    comparisons.method,
    comparisons.is_cost_partial
from comparisons
inner join judgings on comparisons.run_id = judgings.run_id and comparisons.judging_id = judgings.judging_id
left join baselines on comparisons.run_id = baselines.run_id
where comparisons.reference = coalesce(baselines.subject, comparisons.subject)
