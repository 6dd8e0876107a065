"""Keeps other coding-agent runs off the machine while an arena runs, since its sides are timed against each other.

Each run holds the lock of a file in the temporary directory, so runs of any home see it, and a crash frees it.
"""

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from worthit.spec.agents.bench import AgentBench
from worthit.spec.errors import InputError
from worthit.stages.generate.environments.repository.scratch import scratch_base

_PREFIX = "worthit-running-"
_ARENA = "arena"


@contextlib.contextmanager
def undisturbed(bench: AgentBench) -> Iterator[None]:
    base = scratch_base(bench.suite.repository)
    with tempfile.NamedTemporaryFile(prefix=f"{_PREFIX}{bench.kind}-", dir=base, buffering=0) as own:
        fcntl.flock(own, fcntl.LOCK_EX)
        kind = "benchmark" if bench.kind == "bench" else bench.kind
        own.write(f'The {kind} "{bench.settings.name}" (PID {os.getpid()})'.encode())
        if reason := why_not_now(bench, Path(own.name)):
            raise InputError(reason)
        yield


def why_not_now(bench: AgentBench, own: Path | None = None) -> str | None:
    rivals = f"{_PREFIX}*" if bench.kind == _ARENA else f"{_PREFIX}{_ARENA}-*"
    for path in scratch_base(bench.suite.repository).glob(rivals):
        if path != own and (rival := _holder(path)):
            return (
                f"{rival} is still running on this machine, and two runs at once would distort an arena's durations."
                " Wait for it to end, or stop it."
            )
    return None


def _holder(path: Path) -> str | None:
    with contextlib.suppress(OSError):  # It has just ended.
        if path.lstat().st_uid != os.getuid():
            return None
        with path.open("rb") as file:
            # An empty one is new, and may not be locked yet. Its run will see ours.
            if holder := file.read().decode(errors="replace"):
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return holder
                path.unlink()  # A crash left it.
    return None
