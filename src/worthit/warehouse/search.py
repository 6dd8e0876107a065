"""Stores and reads how far a run's search for a cheaper set-up has come."""

import json
from collections.abc import Iterable

import polars as pl

from worthit.spec.search import Search
from worthit.warehouse.facts import SearchFacts
from worthit.warehouse.records import ConclusionRecord, to_json
from worthit.warehouse.store import Store
from worthit.warehouse.tasks import read_judged_tasks

# A search belongs to the run. A later judging scores its finalists again, and chooses no others.
_NEWEST = """
    select arg_max(rows, (rows -> 0 ->> 'step')::integer) as rows
    from raw.conclusions where run_id = $run and kind = 'search'
"""
_TRIALS = """
    select subject, task_id, output, limiter, score, duration_ms,
        case when not is_cost_partial then cost_usd end as cost_usd
    from (from trials where run_id = $run and task_id in (select unnest($tasks))) as trials
    left join (from scores where run_id = $run and judging_id = $judging) as scores using (trial_id)
    where list_contains($subjects, subject) and (scores.trial_id is not null or limiter = 'rejected')
"""


def search_record(run_id: str, judging_id: str, search: Search) -> ConclusionRecord:
    rows = to_json([search.model_dump(mode="json", by_alias=False)])
    return ConclusionRecord(run_id=run_id, judging_id=judging_id, kind="search", rows=rows)


def read_search(store: Store, run_id: str) -> Search | None:
    rows = store.row(_NEWEST, run=run_id)["rows"]
    return Search.model_validate(json.loads(rows)[0]) if rows else None


def read_searched(store: Store, run_id: str, judging_id: str, search: Search, candidates: Iterable[str]) -> SearchFacts:
    """The trials of these candidates and of the baseline."""
    task_ids, subjects = list(search.begun_tasks), list(dict.fromkeys([search.baseline, *candidates]))
    tasks = read_judged_tasks(store, run_id, judging_id).filter(pl.col("task_id").is_in(task_ids))
    trials = store.frame(_TRIALS, run=run_id, judging=judging_id, tasks=task_ids, subjects=subjects)
    return SearchFacts(tasks, subjects, trials)
