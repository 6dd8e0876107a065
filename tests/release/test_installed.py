"""What a user gets from a wheel and from a git URL, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support.benchmarks import write_benchmark
from support.docs import ROOT

pytestmark = pytest.mark.slow

UV = shutil.which("uv") or Path(sys.executable).with_name("uv")
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
# Every Python process of the installation notes the hosts that it looks up or connects to.
WATCH = """
import sys

def note(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        place = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        with open({log!r}, "a") as log:
            print(place.decode() if isinstance(place, bytes) else place, file=log)

sys.addaudithook(note)
"""


def run(*command, **keys):
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **keys)
    assert ended.returncode == 0, ended.stderr
    return ended


def repository(folder):
    for step in (["init"], ["add", "."], ["commit", "--allow-empty", "-m", "start"]):
        run(*GIT, *step, cwd=folder)
    return folder.absolute()


def install(source):
    """Into a new environment, which borrows the dependencies of this one."""
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        Path("source", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, Path("source", name))
    if source == "wheel":
        run(UV, "build", "--wheel", "--out-dir", "dist", "source")
        [requirement] = Path("dist").glob("*.whl")
    else:
        requirement = f"git+{repository(Path('source')).as_uri()}"
    run(UV, "venv", "--python", sys.executable, "env")
    run(UV, "pip", "install", "--python", "env/bin/python", "--no-deps", requirement)
    shutil.rmtree("source")
    [packages] = Path("env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(f"{sysconfig.get_path('purelib')}\nimport watch\n")
    (packages / "watch.py").write_text(WATCH.format(log=str(Path("hosts.txt").absolute())))
    assert "site-packages" in run("env/bin/python", "-c", "import worthit.sql; print(worthit.sql.__file__)").stdout
    return Path("env/bin/worthit").absolute()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_runs_a_sweep_and_an_arena_and_connects_only_to_loopback(home, provider, source):
    worthit = install(source)

    sweep = run(worthit, "run", write_benchmark(tasks="builtin:coordination", models={}), "--format", "json")

    assert json.loads(sweep.stdout)["checklist"]["publishable"]
    assert all(line.startswith(("Run ", "Warning: ")) or " trials, " in line for line in sweep.stderr.splitlines())
    assert "<svg" in run(worthit, "report", "latest", "--format", "html").stdout

    Path("project").mkdir()
    Path("project/lean.md").write_text("Be brief.")
    Path("project/worthit.yaml").write_text("profiles: {lean: {files: {AGENTS.md: lean.md}}}")
    task = {"id": "t", "run": {"command": "true"}, "verify": {"command": "test", "args": ["-f", "AGENTS.md"]}}
    manifest = {"version": 1, "repo": str(repository(Path("project"))), "revision": "HEAD", "tasks": [task]}
    Path("tasks.json").write_text(json.dumps(manifest))
    sides = ["--left", "lean", "--right", "current", "--max-cv", 100]
    Path("tmp").mkdir()
    apart = os.environ | {"TMPDIR": str(Path("tmp").absolute())}  # Or another test's arena would hold this one back.

    arena = run(worthit, "bench", "arena", "--task", "tasks.json", *sides, "--yes", "--format", "json", env=apart)

    assert json.loads(arena.stdout)["winner"] == "left"
    assert run(worthit, "bench", "scaffold", cwd="project") and Path("project/bench/tasks.json").exists()
    assert set(Path("hosts.txt").read_text().split()) == {"127.0.0.1"}
