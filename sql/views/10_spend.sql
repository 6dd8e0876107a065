-- Reads: calls. One row: a run, a judging (NULL for generation) and a kind of call.
select
    run_id,
    judging_id,
    kind,
    count(*) as calls,
    count(*) filter (where cost_usd is null or is_cost_partial) as unpriced_calls,
    sum(cost_usd) as cost_usd,
    sum(estimated_cost_usd) as estimated_cost_usd,
    sum(saved_usd) as saved_usd
from calls
group by run_id, judging_id, kind
