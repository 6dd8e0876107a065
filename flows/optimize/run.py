"""Runs a search as an ordinary sweep, whose scheduler then follows the stored search."""

import itertools
from pathlib import Path

from worthit.flows.optimize.plan import SearchPlan
from worthit.flows.readiness import require_ready
from worthit.flows.sharing import Remote
from worthit.flows.sweep import run_new
from worthit.report.run.report import Report
from worthit.runtime.definition import judging_records, run_records
from worthit.runtime.progress import current_progress
from worthit.spec.errors import InputError
from worthit.spec.figures import listed
from worthit.spec.workers import Workers
from worthit.warehouse.search import search_record


def run_search(planned: SearchPlan, home: Path, workers: Workers, remote: Remote | None) -> Report:
    plan, progress = planned.run, current_progress()
    if planned.problems:
        raise InputError("\n".join(planned.problems))
    require_ready(plan)
    for doubt in planned.doubts:
        progress.warn(doubt)
    if planned.search.proposed:
        progress.note(f"The benchmark has no candidates, so these are tried: {listed(planned.search.proposed)}.")
    if planned.without_cascades:
        progress.note(planned.without_cascades)
    search = search_record(plan.run_id, plan.judging_id, planned.search)
    return run_new(plan, itertools.chain(run_records(plan), [search], judging_records(plan)), home, workers, remote)
