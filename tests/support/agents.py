"""Real git repositories, manifests of small shell agents, and stand-ins for the named agents."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest
import yaml

from worthit.processes import sandbox

NO_SANDBOX = sandbox.problem()

_GIT_ENV = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_TOOLS = "bwrap git sh cat ls env sleep mkdir rm ln chmod head tr wc grep seq touch true false cp setsid yes"


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
    return subprocess.run(command, env=os.environ | _GIT_ENV, check=True, capture_output=True, text=True).stdout.strip()


def sh(script):
    return {"command": "sh", "args": ["-c", script]}


def task(id, run="true", verify="true", **keys):
    return {"id": id, "run": sh(run), "verify": sh(verify), **keys}


def reporting(**metrics):
    return f"echo '{json.dumps(metrics)}' > \"$PREFLIGHT_METRICS\""


class Repository:
    def __init__(self, folder, files=None):
        self.folder = folder
        folder.mkdir(parents=True)
        git(folder, "init", "--quiet", "--initial-branch=trunk")
        self.commit({"README.md": "A sample.\n"} if files is None else files)

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                path.symlink_to(content)
            else:
                path.write_text(content)

    def commit(self, files, message="Change files"):
        self.write(files)
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--quiet", "--allow-empty", "--message", message)
        self.head = git(self.folder, "rev-parse", "HEAD")
        return self.head

    def project(self, **keys):
        self.write({"worthit.yaml": yaml.safe_dump(keys)})

    def manifest(self, *tasks, **keys):
        file = self.folder.parent / "tasks.json"
        file.write_text(json.dumps({"version": 1, "repo": self.folder.name, "revision": "HEAD", "tasks": tasks} | keys))
        return file


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A home, a temporary folder and a PATH of the test's own. No real agent can be found on that PATH."""
    if NO_SANDBOX:
        pytest.skip(NO_SANDBOX)
    root = tmp_path / "machine"
    for name in ("home", "tmp", "bin"):
        (root / name).mkdir(parents=True)
    for tool in _TOOLS.split():
        if found := shutil.which(tool):
            (root / "bin" / tool).symlink_to(found)
    tempfile.gettempdir()  # It is kept from now on, so the shared Prefect server stays out of this folder.
    for name, folder in {"HOME": "home", "TMPDIR": "tmp", "PATH": "bin"}.items():
        monkeypatch.setenv(name, str(root / folder))
    return root


@pytest.fixture
def repository(tmp_path, machine):
    return Repository(tmp_path / "repository")


@pytest.fixture
def unsandboxed(machine):
    """Takes bubblewrap off the machine, and gives the flag that runs commands all the same."""
    (machine / "bin" / "bwrap").unlink()
    return "--allow-unsandboxed"


@pytest.fixture
def signals(tmp_path):
    """A folder through which a test steers its agents. The project has to list it under `sandbox.read`."""
    (tmp_path / "signals").mkdir()
    return tmp_path / "signals"


def order_of_trials(cli):
    return ["-".join(row.values()) for row in cli.sql("select subject, task_id from raw.attempts order by started_at")]


def processes_running(*command):
    return [process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == list(command)]


_HOLD = "while [ -e $0 ]; do sleep 0.05; done"


def holding(signals):
    """Waits while the signal `hold` exists, except when it is tried before the run."""
    return f"[ $WORTHIT_SMOKE_TEST ] || sh -c '{_HOLD}' {signals}/hold"


def is_held(signals):
    return bool(processes_running("sh", "-c", _HOLD, f"{signals}/hold"))


def install(machine, name, script):
    (machine / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    (machine / "bin" / name).chmod(0o755)


def trial_folders(machine):
    return list((machine / "tmp").glob("worthit-trial-*"))
