-- Reads: raw.gradings, scores. One row: a judging, a trial, a criterion and a judge.
with counted as (
    select run_id, judging_id, trial_id, unnest(votes) as vote
    from raw.gradings
    inner join scores using (run_id, judging_id, trial_id, recorded_at)
)

select
    run_id,
    judging_id,
    trial_id,
    vote.criterion,
    vote.judge_model,
    vote.met,
    vote.reason,
    vote.is_readable,
    coalesce(vote.value, vote.met::double) as value,
    vote.answer
from counted
