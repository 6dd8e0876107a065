"""The time that a coding agent's trial takes outside the agent and verify, on real projects with their real setup."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

TRIALS = 5
HUMANIZE, COMMANDER = "humanize==4.15.0", "commander@14.0.2"
# From the start of one trial to the start of the next, less the agent's time. Verify is `true`.
_GAPS = """
select epoch(lead(started_at) over (order by started_at) - started_at) - duration_ms / 1000
from trials order by started_at offset 1
"""


def rows(worthit: Path) -> Iterator[list[object]]:
    yield ["Project", "Setup", "A revision's first trial", "Each later trial", "Share"]
    for name, fetch, setup in [(HUMANIZE, _humanize, "pip install -e ."), (COMMANDER, _commander, "npm install")]:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            project, env = fetch(folder)
            revisions = _commits(project)
            first = _overhead_s(worthit, project, setup, revisions, env)
            later = _overhead_s(worthit, project, setup, revisions[:1] * TRIALS, env)
            yield [name, f"`{setup}`", f"{first:.2f} s", f"{later:.2f} s", f"{later / first:.0%}"]


def _humanize(folder: Path) -> tuple[Path, dict[str, str]]:
    """Its source release, and an active virtual environment with what its tests need."""
    programs = folder / "venv" / "bin"
    _run(sys.executable, "-m", "venv", programs.parent)
    _run(programs / "pip", "download", "--no-deps", "--no-binary", "humanize", "--dest", folder, HUMANIZE)
    _run(programs / "pip", "install", "pytest", "freezegun")
    return _unpacked(folder, "*.tar.gz"), {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


def _commander(folder: Path) -> tuple[Path, dict[str, str]]:
    """Its package, whose development dependencies are those of its repository."""
    _run("npm", "pack", "--pack-destination", folder, COMMANDER)
    project = _unpacked(folder, "*.tgz")
    (project / ".gitignore").write_text("node_modules\n")
    return project, {}


def _unpacked(folder: Path, pattern: str) -> Path:
    [archive] = folder.glob(pattern)
    shutil.unpack_archive(archive, folder / "source")
    [project] = (folder / "source").iterdir()
    return project


def _commits(project: Path) -> list[str]:
    git = ["git", "-C", project, "-c", "user.name=bench", "-c", "user.email=bench@worthit.invalid"]
    _run(*git, "init")
    _run(*git, "add", "--all")
    for number in range(TRIALS):
        _run(*git, "commit", "--allow-empty", "--message", f"Revision {number}")
    return _run(*git, "rev-list", "HEAD").split()


def _overhead_s(worthit: Path, project: Path, setup: str, revisions: list[str], env: dict[str, str]) -> float:
    program, *arguments = setup.split()
    commands = {"setup": {"command": program, "args": arguments}, "verify": {"command": "true"}}
    commands["run"] = {"command": "sleep", "args": ["0.1"]}
    tasks = [{"id": str(n), "revision": id, "timeoutMs": 900_000, **commands} for n, id in enumerate(revisions)]
    with tempfile.TemporaryDirectory() as home:
        manifest = Path(home, "tasks.json")
        manifest.write_text(json.dumps({"version": 1, "repo": str(project), "revision": "HEAD", "tasks": tasks}))
        _run(worthit, "bench", "run", "--tasks", manifest, "--home", home, "--yes", env=env)
        [warehouse] = Path(home).glob("*.duckdb")
        with duckdb.connect(warehouse, read_only=True) as connection:
            assert connection.sql("select sum(score) from scores").fetchall() == [(TRIALS,)]
            return statistics.median(gap for (gap,) in connection.sql(_GAPS).fetchall() if gap is not None)


def _run(*command: object, env: dict[str, str] | None = None) -> str:
    ended = subprocess.run(list(map(str, command)), env=os.environ | (env or {}), capture_output=True, text=True)
    if ended.returncode:
        raise SystemExit(f"{command} failed:\n{ended.stdout}{ended.stderr}")
    return ended.stdout
