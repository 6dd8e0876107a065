"""Takes from a remote what the home lacks. A run's new files arrive by one rename, so all of them count or none."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from worthit.spec.errors import InputError, unwritable
from worthit.warehouse.archive import arrivals_folder, sync_folder
from worthit.warehouse.backfill import backfill_name
from worthit.warehouse.home import make_home
from worthit.warehouse.journal import claim
from worthit.warehouse.lines import run_lines
from worthit.warehouse.records import new_id
from worthit.warehouse.remote.holdings import Holdings, read_holdings
from worthit.warehouse.remote.layout import RemoteRun, list_run, list_runs
from worthit.warehouse.remote.screening import Screen
from worthit.warehouse.remote.storage import Remote, RemoteUnavailable
from worthit.warehouse.store import open_history


class Receiver:
    def __init__(self, home: Path, remote: Remote, holdings: Holdings) -> None:
        self.home, self.remote, self.holdings = home, remote, holdings
        self.received: list[str] = []
        self.problems: dict[str, str] = {}
        """Why a run was left out."""
        self._listed: dict[str, RemoteRun] = {}
        self._visited: set[str] = set()

    def list_all(self) -> dict[str, RemoteRun]:
        self._listed = list_runs(self.remote)
        return dict(self._listed)

    def listed(self, run_id: str) -> RemoteRun:
        if run_id not in self._listed:
            self._listed[run_id] = list_run(self.remote, run_id)
        return self._listed[run_id]

    def is_deleted(self, run_id: str) -> bool:
        return run_id in self.holdings.deleted or self.listed(run_id).is_deleted

    def lacking(self, run_id: str) -> dict[str, str]:
        """The path of each journal that is to be fetched."""
        if self.is_deleted(run_id):
            return {}
        return {
            journal: path
            for journal, path in self.listed(run_id).journals.items()
            if journal not in self.holdings.journals and journal != backfill_name(run_id)
        }

    def receive(self, run_id: str) -> None:
        """With the runs whose trials it reused. A problem with one run does not keep the others away."""
        if run_id in self._visited or not self.lacking(run_id):
            return
        self._visited.add(run_id)
        folder = _downloads(self.home) / f"{run_id}.{new_id(8)}"
        try:
            with claim(self.home, run_id):  # Against an import of the same rows, and against `delete`.
                for source in sorted(self._download(run_id, folder)):
                    self.receive(source)
                arrivals_folder(self.home).mkdir(exist_ok=True)
                folder.rename(arrivals_folder(self.home) / folder.name)
                sync_folder(arrivals_folder(self.home))
            self.received.append(run_id)
        except RemoteUnavailable:
            self._listed.pop(run_id)
            if not self.is_deleted(run_id):  # Someone may have deleted it since it was listed.
                raise
        except InputError as error:
            self.problems[run_id] = f"Run {run_id} was not pulled. {error}"

    def _download(self, run_id: str, folder: Path) -> set[str]:
        """Returns the runs whose trials it reused."""
        screen = self._screen(run_id)
        folder.mkdir(parents=True)
        for journal, path in self.lacking(run_id).items():
            self.remote.download(path, file := folder / f"{journal}.gz")
            try:
                if file.stat().st_size != self.listed(run_id).sizes[path]:
                    raise InputError("It was cut short on its way. Pull again.")
                screen.check(file)
            except InputError as error:
                raise InputError(f"{self.remote}/{path}: {error}") from None
        sync_folder(folder)
        return screen.sources

    def _screen(self, run_id: str) -> Screen:
        if run_id not in self.holdings.runs:
            return Screen(run_id, ())
        with open_history(self.home) as store:
            store.require_all_of(run_id)
            if run_id in read_holdings(store, self.home).deleted:
                raise InputError("It has been deleted since this command began.")
            return Screen(run_id, run_lines(store.connection, run_id))


@contextlib.contextmanager
def receiving(home: Path, remote: Remote) -> Iterator[Receiver]:
    """One pull into a home at a time. What has arrived is loaded by whoever reads next."""
    make_home(home)
    try:
        with FileLock(home / "pull.lock"):
            shutil.rmtree(_downloads(home), ignore_errors=True)  # Left by a pull that was killed.
            with open_history(home) as store:
                holdings = read_holdings(store, home)
            try:
                yield Receiver(home, remote, holdings)
            finally:
                shutil.rmtree(_downloads(home), ignore_errors=True)
    except OSError as error:
        raise InputError(unwritable(home, error)) from None


def _downloads(home: Path) -> Path:
    return home / "downloads"
