-- What each model cost on each day (UTC), judging and failed requests included.
select
    (started_at at time zone 'UTC')::date as day,
    model,
    count(*) as calls,
    sum(input_tokens)::bigint as input_tokens,
    sum(output_tokens)::bigint as output_tokens,
    sum(cost_usd) as cost_usd,
    count(*) filter (where cost_usd is null or is_cost_partial) as unpriced_calls
from calls
where kind <> 'tool'
group by day, model
order by day desc, cost_usd desc nulls last, model
