-- Reads: raw.labels. One row: a trial and what a person was asked of it. The newest label stands, unless it was undone.
select run_id, trial_id, kind, criterion_text, baseline_trial_id, value, source, is_random, recorded_at
from raw.labels
qualify value is not null and row_number() over (
    partition by run_id, trial_id, kind, criterion_text, baseline_trial_id order by recorded_at desc, value
) = 1
