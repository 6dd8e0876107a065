"""Repairing a home, bringing its verdicts up to date, and deleting runs from it."""

import contextlib
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import duckdb

from worthit.api.history import reading
from worthit.flows.stored_report import conclusions
from worthit.report.history.runs import Runs, read_runs
from worthit.runtime.progress import current_progress
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError, unwritable
from worthit.stages.checklist import checklist
from worthit.stages.rank import rank
from worthit.warehouse.archive import archive_lock
from worthit.warehouse.connection import PATIENCE_S
from worthit.warehouse.deletion import RUNNING, mark_deleted, obstacles
from worthit.warehouse.history import outdated_judgings
from worthit.warehouse.journal import Execution, Journal
from worthit.warehouse.loader import load, loaded
from worthit.warehouse.lookup import find_whole_run
from worthit.warehouse.read_facts import read_facts
from worthit.warehouse.records import new_id, now
from worthit.warehouse.repair import repair_warehouse


def repair(*, home: Home = None) -> Path | None:
    """Rebuilds the warehouse from the archive. Returns where the old file is kept, if there was one.

    If a run could not be restored completely, the others are restored, and then `InputError` names it.
    """
    done = repair_warehouse(home_folder(home))
    if done.losses:
        kept = [f"The old file is kept as {done.old_file}."] * bool(done.old_file)
        raise InputError(
            "\n".join(["The warehouse was rebuilt, but some data could not be restored.", *done.losses, *kept])
        )
    return done.old_file


def rerank(*, home: Home = None) -> list[str]:
    """Stores today's verdicts and decision for the runs of earlier releases, and returns their ids.

    It calls no model, and changes no score. Reports never need it, since they are always recomputed.
    """
    folder = home_folder(home)
    with reading(home) as store:
        outdated = outdated_judgings(store)
    for run_id, judging_id in outdated:
        with reading(home) as store:
            facts = read_facts(store, run_id, judging_id)
        records = conclusions(checklist(rank(facts)))
        try:
            with contextlib.closing(Journal(Execution(folder, run_id, new_id()), None, new_id(8))) as journal:
                journal.write(*records)
        except OSError as error:
            raise InputError(unwritable(folder, error)) from None
    load(folder)
    return list(dict.fromkeys(run_id for run_id, _ in outdated))


def delete_runs(*runs: str, older_than_days: float | None = None, home: Home = None) -> Runs:
    """Permanently removes runs from the warehouse and the archive, without asking, and returns them.

    A run that is running, or whose trials a remaining run reused, can't be deleted. Naming it is an error,
    and `older_than_days` skips it.
    """
    chosen, folder = runs_to_delete(runs, older_than_days, home), home_folder(home)
    if not chosen:
        return chosen
    try:
        with archive_lock(folder), loaded(folder, PATIENCE_S) as connection:
            _require_deletable(connection, folder, [run.run_id for run in chosen])
            for run in chosen:  # Newest first, so that a kill leaves no run without the one that it reused.
                mark_deleted(folder, run.run_id)
    except OSError as error:
        raise InputError(unwritable(folder, error)) from None
    load(folder)
    return chosen


def runs_to_delete(runs: Sequence[str], older_than_days: float | None, home: Home) -> Runs:
    if bool(runs) == (older_than_days is not None):
        raise InputError("Either name the runs to delete, or give an age with --older-than.")
    if older_than_days is not None and not older_than_days > 0:
        raise InputError(f"The age has to be more than 0 days, and is {older_than_days}.")
    with reading(home) as store:
        stored = read_runs(store)
        if older_than_days is None:
            ids = {find_whole_run(store, run) for run in runs}
            _require_deletable(store.connection, home_folder(home), list(ids))
        else:
            ids = {run.run_id for run in stored if (now() - run.started_at) / timedelta(days=1) > older_than_days}
            for run_id, reason in obstacles(store.connection, home_folder(home), ids).items():
                current_progress().note(f"Run {run_id} is kept: {reason}.")
                ids.remove(run_id)
        return Runs(run for run in stored if run.run_id in ids)


def _require_deletable(connection: duckdb.DuckDBPyConnection, home: Path, run_ids: list[str]) -> None:
    for run_id, reason in obstacles(connection, home, run_ids).items():
        hint = "Wait for it, or stop it." if reason == RUNNING else "Delete that run first, or name both."
        raise InputError(f"Run {run_id} can't be deleted: {reason}. {hint}")
