"""A task's other tests have to keep passing, as far as they pass with the solution."""

import json
import shlex
import signal
import sys
from collections import Counter
from pathlib import Path

import pytest

import worthit
from support.agents import install, sh, task
from support.cli import finish, wait_until
from worthit.spec.agents.layouts import RUNNER_FILES, matches
from worthit.spec.agents.mining import Change, MiningOptions
from worthit.stages.generate.environments.repository.regressions import SuiteRun, broken

PYTEST = f"env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)} -m pytest"
UNITTEST = f"{shlex.quote(sys.executable)} -m unittest"
CALC = "def double(n):\n    return {}\n\ndef negate(n):\n    return {}\n"
NEGATE = """import pytest, uuid
from calc import negate

@pytest.mark.parametrize("n", range(1, 13))
def test_negate(n):
    assert negate(n) == -n

@pytest.mark.parametrize("name", [str(uuid.uuid4())])
def test_with_a_new_name_each_time(name):
    assert name
"""
CASES = """import unittest
from calc import double

class Double(unittest.TestCase):
    def test_double(self):
        self.assertEqual(double(3), 6)

class Elsewhere(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise unittest.SkipTest("Not here.")

    def test_elsewhere(self):
        self.fail()
"""


def ran(names="", count=None, code=0):
    count = len(names) if count is None else count
    return SuiteRun(Counter(names), count, code == 0, code is not None, f"ended with {code}", 1)


@pytest.mark.parametrize(
    ("references", "attempts", "names"),
    [
        pytest.param([ran("abc")], [ran("a"), ran("ab")], ["c"], id="missing in each attempt"),
        pytest.param([ran("aa")], [ran("a")], ["a"], id="one of two with the same name"),
        pytest.param([ran("a", code=1)], [ran("a", code=1)], [], id="fails anyway"),
        pytest.param([ran("ab"), ran("ac")], [ran("ad")], [], id="names vary"),
        pytest.param([ran("ab")], [ran("a", code=1), ran("b", code=1)], [], id="flaky"),
        pytest.param([ran(count=5)], [ran(count=3)], ["(2 tests that the runner doesn't name)"], id="counts"),
        pytest.param([ran()], [ran(code=1)], ["(the suite ended with 1)"], id="exit code"),
        pytest.param([ran("a")], [ran(code=None)], ["(the suite ended with None)"], id="unfinished"),
    ],
)
def test_only_what_passes_in_every_reference_and_in_no_attempt_is_broken(references, attempts, names):
    assert broken(references, attempts) == names


@pytest.mark.parametrize(
    ("options", "file", "suite"),
    [
        ({"test": "pytest -q {tests}"}, "tests/test_a.py", "pytest -q"),
        ({"test": "go test {tests}"}, "a/a_test.go", "go test ./..."),
        ({"test": "cargo test {tests}"}, "tests/a.rs", "cargo test"),
        ({"test": "pytest {tests}", "suite": "pytest {testDirs}"}, "tests/io/test_a.py", "pytest ./tests/io"),
        ({"test": "pytest {tests}", "suite": False}, "tests/test_a.py", None),
        ({"test": "pytest"}, "tests/test_a.py", None),
        ({"test": "node {tests}"}, "a.test.js", None),
    ],
)
def test_the_suite_is_made_from_the_test_command(options, file, suite):
    found = MiningOptions(**options).task_for(Change("b", "a", ["code"], [file], frozenset(), 1)).get("suite")
    assert (found and shlex.join([found["command"], *found["args"]])) == suite


def test_a_module_in_src_cannot_replace_the_runner():
    paths = ["src/pytest.py", "src/unittest/__init__.py", "pytest.pyc", "src/mine/pytest.py"]
    assert [path for path in paths if matches(path, RUNNER_FILES)] == paths[:3]


def test_validate_keeps_the_whole_log_of_a_setup_and_names_a_suite_that_cannot_run(cli, repository, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "a1b2c3d4e5f6g7h8")
    repository.project(auth={"env": ["MY_TOKEN"]})
    solved = {"verify": "test -f done", "solution": sh("touch done")}
    manifest = repository.manifest(
        task("setup", setup=sh("echo first $MY_TOKEN; echo 'KeyError: 1'; seq 2000; exit 7")),
        task("suite", **solved, suite=sh("echo 'OSError: no database'; false")),
    )

    setup, suite = cli.json("bench", "validate", "--tasks", manifest, code=4)["tasks"]

    assert setup["output"] == "Setup exited with 7. KeyError: 1"
    log = Path(setup["log"]).read_text()
    assert log.startswith("first [masked]\n") and "\n2000\n" in log
    assert suite["flaw"] == "no-suite" and suite["output"].endswith("OSError: no database")


def mine(repository, test, **options):
    mined = worthit.bench_mine("mined.json", test=test, repo=repository.folder, limit=1, **options)
    [found] = json.loads(Path("mined.json").read_text())["tasks"]
    return mined, {key: value for key, value in found.items() if key != "prompt"}


def details_by_task(cli):
    return {row["task_id"]: json.loads(row["d"]) for row in cli.sql("select task_id, details::text d from trials")}


