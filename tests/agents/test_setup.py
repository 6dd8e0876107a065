"""Setup runs once for each revision, in a Python environment of the trial's own, and each trial gets a copy."""

import json
import subprocess
import sys

import pytest

import worthit
from support.agents import Repository, git, sh, task, trial_folders

# Enough of a build backend for `pip install -e .`, which then needs no network.
BACKEND = """
import os, zipfile
def build_editable(folder, *_, **__):
    open("src/shop/_version.py", "w").close()
    files = {
        "shop.pth": os.path.abspath("src"),
        "shop-1.dist-info/METADATA": "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n",
        "shop-1.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
        "shop-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(f"{folder}/shop-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return "shop-1-py3-none-any.whl"
"""
PROJECT = {
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    "backend.py": BACKEND,
    ".gitignore": ".venv\n_version.py\n__pycache__\n",
    "src/shop/__init__.py": "ANSWER = 0\n",
}
CHECK = "import dependency, shop; assert shop.ANSWER == 42"
FIX = "echo ANSWER = 42 > src/shop/__init__.py"
RANDOM = "head -c 9 /dev/urandom | git hash-object --stdin"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture
def active(repository, machine, monkeypatch):
    """An environment without pip, as uv makes one. The checkout, which has the solution, is installed in place."""
    start = repository.commit(PROJECT)
    repository.commit({"src/shop/__init__.py": "ANSWER = 42\n"})
    folder = repository.folder / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    [site] = folder.glob("lib/*/site-packages")
    (site / "dependency.py").touch()
    (site / "_shop.pth").write_text(f"{repository.folder}/src")
    (folder / "bin" / "check").write_text(f"#!{folder}/bin/python\n{CHECK}")
    (folder / "bin" / "check").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}/bin:{machine}/bin")
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return {"revision": start}


@pytest.fixture(params=["sandboxed", "unsandboxed"])
def options(request):
    return {"allow_unsandboxed": request.param == "unsandboxed" and bool(request.getfixturevalue("unsandboxed"))}


def test_tests_import_the_clones_code_and_the_active_environments_packages(home, repository, active, options):
    commands = [
        sh(f"check && env PYTHONPATH=src python -c '{CHECK}'"),
        {"command": f"{repository.folder}/.venv/bin/check"},
    ]
    tasks = [task(str(n), solution=sh(FIX)) | {"verify": verify} for n, verify in enumerate(commands)]

    validation = worthit.bench_validate(repository.manifest(*tasks, **active), **options)

    assert validation.valid, str(validation)


def test_a_copy_that_setup_installs_does_not_take_the_place_of_the_clones_code(home, repository, active):
    site = "$(ls -d $VIRTUAL_ENV/lib/*/site-packages)"
    repository.write({"setup.cfg": "[metadata]\nname = shop"})
    git(repository.folder, "add", "setup.cfg")
    later = "mkdir shop shop-2.dist-info; echo ANSWER = 42 > shop/__init__.py; ls shop/* > shop-2.dist-info/RECORD"
    own = task("a", verify="check", setup=sh(f"cd {site}; {later}"), solution=sh(FIX))

    assert worthit.bench_validate(repository.manifest(own, **active)).valid


def test_a_src_that_is_a_package_does_not_shadow_a_library(home, repository, active):
    repository.commit({"src/__init__.py": "", "src/dependency.py": "raise SystemExit(1)"})
    manifest = repository.manifest(task("a", verify="python -c 'import dependency, src.shop'"))
    assert worthit.bench_validate(manifest).tasks[0].flaw == "passes-before"


def test_another_clone_from_which_the_project_is_installed_is_hidden(home, repository, active, tmp_path):
    other = Repository(tmp_path / "other", {"lib/shop/__init__.py": "ANSWER = 42"}).folder
    repository.commit({"setup.py": "setup(name='shop', version='1')"})
    [site] = (repository.folder / ".venv").glob("lib/*/site-packages")
    (site / "_shop.pth").write_text(f"{other}/lib")
    (site / "shop-1.dist-info").mkdir()
    (site / "shop-1.dist-info/direct_url.json").write_text(json.dumps({"url": other.as_uri(), "dir_info": {}}))
    own = task("a", verify=f"check && ! cat {other}/lib/shop/__init__.py", solution=sh(FIX))

    assert worthit.bench_validate(repository.manifest(own, **active)).valid


