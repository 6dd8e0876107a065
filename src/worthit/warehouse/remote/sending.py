"""Sends a remote what it lacks, and takes runs off it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from worthit.spec.command_line import command_line
from worthit.warehouse.archive import is_intact
from worthit.warehouse.remote.holdings import read_holdings
from worthit.warehouse.remote.index import home_entries, remote_entries
from worthit.warehouse.remote.layout import RemoteRun, deletion_path, list_runs, shipment_paths
from worthit.warehouse.remote.storage import Remote
from worthit.warehouse.store import open_history


@dataclass
class Sent:
    runs: list[str] = field(default_factory=list)
    unsettled: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    """Those that the home has, but that were deleted from the remote."""
    problems: list[str] = field(default_factory=list)


def send_runs(home: Path, remote: Remote) -> Sent:
    with open_history(home) as store:
        holdings, entries = read_holdings(store, home), home_entries(store)
        # A run that reused trials started after their source, so it never arrives without it.
        order = dict(store.frame("select run_id, epoch_us(started_at) from raw.runs").iter_rows())
    sent, there, whole = Sent(), list_runs(remote, holdings.runs), set()
    for run_id in sorted(holdings.runs, key=lambda run_id: (order.get(run_id, 0), run_id)):
        run = there.get(run_id, RemoteRun())
        files = {name: path for name, path in holdings.files.get(run_id, {}).items() if name not in run.journals}
        if run.is_deleted:
            sent.deleted.append(run_id)
        elif run_id in holdings.unsettled:
            sent.unsettled.append(run_id)
        elif damaged := [path for path in files.values() if not is_intact(path)]:
            repair = command_line("repair", home=home)
            sent.problems.append(f"Run {run_id} was not pushed: {damaged[0]} is damaged. Run `{repair}`.")
        elif files:
            _ship(remote, run_id, run, files)
            sent.runs.append(run_id)
            whole.add(run_id)
        elif run.journals:
            whole.add(run_id)
    for path in sorted(entries.keys() - remote_entries(remote).keys()):
        if entries[path] in whole:
            remote.touch(path)
    return sent


def _ship(remote: Remote, run_id: str, run: RemoteRun, files: Mapping[str, Path]) -> None:
    sizes = {journal: path.stat().st_size for journal, path in files.items()}
    for journal, target in sorted(shipment_paths(run_id, run, sizes).items()):
        if run.sizes.get(target) != sizes[journal]:  # Or a push that was cut short has sent it.
            remote.upload(files[journal], target)


def remove_runs(remote: Remote, run_ids: Collection[str]) -> None:
    """The mark decides it, and stays, so that no other home sends the run again. It is also left for an unsent run."""
    for run_id in run_ids:
        remote.touch(deletion_path(run_id))
    there = list_runs(remote, run_ids)
    paths = [path for path, run_id in remote_entries(remote).items() if run_id in run_ids]
    for path in [*paths, *(path for run_id in run_ids if run_id in there for path in there[run_id].sizes)]:
        remote.remove(path)