@pytest.mark.slow
def test_an_agent_that_fixes_the_task_and_breaks_other_tests_fails(cli, repository):
    repository.commit(
        {
            "calc.py": CALC.format("n", "-n"),
            "tests/test_always.py": "def test_fails_anyway():\n    assert False\n",
            "tests/test_import.py": "import not_installed\n",
            "tests/test_negate.py": NEGATE,
            "tests/test_old.py": "from calc import double\n\ndef test_old():\n    assert double(3) == 3\n",
        }
    )
    (repository.folder / "tests/test_old.py").unlink()
    with_doctest = CALC.format("2 * n", "-n") + '\ndef extra():\n    """\n    >>> extra()\n    """\n'
    test = "from calc import double\n\ndef test_double():\n    assert double(3) == 6\n"
    repository.commit({"calc.py": with_doctest, "tests/test_double.py": test})
    _, mined = mine(repository, f"{PYTEST} -qq -x --doctest-modules {{tests}}")
    agents = {"right": "-n", "wrong": "n"}
    tasks = [
        mined | {"id": id, "run": sh(f"echo '{CALC.format('n + n', body)}' > calc.py")} for id, body in agents.items()
    ]

    [side] = worthit.bench_run(repository.manifest(*tasks)).sides

    assert mined["minPassed"] == 1 and [row.task_id for row in side.tasks if row.verified] == ["right"]
    names = {f"tests.test_negate::test_negate[{n}]" for n in range(1, 13)}
    assert set(details_by_task(cli)["wrong"]["broken_tests"]) == names
    shown = cli("show", "--task", "wrong").words
    assert "breaks 12 other tests: tests.test_negate::test_negate[10]" in shown and "and 2 more" in shown


@pytest.mark.slow
def test_an_agent_is_not_blamed_for_the_suites_own_faults(cli, repository):
    def case(id, suite, **keys):
        return task(id, "touch done agent", "test -f done", solution=sh("touch done solved"), suite=sh(suite), **keys)

    manifest = repository.manifest(
        case("flaky", "test ! -f agent || test -f second || { touch second; false; }"),
        case("slow", "sleep 30", timeoutMs=500),
        case("unnamed", "test ! -f agent"),
        case("hangs", "test ! -f agent || sleep 30", timeoutMs=1000),
    )

    [side] = worthit.bench_run(manifest).sides

    assert [row.task_id for row in side.tasks if row.verified] == ["flaky", "slow"]
    details = details_by_task(cli)
    assert "was not checked" in details["slow"]["suite_output"]
    assert details["hangs"]["broken_tests"] == ["(the suite ran past the time limit of 1 s)"]
    assert "breaks the rest of the suite (the suite exited with 1)" in cli("show", "--task", "unnamed").words


@pytest.mark.slow
def test_a_test_that_is_named_after_the_trials_directory_is_not_broken(home, repository, unsandboxed):
    suite = sh('echo "running 1 test"; echo "test $HOME ... ok"; echo "test result: ok. 1 passed"')
    own = task("a", "touch done", "test -f done", solution=sh("touch done"), suite=suite)
    assert worthit.bench_run(repository.manifest(own), allow_unsandboxed=True).sides[0].verified == 1


@pytest.mark.slow
def test_a_stop_during_the_suite_gives_no_score(cli, repository, machine):
    waiting = task("a", "touch done", "test -f done", solution=sh("touch done"), suite=sh("touch reached; sleep 60"))
    process = cli.start("bench", "run", "--tasks", repository.manifest(waiting), "--yes")
    wait_until(lambda: any((machine / "tmp").glob("*/*/clone/reached")), process=process)
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 3
    assert cli.sql("select status from trials") == [{"status": "incomplete"}] and cli.sql("from scores") == []


@pytest.mark.slow
def test_a_suite_that_finds_no_tests_is_left_out_and_a_skipped_class_is_not_counted(home, repository):
    repository.commit({"calc.py": CALC.format("n", "-n")})
    repository.commit({"calc.py": CALC.format("2 * n", "-n"), "tests/test_calc.py": CASES})
    mined, found = mine(repository, f"{UNITTEST} {{tests}}")
    assert found["minPassed"] == 1 and "suite" not in found and mined.without_suite == [found["id"]]


@pytest.mark.slow
@pytest.mark.parametrize("script", ["{0} -qq --junitxml=own.xml", "{0} -q -W error; {0} -q -W error"])
def test_a_users_own_way_to_run_pytest_is_counted(cli, repository, script):
    repository.commit({"test_a.py": "def test_a(record_property):\n    open('done').close()\n"})
    count = script.count("{0}")
    counted = task("a", verify=script.format(PYTEST), solution=sh("touch done"), minPassed=count)
    assert cli.json("bench", "validate", "--tasks", repository.manifest(counted))["tasks"][0]["testsPassed"] == count


@pytest.mark.slow
def test_a_project_that_only_imports_once_it_is_installed_gets_a_setup(cli, repository, machine):
    real = shlex.quote(sys.executable)
    # It stands in for pip, which would need the network. Its name is one that no environment has.
    install(machine, "python9", f'test "$*" = "-m pip install -e ." && exec touch _version.py; exec {real} "$@"')
    repository.commit({"pyproject.toml": "", "calc.py": "import _version\n"})
    for name in ("one", "two"):
        test = f"import unittest, calc, {name}\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
        repository.commit({f"{name}.py": f"{name} = 1\n", f"test_{name}.py": test})

    ended = cli("bench", "mine", "--test", "python9 -m unittest {tests}", "--repo", repository.folder, "--no-suite")

    tasks = json.loads(Path("bench/tasks.json").read_text())["tasks"]
    assert [each["setup"] for each in tasks] == [
        {"command": "python9", "args": ["-m", "pip", "install", "-e", "."]}
    ] * 2
    assert ended.words.count("ModuleNotFoundError: No module named '_version'") == 1
    assert not any("suite" in each for each in tasks)
