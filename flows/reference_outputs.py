"""Gives each trial of a gated run the output that it will be compared with in a pair."""

from collections.abc import Iterator

import polars as pl

from worthit.runtime.plan import RunPlan
from worthit.stages.rank.reference import Reference
from worthit.warehouse.records import Record, ReferenceOutputRecord, trial_id_of


def reference_outputs(plan: RunPlan, reference: Reference, outputs: pl.DataFrame) -> Iterator[Record]:
    """If the reference has fewer repetitions, they serve in turn."""
    by_task = outputs.rows_by_key(["subject", "task_id"], named=True)
    for subject, trials in reference.trials.items():
        for task_id in reference.paired_tasks:
            own = by_task.get((trials.subject, task_id), [])
            for repetition in range(plan.settings.runs if own else 0):
                row = own[repetition % len(own)]
                yield ReferenceOutputRecord(
                    run_id=plan.run_id,
                    trial_id=trial_id_of(plan.run_id, subject, task_id, repetition + 1),
                    reference_repetition=row["repetition"],
                    status=row["status"],
                    output=row["output"],
                    details=row["details"],
                )
