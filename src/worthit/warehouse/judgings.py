"""A run's judgings: their states, and what is stored about each as a whole."""

from typing import Any

import polars as pl

from worthit.warehouse.endings import GENERATING
from worthit.warehouse.store import Store

_JUDGINGS = """
    select judging_id, kind, judge_model, is_default, status, stop_reason, started_at
    from judgings where run_id = $run order by started_at
"""
_UNFINISHED_REJUDGINGS = f"""
    select run_id, judging_id, kind, judge_model, is_default, status, stop_reason, started_at
    from judgings
    where status in ('stopped', 'crashed') and stop_reason is distinct from 'waiting'
        and judging_id not in ({GENERATING})
    order by started_at
"""
_JUDGINGS_TO_RESUME = """
    select judging_id, is_default, judgings.status, runs.status as run_status,
        judgings.started_at = min(judgings.started_at) over () as is_first, judgings.kind, judgings.stop_reason,
        judging_id in (select judging_id from raw.judgings where is_to_be_promoted) as is_to_be_promoted,
        judging_id in (select judging_id from raw.batches where run_id = $run) as has_had_batches,
        judging_id in (
            select judging_id from raw.batches where run_id = $run
            group by judging_id, batch_id having not bool_or(step = 'deleted')
        ) as is_at_provider
    from judgings
    inner join runs using (run_id)
    where run_id = $run
    qualify coalesce(judging_id = $judging, is_default or judgings.status in ('crashed', 'stopped') or is_at_provider)
    order by is_default desc, judgings.started_at
"""
# By their text, since a changed rubric may give a criterion another key. The baseline's own ties say nothing.
_VOTE_PAIRS = """
    with votes as (
        select judging_id, trial_id, text, avg(met) as met
        from criterion_scores
        inner join trials using (run_id, trial_id)
        inner join criteria using (run_id, judging_id, task_id, criterion)
        inner join subjects using (run_id, subject)
        where run_id = $run and judging_id in ($old, $new) and not (criteria.kind = 'pairwise' and is_primary_baseline)
        group by all
    )
    select text, old.met as before, new.met as after
    from (from votes where judging_id = $old) as old
    inner join (from votes where judging_id = $new) as new using (trial_id, text)
"""
_EXPLANATIONS = """
    from explanations
    where run_id = $run and judging_id = $judging and baseline = $baseline
    order by subject, outcome desc, len(task_ids) desc, cause
"""


def judging_rows(store: Store, run_id: str) -> list[dict[str, Any]]:
    """Oldest first."""
    return store.rows(_JUDGINGS, run=run_id)


def unfinished_rejudgings(store: Store) -> list[dict[str, Any]]:
    """Of all runs, those that were stopped or killed. One that waits for batches has not ended."""
    return store.rows(_UNFINISHED_REJUDGINGS)


def judging_ids(store: Store, run_id: str) -> list[str]:
    """Oldest first, but the default last."""
    return [row["judging_id"] for row in sorted(judging_rows(store, run_id), key=lambda row: row["is_default"])]


def judgings_to_resume(store: Store, run_id: str, only: str | None) -> list[dict[str, Any]]:
    """The default and then those that crashed, stopped or left something at a provider, or else the `only` one."""
    return store.rows(_JUDGINGS_TO_RESUME, run=run_id, judging=only)


def has_running_judging(store: Store, run_id: str) -> bool:
    return bool(store.rows("from judgings where run_id = $run and status = 'running'", run=run_id))


def waiting_rejudgings(store: Store, run_id: str, judges: list[str]) -> list[str]:
    """Those by these judges that have open batches."""
    query = """
        select distinct judging_id from judgings inner join batches using (run_id, judging_id)
        where run_id = $run and batches.status = 'open' and not is_default and judge_models = $judges
    """
    return store.frame(query, run=run_id, judges=judges)["judging_id"].to_list()


def is_validated(store: Store, run_id: str) -> bool:
    return bool(store.rows("select 1 from validations where run_id = $run limit 1", run=run_id))


def vote_pairs(store: Store, run_id: str, old_judging_id: str, new_judging_id: str) -> pl.DataFrame:
    """For each trial and criterion that both decided: its `text`, and how far it was met `before` and `after`."""
    return store.frame(_VOTE_PAIRS, run=run_id, old=old_judging_id, new=new_judging_id)


def explanation_rows(store: Store, run_id: str, judging_id: str, baseline: str | None) -> list[dict[str, Any]]:
    """A row for each cause, by subject, wins first."""
    return store.rows(_EXPLANATIONS, run=run_id, judging=judging_id, baseline=baseline)
