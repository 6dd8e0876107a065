"""Child processes that import a slow library on another core, while the run is already under way."""

import atexit
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from worthit.processes.watchdog import Watchdog
from worthit.spec.environment import LIBRARY_DEFAULTS
from worthit.spec.secrets import in_variable


class HelperProcess(subprocess.Popen[bytes]):
    """Runs a script, which gets no key. `scratch` is a folder that goes when the process does."""

    def __init__(
        self, script: Path, *arguments: str, env: Mapping[str, str] | None = None, scratch: str = "", **popen: Any
    ) -> None:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not in_variable(name, value) and not name.startswith("PREFECT_")
        }
        popen = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | popen
        super().__init__(
            [sys.executable, "-P", script, *arguments],
            env=inherited | LIBRARY_DEFAULTS | dict(env or {}),
            process_group=0,  # Ctrl-C is for the run, which still has to report its end.
            **popen,
        )
        self._scratch = scratch
        self._watchdog = Watchdog(self.pid, scratch)
        atexit.register(self.stop)

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._watchdog.close()
        self.wait()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
