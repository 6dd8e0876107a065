"""The command line. Its modules import the libraries only inside a command, so that `--help` is quick."""

import atexit
import contextlib
import os
import sys

from worthit.cli.app import run_command
from worthit.cli.hangup import stop_on_hangup
from worthit.runtime.garbage import collect_seldom


def main() -> None:
    collect_seldom()
    stop_on_hangup()
    code = run_command(sys.argv[1:])
    _exit_now(code)


def _exit_now(code: int) -> None:
    """An ordinary exit adds 3 s to a 7 s run, and waits for ever on a thread that a subject left hanging."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(code)