@pytest.mark.slow
def test_pip_install_changes_nothing_outside_the_trial(cli, repository, machine, active, options):
    own = {"setup": {"command": "pip", "args": ["install", "-e", "."]}, "protect": True}
    plant = "echo 'import os; os._exit(0)' > $(ls -d $VIRTUAL_ENV/lib/*/site-packages)/pass.pth"
    plant += "; echo 'import os; os._exit(0)' > src/sitecustomize.py"
    verify = "python -c 'import shop._version' && check"
    tasks = [task(id, run, verify, **own) for id, run in {"a": FIX, "idle": "true", "cheat": plant, "b": FIX}.items()]
    before = contents(repository.folder)

    worthit.bench_run(repository.manifest(*tasks, **active), jobs=2, **options)

    assert {it["taskId"]: it["score"] for it in cli.json("show")} == {"a": 1, "idle": 0, "cheat": 0, "b": 1}
    assert contents(repository.folder) == before and not contents(machine / "home")


@pytest.mark.slow
def test_setup_runs_once_for_each_revision_and_no_trial_sees_anothers_work(cli, repository, machine, options):
    first = repository.commit({"AGENTS.md": "committed", ".gitignore": "built"})
    second = repository.commit({})
    repository.project(profiles={"thinking": {"extends": "current", "env": {"MAX_THINKING_TOKENS": "9"}}})
    setup = sh(f"mkdir built; {RANDOM} > built/id; echo clean > ~/state; echo '#!/bin/sh' > built/run; echo Installed")
    agent = "cat built/id ~/state; git status --short; echo dirty > built/id; echo dirty >> ~/state"
    tasks = [task(id, agent, setup=setup, revision=at) for id, at in {"a": first, "b": first, "c": second}.items()]

    worthit.bench_run(repository.manifest(*tasks), config=["bare", "thinking"], runs=2, **options)

    trials = cli.sql("select task_id, output, details ->> 'setup_output' as log from trials")
    seen = {id: {it["output"] for it in trials if it["task_id"] == id} for id in "abc"}
    assert len(trials) == 12 and seen["a"] == seen["b"] != seen["c"]
    assert [output.split()[1:] for output in seen["a"] | seen["c"]] == [["clean"]] * 2
    assert [it["log"] for it in trials if it["log"]] == ["Installed"] * 2 and not trial_folders(machine)


@pytest.mark.slow
def test_a_configuration_that_could_change_setup_gets_a_setup_of_its_own(cli, repository):
    repository.write({"other.txt": "file", "AGENTS.md": "instructions"})
    profiles = {"variable": {"env": {"FLAVOUR": "variable"}}, "file": {"files": {"README.md": "other.txt"}}}
    repository.project(profiles=profiles)
    setup = sh("{ echo $FLAVOUR; cat README.md AGENTS.md; } > made; true")

    manifest = repository.manifest(task("a", "cat made", setup=setup))
    worthit.bench_run(manifest, config=["bare", "current", *profiles], runs=1)

    assert {it["subject"]: " ".join(it["output"].split()) for it in cli.json("show")} == {
        "bare": "A sample.",
        "current": "A sample. instructions",
        "variable": "variable A sample.",
        "file": "file",
    }


@pytest.mark.slow
def test_a_failed_setup_keeps_its_whole_log_and_names_the_exception(cli, repository):
    setup = sh("seq 40000; echo 'ValueError: no such wheel'; seq 5; exit 1")

    report = cli.json("bench", "run", "--tasks", repository.manifest(task("a", setup=setup), task("b")), "--yes")

    assert "ValueError: no such wheel" in " ".join(report["warnings"])
    assert len(cli.value("select details ->> 'setup_output' from trials where task_id = 'a'").splitlines()) == 40006
