"""Reads a run's monitor from its stored scores."""

import json
from collections.abc import Container

from worthit.stats.monitor import Monitor
from worthit.warehouse.history import is_sequential, read_run
from worthit.warehouse.judge_identity import has_same_judge
from worthit.warehouse.pairs import AGAINST_REFERENCE
from worthit.warehouse.records import Block
from worthit.warehouse.search import read_search
from worthit.warehouse.store import Store
from worthit.warehouse.tasks import column_values, label_values, read_ranked_tasks

_ENDED = f"""
    select subject, task_id, repetition, score, reference_score
    from trials
    left join (from scores where run_id = $run and judging_id = $judging) as scores using (trial_id)
    left join ({AGAINST_REFERENCE}) using (trial_id)
    where trials.run_id = $run and (scores.trial_id is not null or limiter = 'rejected')
"""
_PAIRS = """
    select 'overall' as family, subject, baseline.reference, position
    from subjects, (
        select coalesce($baseline, any_value(subject)) as reference
        from subjects where run_id = $run and is_primary_baseline
    ) as baseline
    where run_id = $run and subject <> baseline.reference
    union all
    select 'control', subject, control, position from controls inner join subjects using (run_id, subject)
    where run_id = $run
    order by family desc, position
"""


def read_monitor(
    store: Store, run_id: str, judging_id: str, baseline: str | None = None, retried: Container[Block] = ()
) -> Monitor | None:
    """None for a run of a fixed size. It waits for the scores that are missing in `retried` blocks."""
    run = read_run(store, run_id)
    if not is_sequential(run):
        return None
    tasks = read_ranked_tasks(store, run_id, judging_id)
    settings = json.loads(run["settings"])
    declared, seed = settings.get("slices", []), settings.get("order_seed")
    groups = dict(tasks.select("task_id", "group").iter_rows())
    columns = [tasks["category"].to_list(), *(column_values(tasks, name) for name in declared), *label_values(tasks)]
    slices = [dict(zip(tasks["task_id"], values, strict=True)) for values in columns]
    monitor = Monitor(groups, run["repetitions"], run["margin"], slices, seed)
    if against := json.loads(run["origin"]).get("against"):
        scores = against["scores"]
        if not has_same_judge(against, store.row("from raw.judgings where judging_id = $id", id=judging_id)):
            scores = {subject: {} for subject in scores}
        limit = settings.get("gate", {}).get("max_score_drop")
        monitor.compare_with_earlier(
            against["run_id"], scores, against.get("paired_tasks", ()), tolerates_a_drop=bool(limit)
        )
    if search := read_search(store, run_id):
        monitor.confirm(search.finalists, search.baseline, search.finalists_begun)
    else:
        monitor.compare(store.frame(_PAIRS, run=run_id, baseline=baseline or None).drop("position").rows())
    ended = store.frame(_ENDED, run=run_id, judging=judging_id).iter_rows()
    counted = [row for row in ended if row[3] is not None or Block(*row[1:3]) not in retried]
    monitor.record((row[:4] for row in counted), ((*row[:3], row[4]) for row in counted))
    return monitor
