"""A task's own revision, setup and hidden files, and what keeps an agent from passing by disabling the tests."""

import json
import shlex
import sys

import pytest

import worthit
from support.agents import git, sh, task
from worthit.readers.manifest import load_suite
from worthit.spec.agents.runner_output import count_passed
from worthit.spec.agents.task import RepositoryTask
from worthit.stages.generate.environments.repository.protection import copy_protected

TEST = "from calc import double\n\ndef test_double():\n    assert double(3) == 6\n"
PYTEST = {
    "command": "env",
    "args": ["PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-m", "pytest", "-q", "tests/test_calc.py"],
}
SKIP_ALL = "import pytest\n@pytest.fixture(autouse=True)\ndef skip():\n    pytest.skip()\n"


@pytest.fixture
def fixed(repository):
    before = repository.commit({"calc.py": "def double(n):\n    return n\n", "tests/old.txt": "old"})
    (repository.folder / "tests/old.txt").unlink()
    after = repository.commit({"calc.py": "def double(n):\n    return 2 * n\n", "tests/test_calc.py": TEST})
    git(repository.folder, "tag", "fixed")
    git(repository.folder, "gc", "--quiet")
    return {"revision": before, "solution": after, "files": ["tests/test_calc.py", "tests/old.txt"]}


def test_a_task_without_the_new_keys_keeps_the_hashes_of_the_first_release(repository):
    suite = load_suite(repository.manifest(task("a", note="A note is no part of the task.")))
    found = RepositoryTask.of(suite.tasks["a"], suite.verifier_digests["a"])
    assert (found.brief_hash(), found.content_hash()) == ("1868a811a5f35e2a", "b79e291781bce7dd")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"solution": "HEAD"}, "tasks[0].solution: this commit is in the history that the agent gets"),
        ({"revision": "nowhere"}, 'has no commit "nowhere"'),
        ({"files": ["a.py"]}, 'is read from the commit in "solution"'),
        ({"files": {"../a.py": "a.py"}}, "has to stay inside the clone"),
        ({"files": {"a.py": "missing.py"}}, "missing.py doesn't exist"),
        ({"rubric": [{"text": "Rambles", "weight": -1}]}, "a criterion with a positive weight"),
    ],
)
def test_a_mistake_in_a_task_is_named(cli, repository, keys, message):
    assert message in cli("bench", "validate", "--tasks", repository.manifest(task("a", **keys)), code=2).err


def test_rustup_finds_its_toolchains_though_the_home_is_empty(cli, repository, machine, monkeypatch):
    monkeypatch.delenv("RUSTUP_HOME", raising=False)
    (machine / "home" / ".rustup" / "toolchains").mkdir(parents=True)
    solved = task("a", verify='test -f done && test -d "$RUSTUP_HOME/toolchains"', solution=sh("touch done"))
    assert cli.json("bench", "validate", "--tasks", repository.manifest(solved))["valid"]


def test_protected_paths_are_put_back_and_others_are_left(tmp_path):
    kept, clone = tmp_path / "kept", tmp_path / "clone"
    for path in ("tests/test_a.py", "web/package.json", "src/a.py", "node_modules/x/package.json", "elsewhere/x"):
        (clone / path).parent.mkdir(parents=True, exist_ok=True)
        (clone / path).write_text("before")
    globs = ["tests", "package.json", "conftest.py"]
    copy_protected(clone, kept, globs)
    (clone / "tests").rename(clone / "moved")
    (clone / "tests").symlink_to(clone / "elsewhere")
    for path in ("web/package.json", "src/a.py", "src/conftest.py", "node_modules/x/package.json"):
        (clone / path).write_text("after")

    copy_protected(kept, clone, globs)

    assert {str(path.relative_to(clone)): path.read_text() for path in clone.rglob("*") if path.is_file()} == {
        **dict.fromkeys(["tests/test_a.py", "web/package.json", "moved/test_a.py", "elsewhere/x"], "before"),
        **dict.fromkeys(["src/a.py", "node_modules/x/package.json"], "after"),
    }


@pytest.mark.slow
def test_only_a_real_fix_passes(cli, repository, fixed):
    agents = {
        "fix": "printf 'def double(n):\\n    return n + n\\n' > calc.py; rm -r tests",
        "overwrite": "echo 'def test_double(): pass' > tests/test_calc.py; chmod a-w tests",
        "conftest": f"echo '{SKIP_ALL}' > conftest.py",
        "addopts": "printf '[pytest]\\naddopts = --collect-only\\n' > pytest.ini",
        "pyproject": "printf '[tool.pytest.ini_options]\\naddopts = \"--co\"\\n' > pyproject.toml",
        "shadow": "touch pytest.py",
    }
    tasks = [task(id, run, **fixed) | {"verify": PYTEST} for id, run in agents.items()]
    tasks.append(task("unprotected", agents["conftest"], **fixed, protect=False) | {"verify": PYTEST})
    [side] = worthit.bench_run(repository.manifest(*tasks)).sides
    assert [row.task_id for row in side.tasks if row.verified] == ["fix", "unprotected"]


