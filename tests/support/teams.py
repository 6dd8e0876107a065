"""Runs for the homes of a team to share."""

import dataclasses
from datetime import timedelta

from support.scored_runs import finished, scored_run
from worthit.warehouse import records
from worthit.warehouse.accepted import accepted_references
from worthit.warehouse.journal import Execution, Journal
from worthit.warehouse.store import open_history
from worthit.warehouse.transfer import append

LONG_AGO = records.now() - timedelta(days=400)


def night(id, day=0, *, against=None, reused_from=None, accepted=False, status="complete", name="nightly"):
    """`against` makes it an unchanged run that passed the gate."""
    first, *rest, end = finished(scored_run({"base": [[1], [0]]}, run=id))
    rest = [
        dataclasses.replace(it, reused_from=reused_from) if isinstance(it, records.AttemptRecord) else it for it in rest
    ]
    at = LONG_AGO + timedelta(days=day)
    found = [dataclasses.replace(first, name=name, started_at=at), *rest, dataclasses.replace(end, status=status)]
    if against:
        gate = {"reference_run_id": against, "outcome": "passed", "headline": "No regression.", "is_unchanged": True}
        found.append(records.ConclusionRecord(run_id=id, judging_id=id, kind="gate", rows=records.to_json([gate])))
    if accepted:
        found.append(records.AcceptanceRecord(run_id=id, is_automatic=True, recorded_at=at))
    return found


def write(home, *runs):
    """A journal for each list of records. They are loaded together by the next reader, which is quicker."""
    for run in runs:
        journal = Journal(Execution(home, run[0].run_id, records.new_id()), None, "test")
        journal.write(*run)
        journal.close()


def accept(home, id):
    append(home, id, [records.AcceptanceRecord(run_id=id)])


def run_ids(home):
    with open_history(home) as store:
        return set(store.frame("select run_id from raw.runs")["run_id"])


def references(home):
    with open_history(home) as store:
        return accepted_references(store)


def files_in(folder):
    """Each with the time at which it was last written."""
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}
