"""Which trials are finished, and whether enough of them is stored to judge them again."""

from worthit.warehouse.store import Store

_COUNTS = """
    select count(*) as trials,
        count(*) filter (where prompt is null or (output is null and status = 'ok' and error is null)) as bare
    from trials inner join tasks using (run_id, task_id)
    where run_id = $run and status <> 'incomplete'
"""
# Tools that a pattern used in a run of format 1, which didn't keep them with the trial.
_HIDDEN_TOOLS = """
    select 1 from trials semi join (from calls where run_id = $run and kind = 'tool') using (attempt_id)
    where run_id = $run and details is null limit 1
"""


def runs_with_finished_trials(store: Store) -> set[str]:
    return set(store.frame("select distinct run_id from trials where status <> 'incomplete'")["run_id"])


def has_incomplete_trials(store: Store, run_id: str) -> bool:
    return bool(store.rows("select 1 from trials where run_id = $run and status = 'incomplete' limit 1", run=run_id))


def count_finished(store: Store, run_id: str) -> dict[str, int]:
    """All finished `trials`, and the `bare` ones, which lack their prompt or their output."""
    return store.row(_COUNTS, run=run_id)


def has_hidden_tools(store: Store, run_id: str) -> bool:
    return bool(store.rows(_HIDDEN_TOOLS, run=run_id))
