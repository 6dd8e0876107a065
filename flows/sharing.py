"""One history for a team: which remote a command uses, and what it fetches before its work and pushes after it."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from worthit.runtime.progress import current_progress
from worthit.spec.benchmark import Benchmark
from worthit.spec.errors import InputError, Interrupted
from worthit.spec.figures import counted
from worthit.spec.secrets import Secrets
from worthit.warehouse.home import remember_benchmark, remembered_benchmark
from worthit.warehouse.lookup import find_run
from worthit.warehouse.remote.layout import find_remote_run
from worthit.warehouse.remote.receiving import Receiver, receiving
from worthit.warehouse.remote.reference import receive_reference
from worthit.warehouse.remote.sending import Sent, send_runs
from worthit.warehouse.remote.storage import Remote as Remote, RemoteUnavailable as RemoteUnavailable, define_remote
from worthit.warehouse.store import open_history

VARIABLE = "WORTHIT_REMOTE"
USUAL_FILE = Path("benchmark.yaml")
NONE = "none"
"""As the flag or the variable, it switches a file's remote off."""

Given = str | Path | None


def remote_for(given: Given, benchmark: Benchmark | None = None) -> Remote | None:
    """The flag, else the variable, else the benchmark's key. It checks the remote, but does not connect."""
    if _is_named(given):
        text, source = (os.environ[VARIABLE], VARIABLE) if given is None else (str(given), "--remote")
        return None if text == NONE else define_remote(text, source)
    return _of_key(benchmark.remote, benchmark._file) if benchmark else None


def remote_of_home(home: Path, given: Given, benchmark: Benchmark | None = None) -> Remote | None:
    """For commands on stored runs, which need no file: also that of the file that the home last shared by."""
    if _is_named(given) or (benchmark and benchmark.remote):
        return remote_for(given, benchmark)
    try:
        return _of_file(remembered_benchmark(home))
    except InputError as error:
        current_progress().warn(f"The remote that this home last used is not known any more. {error}")
        return None


def required_remote(home: Path, given: Given, file: str | Path | None = None) -> Remote:
    """For commands that are about the remote. In a new home, they also look in the usual benchmark file."""
    if _is_named(given):
        remote = remote_for(given)
    elif file:
        remote = _of_file(Path(file))
    else:
        remote = remote_of_home(home, None) or _of_file(USUAL_FILE if USUAL_FILE.is_file() else None)
    if not remote:
        raise InputError(
            f"There is no remote. Give --remote, set {VARIABLE}, or put `remote:` in {file or USUAL_FILE}."
        )
    return remote


def _is_named(given: Given) -> bool:
    """By the flag or the variable, which come before any file."""
    return given is not None or bool(os.environ.get(VARIABLE))


def _of_file(file: Path | None) -> Remote | None:
    from worthit.readers.benchmark_file import read_remote_key  # Reading a report must not wait for this import.

    return _of_key(read_remote_key(file), file.resolve()) if file else None


def _of_key(text: str | None, file: Path | None) -> Remote | None:
    return None if text is None else define_remote(text, f"{file or 'The benchmark'}, remote", file)


def fetch_reference(home: Path, remote: Remote, name: str) -> None:
    """Only the accepted run of that name and its followers."""
    with fetching(home, remote) as receiver:
        for run_id in receive_reference(receiver, name):
            current_progress().warn(f"Run {run_id} is accepted on the remote, but it was deleted from this home.")
    _tell_fetched(receiver)


def fetch_run(home: Path, remote: Remote, run: str) -> None:
    """By its id or a prefix, unless the home has it. If neither does, whoever looks for it in the home says so."""
    with open_history(home) as store, contextlib.suppress(InputError):
        find_run(store, run)
        return
    if run_id := find_remote_run(remote, run):
        with fetching(home, remote) as receiver:
            receiver.receive(run_id)
        if run_id in receiver.problems:
            raise RemoteUnavailable(receiver.problems[run_id])
        _tell_fetched(receiver)


@contextlib.contextmanager
def fetching(home: Path, remote: Remote) -> Iterator[Receiver]:
    with receiving(home, remote) as receiver:
        remember_benchmark(home, remote.benchmark_file)
        yield receiver


def _tell_fetched(receiver: Receiver) -> None:
    if receiver.received:
        current_progress().note(f"Fetched {counted(len(receiver.received), 'run')} from {receiver.remote}.")
    for problem in receiver.problems.values():
        current_progress().warn(problem)


def push_runs(home: Path, remote: Remote) -> Sent:
    remember_benchmark(home, remote.benchmark_file)
    sent = send_runs(home, remote)
    for run_id in sent.unsettled:
        current_progress().note(f"Run {run_id} is still being written or loaded. A later push sends it.")
    return sent


def push_after(home: Path, remote: Remote | None) -> None:
    """To be called once the run's journal is closed. The work is paid for and stored, so nothing here may fail it."""
    if not remote:
        return
    progress = current_progress()
    try:
        sent = push_runs(home, remote)
    except Exception as error:
        progress.note(f"{Secrets().mask_error(str(error))} The run is kept in the home, and the next push sends it.")
        return
    for problem in sent.problems:
        progress.note(problem)
    if sent.runs:
        progress.note(f"Pushed {counted(len(sent.runs), 'run')} to {remote}.")


@contextlib.contextmanager
def pushing(home: Path, given: Given, benchmark: Benchmark | None = None) -> Iterator[None]:
    """Around work that stores something. A bad remote is refused before it, and what it stored is pushed after it."""
    remote = remote_of_home(home, given, benchmark)
    try:
        yield
    except Interrupted:  # A CI machine that is told to stop takes its home with it.
        push_after(home, remote)
        raise
    push_after(home, remote)
