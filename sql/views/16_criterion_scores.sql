-- Reads: criterion_votes. One row: a judging, a trial and a criterion.
select run_id, judging_id, trial_id, criterion, avg(value) as met
from criterion_votes
group by run_id, judging_id, trial_id, criterion
