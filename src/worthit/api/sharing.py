"""Copying runs between the home and a team's remote."""

from pathlib import Path

from worthit.flows.sharing import fetching, push_runs, required_remote
from worthit.runtime.progress import current_progress
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError
from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.warehouse.connection import Unavailable
from worthit.warehouse.loader import load

_SLOW_RUNS = 10


def push(benchmark: str | Path | None = None, *, remote: str | Path | None = None, home: Home = None) -> list[str]:
    """Sends the remote all that it lacks, and returns the ids of the runs of which something was sent.

    The remote is `remote`, else WORTHIT_REMOTE, else the key `remote` of the `benchmark` file.
    """
    folder = home_folder(home)
    sent = push_runs(folder, required_remote(folder, remote, benchmark))
    _note_deleted(sent.deleted)
    _require_all("pushed", sent.runs, sent.problems)
    return sent.runs


def pull(benchmark: str | Path | None = None, *, remote: str | Path | None = None, home: Home = None) -> list[str]:
    """Adds all that the home lacks, and returns the ids of the runs of which something came. See `push`.

    If a run is damaged on the remote, the others are added, and then `InputError` names it.
    """
    folder, progress = home_folder(home), current_progress()
    with fetching(folder, required_remote(folder, remote, benchmark)) as receiver:
        runs = receiver.list_all()
        if not runs:
            progress.note(f"The remote {receiver.remote} has no runs.")
        wanted = [run_id for run_id in sorted(runs) if receiver.lacking(run_id)]
        if len(wanted) >= _SLOW_RUNS:
            progress.note(f"Pulling {counted(len(wanted), 'run')} from {receiver.remote}.")
        for run_id in wanted:
            receiver.receive(run_id)
        _note_deleted([id for id, run in runs.items() if run.is_deleted and id in receiver.holdings.runs])
        if gaps := [run_id for run_id, run in runs.items() if run.has_gaps and not receiver.is_deleted(run_id)]:
            progress.note(
                f"Left out a push that is unfinished, or has lost a file, of: {first_few(gaps)}. The next push from"
                " a home that has those files completes it."
            )
    try:
        load(folder)
    except Unavailable as error:
        progress.warn(f"The pulled runs are stored, but they will be listed only when they can load. {error}")
    _require_all("pulled", receiver.received, list(receiver.problems.values()))
    return receiver.received


def _note_deleted(run_ids: list[str]) -> None:
    if run_ids:
        current_progress().note(f"Deleted from the remote, but still in this home: {first_few(sorted(run_ids))}.")


def _require_all(verb: str, done: list[str], problems: list[str]) -> None:
    if problems:
        summary = f"{counted(len(problems), 'run')} could not be {verb}, and {len(done)} could."
        raise InputError("\n".join([summary, *problems]))
