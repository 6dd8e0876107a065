"""Reads what a judging needs to go on with its batches: their states, their requests and the calls made so far."""

from collections.abc import Iterator
from typing import Any

from worthit.warehouse.records import BatchRecord, BatchRequestRecord
from worthit.warehouse.store import Store

_ROWS_AT_ONCE = 500
# After a promotion, another judging goes on with the trials that the first one's batches are for.
_BATCHES = """
    from raw.batches
    where run_id = $run and (
        judging_id = $judging
        or $generates
        and batch_id in (select batch_id from raw.batch_requests where run_id = $run and judging_id is null)
    )
    qualify row_number() over (partition by batch_id order by recorded_at desc) = 1
    order by started_at
"""
_UNANSWERED = """
    from raw.batch_requests
    anti join (select call_id from calls where run_id = $run) using (call_id)
    where run_id = $run and batch_id in (select unnest($batches))
"""
# A failure is replayed too, or each round would try it anew and the run would never end. Once the run has ended on
# it, a resume does try again. It then also replaces the replies that were of no use: a verdict, or a simulated user's.
_ENDED = """
    select coalesce(max(recorded_at), '-infinity') as ended_at
    from raw.events
    where run_id = $run and judging_id = $judging and (status = 'complete' or stop_reason in ('provider', 'judge'))
"""
_REJECTED = f"""
    select trial_id, error from trials, ({_ENDED})
    where run_id = $run and status = 'incomplete' and limiter = 'rejected' and recorded_at > ended_at
"""
_REPLAYED = f"""
    with ended as ({_ENDED}),
    graded as (
        select trial_id, count(score) > 0 as is_scored,
            max(recorded_at) filter (where error is not null and recorded_at <= ended_at) as given_up_at
        from raw.gradings, ended
        where run_id = $run and judging_id = $judging
        group by trial_id
    ),
    attempted as (
        select trial_id, status <> 'incomplete' as is_finished, limiter = 'rejected' as is_rejected
        from trials
        where run_id = $run
    ),
    last_calls as (
        select arg_max(call_id, started_at) as call_id
        from calls
        where run_id = $run and judging_id is null and replay is not null
        group by trial_id
    )
    select trial_id, attempt_id, judging_id, replay, error, cost_usd, saved_usd, is_cost_partial, input_tokens,
        output_tokens
    from calls
    cross join ended
    left join graded using (trial_id)
    left join attempted using (trial_id)
    where run_id = $run and replay is not null
        and not (json_exists(replay, 'fault') and started_at < ended_at)
        and case
            when judging_id is not null then
                judging_id = $judging and is_scored is not true and (started_at < given_up_at) is not true
            else
                $generates and is_finished is not true
                and (kind = 'user' and is_rejected and started_at < ended_at and call_id in (from last_calls))
                    is not true
        end
"""
_REPLIES = """
    select model, count(*) as replies, max(output_tokens) as longest,
        coalesce(sum(saved_usd) filter (where coalesce(judging_id = $judging, $generates)), 0) as saved_usd
    from calls
    where run_id = $run and output_tokens is not null and model is not null
    group by model
"""


def read_batches(store: Store, run_id: str, judging_id: str, *, generates: bool) -> list[BatchRecord]:
    """The last step of each, oldest first."""
    return [BatchRecord(**row) for row in store.rows(_BATCHES, run=run_id, judging=judging_id, generates=generates)]


def read_unanswered(store: Store, run_id: str, batch_ids: list[str]) -> Iterator[BatchRequestRecord]:
    rows = _streamed(store, _UNANSWERED, run=run_id, batches=batch_ids) if batch_ids else ()
    return (BatchRequestRecord(**row) for row in rows)


def read_replayed_calls(store: Store, run_id: str, judging_id: str, *, generates: bool) -> Iterator[dict[str, Any]]:
    """Of the trials and verdicts that are unfinished."""
    return _streamed(store, _REPLAYED, run=run_id, judging=judging_id, generates=generates)


def read_rejected(store: Store, run_id: str, judging_id: str) -> dict[str, str]:
    """Why each trial was rejected, of those that were since the run last ended."""
    return dict(store.frame(_REJECTED, run=run_id, judging=judging_id).iter_rows())


def read_replies_by_model(store: Store, run_id: str, judging_id: str, *, generates: bool) -> list[dict[str, Any]]:
    """How many `replies` each `model` gave, the `longest` in tokens, and the judging's `saved_usd` on it."""
    return store.rows(_REPLIES, run=run_id, judging=judging_id, generates=generates)


def _streamed(store: Store, query: str, **params: Any) -> Iterator[dict[str, Any]]:
    for batch in store.connection.sql(query, params=params).to_arrow_reader(_ROWS_AT_ONCE):
        yield from batch.to_pylist()
