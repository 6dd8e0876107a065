"""Closing the terminal ends a command in good order, as Ctrl-C and SIGTERM do."""

import os
import signal

_STREAMS = (1, 2)


def stop_on_hangup() -> None:
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:  # As under nohup.
        return
    terminals = list(filter(os.isatty, _STREAMS))

    def stop(*_: object) -> None:
        # The shell and the kernel may each send one, and the second must not cut the clearing up short.
        signal.signal(signal.SIGHUP, lambda *_: None)
        for stream in terminals:
            if not os.isatty(stream):  # It is closed, so every write to it would fail.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGHUP, stop)
