"""The one way in which a child process ends with its parent, also after a `kill -9`."""

import contextlib
import os
import signal
import subprocess

# It waits on a pipe that only closes when the parent ends.
_SCRIPT = 'read line; kill -s KILL -- "-$0"; [ -z "$1" ] || rm -rf -- "$1"'


class Watchdog:
    """Kills a process group when this process ends, and then deletes `scratch`.

    A child that guards itself gives `parent_pipe`, a descriptor that its parent holds open.
    """

    def __init__(self, group: int, scratch: str = "", parent_pipe: int = subprocess.PIPE) -> None:
        self._group = group
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, str(group), scratch],
            env={"PATH": os.defpath},
            stdin=parent_pipe,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def close(self) -> None:
        """Kills the group now."""
        with self._shell:
            self._shell.kill()
        signal_group(self._group, signal.SIGKILL)


def signal_group(group: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