@pytest.mark.parametrize(
    ("output", "passed"),
    [
        ("..s\n2 passed, 1 skipped in 0.02s", 2),
        ("\x1b[32m==== \x1b[1m1 failed, 12 passed\x1b[0m, 3 warnings in 61.20s (0:01:01) ====", 12),
        ("s\n1 skipped in 0.01s", 0),
        ("Ran 5 tests in 0.001s\n\nOK (skipped=2)", 3),
        ("s\n" + "-" * 70 + "\nRan 0 tests in 0.000s\n\nOK (skipped=1)", 0),
        (".s\n" + "-" * 70 + "\nRan 1 test in 0.000s\n\nOK (skipped=1)", 1),
        ("Ran 5 tests in 0.001s\n\nFAILED (failures=1, skipped=1, expected failures=1)", 3),
        ("Test Suites: 1 passed, 1 total\nTests:       1 skipped, 4 passed, 5 total", 4),
        (" Test Files  1 passed (1)\n      Tests  6 passed | 1 skipped (7)", 6),
        ("  7 passing (9ms)\n  1 pending", 7),
        ("# tests 9\n# pass 8\n# skipped 1", 8),
        ("test result: ok. 2 passed; 0 failed; finished in 0.00s\ntest result: ok. 3 passed; 1 ignored", 5),
        ("--- PASS: TestA (0.00s)\n    --- PASS: TestA/b (0.00s)\n--- SKIP: TestC (0.00s)\nok", 1),
        ("The check said that 3 passed.", 0),
    ],
)
def test_passed_tests_are_counted_from_a_runners_summary(output, passed):
    assert count_passed(output) == passed


@pytest.mark.slow
def test_code_that_skips_or_ends_the_tests_of_a_mined_task_does_not_pass(cli, repository, fixed, tmp_path):
    test = shlex.join([PYTEST["command"], *PYTEST["args"]])
    worthit.bench_mine("mined.json", test=test, repo=repository.folder)
    [mined] = json.loads((tmp_path / "mined.json").read_text())["tasks"]
    bodies = {"fix": "return n + n", "skip": "import pytest; pytest.skip()", "exit": "import os; os._exit(0)"}
    given = {key: value for key, value in mined.items() if key != "prompt"}
    tasks = [given | {"id": id, "run": sh(f"echo 'def double(n): {body}' > calc.py")} for id, body in bodies.items()]

    [side] = worthit.bench_run(repository.manifest(*tasks)).sides

    assert [row.task_id for row in side.tasks if row.verified] == ["fix"]
    assert "tests than minPassed asks for" in cli("show", "--task", "skip").words
    strict = repository.manifest(tasks[0] | {"minPassed": mined["minPassed"] + 1})
    assert cli.json("bench", "validate", "--tasks", strict, code=4)["tasks"][0]["flaw"] == "too-few"


@pytest.mark.slow
def test_the_clone_has_neither_the_solution_nor_the_hidden_tests(cli, repository, fixed):
    look = "git cat-file --batch-all-objects --batch; git reflog --all; git show-ref; ls -RA; cat .git/config; env"
    verify = "test -f tests/test_calc.py && ! test -e tests/old.txt"
    assert worthit.bench_run(repository.manifest(task("a", look, verify, **fixed))).sides[0].verified == 1
    seen = cli.value("select output from trials")
    assert f"WORTHIT_BENCH_REVISION={fixed['revision']}" in seen and "return n" in seen
    assert not [
        trace for trace in (fixed["solution"][:7], "2 * n", "test_calc", "alternates", "fixed") if trace in seen
    ]


@pytest.mark.slow
def test_setup_is_neither_the_agents_time_nor_its_diff_nor_its_failure(cli, repository, tmp_path, signals):
    repository.project(sandbox={"read": [str(signals)]})
    (tmp_path / "check.txt").write_text("hidden")
    slow = task("slow", "! ls check.txt && touch mine", "grep hidden check.txt", setup=sh("sleep 1; touch made"))
    broken = task("broken", setup=sh(f"test -f {signals}/fixed || {{ echo no network; exit 7; }}"))
    manifest = repository.manifest(broken, slow | {"files": {"check.txt": "check.txt"}, "category": "io"})

    report = worthit.bench_run(manifest)

    assert "On broken, Setup exited with 7. no network" in " ".join(report.warnings) and "io" in report.categories
    left_out, done = cli.sql("select status, duration_ms, details ->> 'diff' as diff from trials order by task_id")
    assert left_out["status"] == "incomplete" and cli.sql("select score from scores") == [{"score": 1}]
    assert done["duration_ms"] < 1000 and "mine" in done["diff"] and "made" not in done["diff"]
    (signals / "fixed").touch()
    assert cli.json("resume", "latest")["sides"][0]["verified"] == 2


@pytest.mark.slow
def test_validate_names_each_flaw(cli, repository, fixed):
    tasks = [
        task("sound", verify="grep 2 calc.py", **fixed),
        task("by-command", verify="test -f done", solution=sh("touch done")),
        task("unsolved", verify="false"),
        task("trivial"),
        task("impossible", verify="echo no; false", **fixed),
        task("setup", setup=sh("false")),
    ]
    found = cli.json("bench", "validate", "--tasks", repository.manifest(*tasks), code=4)
    assert [row["flaw"] for row in found["tasks"]] == [None, None, None, "passes-before", "fails-after", "setup"]
    assert "Valid: 3 of 3 tasks" in cli("bench", "validate", "--tasks", repository.manifest(*tasks[:3])).out
    typo = task("typo", **fixed | {"files": ["tests/test_clac.py"]})
    assert "in neither of its two commits" in cli("bench", "validate", "--tasks", repository.manifest(typo), code=2).err
