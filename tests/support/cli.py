"""Runs the real command line: in this process, which shares its imports and one Prefect server, or in a new one."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from worthit.cli.app import run_command

WORTHIT = Path(sys.executable).with_name("worthit")


@dataclass
class Ended:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def words(self):
        """Both streams, with line wraps undone."""
        return " ".join(f"{self.out} {self.err}".split())


class Cli:
    def __init__(self, capsys):
        self._capsys = capsys
        self._processes = []

    def __call__(self, *arguments, code=0):
        """Fails the test unless the command exits with `code`. None allows any."""
        self._capsys.readouterr()
        ended = Ended(run_command([str(it) for it in arguments]), *self._capsys.readouterr())
        assert code in (None, ended.code), ended.err + ended.out
        return ended

    def json(self, *arguments, code=0):
        return self(*arguments, "--format", "json", code=code).json

    def sql(self, query):
        return self.json("sql", query)

    def value(self, query):
        [row] = self.sql(query)
        [value] = row.values()
        return value

    def start(self, *arguments, **popen):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self._processes.append(subprocess.Popen([WORTHIT, *map(str, arguments)], **(pipes | popen)))
        return self._processes[-1]

    def kill_all(self):
        for process in self._processes:
            if process.poll() is None:
                process.kill()
                process.communicate()


def finish(process, timeout=180):
    out, err = process.communicate(timeout=timeout)
    return Ended(process.returncode, out, err)


def wait_until(condition, timeout=120, process=None, pause=0.02):
    """Given the `process` that is to bring it about, it fails as soon as that ends."""
    deadline = time.monotonic() + timeout
    while not condition():
        assert not process or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
