"""Runs one command under a time limit, and leaves none of its process group behind."""

import contextlib
import math
import os
import selectors
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from worthit.processes.watchdog import Watchdog, signal_group

HEAD_BYTES, TAIL_BYTES = 1_000_000, 8_000_000
NOT_STARTED = (126, 127)
"""A shell's codes for a command that it could not start."""
_POLL_S = 0.02
_GRACE_S = 1.0
_DRAIN_S = 0.2


@dataclass(frozen=True)
class Ended:
    code: int | None
    """None if it never started."""
    stdout: str = ""
    stderr: str = ""
    duration_ms: float = 0
    cut_by: Literal["timeout", "stop", "output"] | None = None

    @property
    def is_success(self) -> bool:
        return self.code == 0 and not self.cut_by

    @property
    def output(self) -> str:
        return f"{self.stdout}\n{self.stderr}"


class _Capture:
    """The beginning and the end of a stream."""

    def __init__(self) -> None:
        self._data = bytearray()
        self.size = 0

    def add(self, chunk: bytes) -> None:
        self._data += chunk
        self.size += len(chunk)
        if len(self._data) > HEAD_BYTES + 2 * TAIL_BYTES:
            del self._data[HEAD_BYTES:-TAIL_BYTES]

    def text(self) -> str:
        return self._data.decode(errors="replace")


def run(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    limit_s: float,
    is_stopped: Callable[[], bool],
    stdin: bytes | socket.socket = b"",
    max_stdout: float = math.inf,
) -> Ended:
    started = time.perf_counter()
    try:
        pipe = subprocess.PIPE
        with _source_of(stdin) as source:
            process = subprocess.Popen(
                command, cwd=folder, env=env, stdin=source, stdout=pipe, stderr=pipe, start_new_session=True
            )
    except OSError as error:
        return Ended(None, stderr=f"{error.filename or command[0]}: {error.strerror}")
    except ValueError:
        return Ended(None, stderr=f"{command[0]}: an argument contains a NUL character")
    out, err = _Capture(), _Capture()
    cut_by: Literal["timeout", "stop", "output"] | None = None
    with process, selectors.DefaultSelector() as pipes:
        assert process.stdout and process.stderr
        pipes.register(process.stdout, selectors.EVENT_READ, out)
        pipes.register(process.stderr, selectors.EVENT_READ, err)
        with contextlib.closing(Watchdog(process.pid)):
            _follow(
                process,
                pipes,
                lambda: is_stopped() or out.size > max_stdout or time.perf_counter() - started >= limit_s,
            )
            duration_s = time.perf_counter() - started
            if process.poll() is None:
                cut_by = "timeout" if duration_s >= limit_s else "stop"
                signal_group(process.pid, signal.SIGTERM)
                _follow(process, pipes, _after(_GRACE_S))
        is_late = _after(_DRAIN_S)
        while pipes.get_map() and _read(pipes) and not is_late():
            pass
    # A service manager signals every process at once, and then the command's failure is not its own.
    if process.returncode and not cut_by and is_stopped():
        cut_by = "stop"
    if out.size > max_stdout:
        cut_by = "output"
    return Ended(process.returncode, out.text(), err.text(), duration_s * 1000, cut_by)


@contextlib.contextmanager
def _source_of(data: bytes | socket.socket) -> Iterator[int]:
    """A file, since writing to a pipe would block if the command didn't read."""
    if isinstance(data, socket.socket):
        yield data.fileno()
        return
    if not data:
        yield subprocess.DEVNULL
        return
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.flush()
        file.seek(0)
        yield file.fileno()


def _follow(process: subprocess.Popen[bytes], pipes: selectors.BaseSelector, is_over: Callable[[], bool]) -> None:
    """Until the process itself ends: a child that it left behind may keep the pipes open."""
    while process.poll() is None and not is_over():
        if pipes.get_map():
            _read(pipes)
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_S)


def _read(pipes: selectors.BaseSelector) -> bool:
    ready = pipes.select(_POLL_S)
    for key, _ in ready:
        if chunk := os.read(key.fd, 1 << 20):
            key.data.add(chunk)
        else:
            pipes.unregister(key.fileobj)
    return bool(ready)


def _after(seconds: float) -> Callable[[], bool]:
    deadline = time.perf_counter() + seconds
    return lambda: time.perf_counter() >= deadline
