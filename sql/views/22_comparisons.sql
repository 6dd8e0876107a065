-- Reads: bucket_stats, verdicts, subjects, raw.runs. One row: a judging, a bucket, a subject and a reference, which may
-- be the subject itself. A sequential run has only the overall comparisons with its baseline.
with sides as (
    select
        run_id,
        judging_id,
        bucket,
        subject,
        mean,
        stddev,
        scored_trials,
        repetitions,
        cost_usd,
        is_cost_partial,
        list({'subject': subject, 'mean': mean, 'stddev': stddev, 'trials': scored_trials, 'repetitions': repetitions})
            over (partition by run_id, judging_id, bucket) as others
    from bucket_stats
),

pairs as (
    select * exclude (others), unnest(others) as other
    from sides
),

sequential_runs as (
    select run_id, subject as baseline
    from subjects
    inner join raw.runs using (run_id)
    where is_primary_baseline and (settings ->> 'until_clear') = 'true'
),

-- Subjects that stopped at different tasks have means that can't be compared, so the paired difference stands in.
differences as (
    select
        pairs.*,
        baseline is not null as is_sequential,
        case
            when baseline is not null and pairs.subject <> baseline then verdicts.paired_delta
            when abs(mean - other.mean) <= 1e-9 then 0
            else mean - other.mean
        end as delta
    from pairs
    left join sequential_runs on pairs.run_id = sequential_runs.run_id
    left join (from verdicts where method = 'sequential' and family = 'overall') as verdicts
        on pairs.run_id = verdicts.run_id and pairs.judging_id = verdicts.judging_id and pairs.subject = verdicts.subject
    where baseline is null or (pairs.bucket = 'overall' and other.subject = baseline)
)

select
    run_id,
    judging_id,
    bucket,
    subject,
    other.subject as reference,
    case
        when not is_sequential then differences.mean
        when delta is not null then least(1, greatest(0, other.mean + delta))
    end as mean,
    stddev,
    scored_trials,
    repetitions,
    cost_usd,
    other.mean as reference_mean,
    other.stddev as reference_stddev,
    other.trials as reference_scored_trials,
    other.repetitions as reference_repetitions,
    delta,
    coalesce(
        not is_sequential
        and least(repetitions, other.repetitions) >= 2
        and abs(differences.mean - other.mean)
        > 2 * sqrt(pow(stddev, 2) / scored_trials + pow(other.stddev, 2) / other.trials) + 1e-9,
        false
    ) as credible,
    case when is_sequential then 'sequential' else 'fixed' end as method,
    is_cost_partial
from differences
