"""Deleting runs from a home, and from a team's remote."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import duckdb

from worthit.api.history import reading
from worthit.api.sharing import pull
from worthit.flows.sharing import Given, Remote, required_remote
from worthit.report.history.runs import Runs, read_runs
from worthit.runtime.progress import current_progress
from worthit.spec.command_line import command_line
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError, unwritable
from worthit.warehouse.accepted import accepted_references
from worthit.warehouse.archive import archive_lock
from worthit.warehouse.connection import PATIENCE_S
from worthit.warehouse.deletion import OPEN_BATCHES, RUNNING, mark_deleted, obstacles
from worthit.warehouse.loader import load, loaded
from worthit.warehouse.lookup import LATEST, find_whole_run
from worthit.warehouse.records import now
from worthit.warehouse.remote.index import remote_reuses
from worthit.warehouse.remote.layout import find_remote_run
from worthit.warehouse.remote.sending import remove_runs
from worthit.warehouse.store import Store


def delete_runs(
    *runs: str,
    older_than_days: float | None = None,
    from_remote: bool = False,
    remote: str | Path | None = None,
    home: Home = None,
) -> Runs:
    """Permanently removes runs from the warehouse and the archive, without asking, and returns them.

    A run that is running or has open batches, or whose trials a remaining run reused, can't be deleted. Naming it is
    an error, and `older_than_days` skips it. That also skips an accepted reference. `from_remote` removes them there
    too.
    """
    deletion = plan_deletion(runs, older_than_days, from_remote, remote, home)
    deletion.carry_out()
    return deletion.runs


@dataclass(frozen=True)
class Deletion:
    home: Path
    runs: Runs
    remote: Remote | None
    only_remote: list[str]
    """The ids of runs that the home does not have."""
    reuses: list[tuple[str, str]]
    """Each source and its reuser, on the remote."""

    @property
    def run_ids(self) -> list[str]:
        """Newest first, so that a kill leaves no run without the one that it reused."""
        return [*(run.run_id for run in self.runs), *self.only_remote]

    def carry_out(self) -> None:
        if self.remote:  # First, so that a remote that is down leaves the command as one that can be given again.
            with reading(self.home) as store:
                _require_deletable(store.connection, self.home, self.run_ids, self.reuses)
            remove_runs(self.remote, self.run_ids)
        if not self.runs:
            return
        try:
            with archive_lock(self.home), loaded(self.home, PATIENCE_S) as connection:
                _require_deletable(connection, self.home, self.run_ids, self.reuses)
                for run in self.runs:
                    mark_deleted(self.home, run.run_id)
        except OSError as error:
            raise InputError(unwritable(self.home, error)) from None
        load(self.home)


def plan_deletion(
    runs: Sequence[str], older_than_days: float | None, from_remote: bool, given: Given, home: Home
) -> Deletion:
    if bool(runs) == (older_than_days is not None):
        raise InputError("Either name the runs to delete, or give an age with --older-than.")
    if older_than_days is not None and not older_than_days > 0:
        raise InputError(f"The age has to be more than 0 days, and is {older_than_days}.")
    if given is not None and not from_remote:
        raise InputError("--remote only says where the remote is. Add --from-remote to delete from it too.")
    folder = home_folder(home)
    remote = required_remote(folder, given) if from_remote else None
    if remote and not runs:
        pull(remote=given, home=folder)  # Only the runs tell their age, and which of them the team has accepted.
    reuses = remote_reuses(remote) if remote else []
    elsewhere = _only_on(remote, runs, folder) if remote else {}
    with reading(folder) as store:
        stored = read_runs(store)
        if older_than_days is None:
            ids = {elsewhere.get(run) or find_whole_run(store, run) for run in runs}
            _require_deletable(store.connection, folder, list(ids), reuses)
            for it in accepted_references(store):
                if it.run_id in ids:
                    current_progress().warn(
                        f'Run {it.run_id} is the accepted reference of "{it.name}". Accept another one, or else an'
                        " earlier reference or the next run takes its place, however that scores."
                    )
        else:
            ids = {run.run_id for run in stored if (now() - run.started_at) / timedelta(days=1) > older_than_days}
            ids -= _kept(store, folder, ids, reuses)
    chosen = Runs(run for run in stored if run.run_id in ids)
    return Deletion(folder, chosen, remote, sorted(set(elsewhere.values())), reuses)


def _only_on(remote: Remote, runs: Sequence[str], home: Path) -> dict[str, str]:
    """The id of each named run that only the remote has, such as one that was deleted here or is damaged there."""
    with reading(home) as store:
        stored = read_runs(store)
    unknown = [run for run in runs if not any(run in (it.name, LATEST) or it.run_id.startswith(run) for it in stored)]
    return {run: run_id for run in unknown if (run_id := find_remote_run(remote, run, also_unusable=True))}


def _kept(store: Store, home: Path, ids: set[str], reuses: list[tuple[str, str]]) -> set[str]:
    reasons = {
        run_id: f'it is {"the" if run_id == it.run_id else "part of the"} accepted reference of "{it.name}"'
        for it in accepted_references(store)
        for run_id in (it.run_id, *it.followers)
        if run_id in ids
    }
    reasons |= obstacles(store.connection, home, ids - reasons.keys(), reuses)
    for run_id, reason in reasons.items():
        current_progress().note(f"Run {run_id} is kept: {reason}.")
    return set(reasons)


def _require_deletable(
    connection: duckdb.DuckDBPyConnection, home: Path, run_ids: list[str], reuses: list[tuple[str, str]]
) -> None:
    for run_id, reason in obstacles(connection, home, run_ids, reuses).items():
        hint = {
            RUNNING: "Wait for it, or stop it.",
            OPEN_BATCHES: f"Cancel them first with `{command_line('resume', run_id, '--cancel', home=home)}`.",
        }.get(reason, "Delete that run first, or name both.")
        raise InputError(f"Run {run_id} can't be deleted: {reason}. {hint}")
