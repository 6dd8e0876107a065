"""What is stored about outputs that are judged in pairs."""

from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.store import Store

_REFERENCE_OUTPUTS = """
    select trial_id, '' as attempt_id, '' as task_id, status, output, details
    from reference_outputs
    where run_id = $run and trial_id in (select unnest($trials))
"""


def read_reference_outputs(store: Store, run_id: str, trial_ids: list[str]) -> dict[str, StoredTrial]:
    """By the id of the trial that each is the rival of."""
    rows = store.rows(_REFERENCE_OUTPUTS, run=run_id, trials=trial_ids)
    return {row["trial_id"]: StoredTrial.from_row(row) for row in rows}
