"""Closing the terminal ends a command in good order, as Ctrl-C and SIGTERM do."""

import os
import signal
from pathlib import Path

_STREAMS = (1, 2)
_hung_up: list[int] = []


def stop_on_hangup() -> None:
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:  # As under nohup.
        return
    terminals = list(filter(os.isatty, _STREAMS))

    def stop(*_: object) -> None:
        # The shell and the kernel may each send one, and the second must not cut the clearing up short.
        signal.signal(signal.SIGHUP, lambda *_: None)
        _hung_up.extend(terminals)
        discard_writes_after_hangup()
        signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGHUP, stop)


def discard_writes_after_hangup() -> None:
    """The terminal may still look open, but a later write to it would fail."""
    for stream in _hung_up:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream)
