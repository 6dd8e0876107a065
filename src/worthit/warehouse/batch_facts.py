"""What reports read of batches: how each stands, and what they saved."""

from typing import Any

from worthit.warehouse.facts import OPEN
from worthit.warehouse.store import Store

WAITING_ATTEMPTS = """
    select attempt_id from raw.batch_requests
    anti join (from raw.attempts where run_id = $run) as ended using (attempt_id)
    anti join (from raw.attempts where run_id = $run and status <> 'incomplete') as finished using (trial_id)
    where run_id = $run
"""
"""Of the trials that are between two rounds. Their calls are paid for, and will be used."""

_BATCHES = """
    select * replace (round(cost_usd, 12) as cost_usd, round(saved_usd, 12) as saved_usd)
    from batches where run_id = $run
    order by started_at, batch_id
"""


def batch_rows(store: Store, run_id: str) -> list[dict[str, Any]]:
    """Of all the run's judgings, oldest first."""
    return store.rows(_BATCHES, run=run_id)


def open_batch_rows(store: Store) -> list[dict[str, Any]]:
    """Of all runs, oldest first."""
    return store.rows("from batches where status = $open order by started_at, batch_id", open=OPEN)


def read_saved_usd(store: Store, run_id: str) -> float:
    return float(store.row("select sum(saved_usd) as usd from spend where run_id = $run", run=run_id)["usd"] or 0)
