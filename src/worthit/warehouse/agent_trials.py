"""What the trials of coding agents found beside their scores."""

from worthit.warehouse.facts import AgentTrials
from worthit.warehouse.store import Store

_PART_USES = """
    with parts as (
        select subject, unnest((details -> 'parts')::json[]) as part
        from trials
        where run_id = $run and status <> 'incomplete'
    ),
    seen as (
        select subject, part ->> 'kind' as kind, part ->> 'name' as name, part ->> 'cause' as cause,
            (part ->> 'is_loaded')::boolean as is_loaded, (part ->> 'is_used')::boolean as is_used
        from parts
    )
    select subject, seen.kind, name, count(*) as trials,
        count(*) filter (where is_loaded) as loaded, count(*) - count(is_loaded) as loaded_unknown,
        count(*) filter (where is_used) as used, count(*) - count(is_used) as used_unknown,
        mode(cause order by cause) as cause
    from seen
    inner join (select subject, position from subjects where run_id = $run) using (subject)
    group by subject, position, seen.kind, name
    order by position, seen.kind desc, name
"""
# Every attempt counts: one that ended early, and was made again, has still changed the checkout.
_LEAKS = """
    select subject, task_id, repetition, status <> 'incomplete' as is_finished,
        coalesce((details -> 'checked_for')::varchar[], []) as checked_for,
        (details ->> 'copied_from_solution') is not null as has_copied,
        coalesce((details -> 'changed_in_checkout')::varchar[], []) as changed_in_checkout
    from raw.attempts
    where run_id = $run
    order by task_id, subject, repetition
"""


def read_agent_trials(store: Store, run_id: str) -> AgentTrials:
    return AgentTrials(store.rows(_PART_USES, run=run_id), store.rows(_LEAKS, run=run_id))
