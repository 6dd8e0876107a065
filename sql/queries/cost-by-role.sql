-- Where each subject's calls, tokens and money go, in the newest run of each name, at ordinary prices.
with newest as (
    select name, arg_max(run_id, started_at) as run_id
    from runs
    group by name
),

roles as (
    select
        newest.name,
        trials.subject,
        calls.role,
        count(*) as calls,
        sum(calls.input_tokens + calls.output_tokens)::bigint as tokens,
        sum(calls.cost_usd + coalesce(calls.saved_usd, 0)) as cost_usd
    from calls
    inner join newest on calls.run_id = newest.run_id
    inner join trials on calls.run_id = trials.run_id and calls.attempt_id = trials.attempt_id
    where calls.kind = 'subject'
    group by newest.name, trials.subject, calls.role
)

select
    name,
    subject,
    role,
    calls,
    tokens,
    cost_usd,
    cost_usd / nullif(sum(cost_usd) over (partition by name, subject), 0) as share_of_cost
from roles
order by name, subject, cost_usd desc nulls last, tokens desc, role
