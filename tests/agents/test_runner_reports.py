"""What is read from a test runner: which tests passed, and why a command failed."""

import json
import os
import shlex

import pytest

from worthit.spec.agents.manifest import Command
from worthit.spec.agents.runner_options import own_reports, with_report
from worthit.spec.agents.runner_output import cause_of
from worthit.spec.agents.runner_reports import count_of, passed_in_file, passed_in_output
from worthit.stages.generate.environments.repository.report_files import MAX_BYTES, ReportFiles

JUNIT = """<?xml version="1.0"?><testsuites><testsuite>
<testcase classname="a.A" name="good"><system-out><![CDATA[<!DOCTYPE html>]]></system-out></testcase>
<testcase classname="a.A" name="bad"><failure/></testcase><testcase classname="a.A" name="off"><skipped/></testcase>
<testcase classname="" name="b"><error/></testcase></testsuite></testsuites>"""
CASES = [{"ancestorTitles": ["g"], "title": status, "status": status} for status in ("passed", "failed", "pending")]
UNITTEST = f"""test_doc (t.A.test_doc)
Has a doc. ... ok
test_noisy (t.A) ... noise
more noiseok
test_off (t.A.test_off) ... skipped 'it is ok'
test_bad (t.A.test_bad) ... FAIL

{"=" * 70}
AssertionError: not ok"""
NODE_TAP = """# Subtest: g
    # Subtest: a
    ok 1 - a
    # Subtest: off
    ok 2 - off # SKIP
    1..2
ok 1 - g
# Subtest: bad
not ok 2 - bad
# Subtest: top
ok 3 - top"""
GO = "x--- PASS: TestA (0.00s)\n    --- PASS: TestA/s (0.00s)\n--- SKIP: TestS (0.00s)\nFAIL\tex/a\t0.1s\n"
CARGO = "running 2 tests\ntest a ... ok\ntest b ... ignored\nrunning 1 test\ntest src/lib.rs - f (line 7) ... ok"
PIP = """  error: subprocess-exited-with-error
  × Getting requirements to build editable did not run successfully.
      Traceback (most recent call last):
      LookupError: unable to detect version
      [end of output]
  note: This error originates from a subprocess, and is likely not a problem with pip.
ERROR: Failed to build 'file:///clone' when getting requirements to build editable"""


@pytest.mark.parametrize(
    ("report", "names"),
    [
        (JUNIT, ["a.A::good"]),
        (json.dumps({"testResults": [{"name": "a.js", "assertionResults": CASES}]}), ["a.js > g > passed"]),
        (JUNIT[:-20], None),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>', None),
        ('<!--<testsuite--><!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>', None),
        ('{"testResults": [1]}', None),
    ],
)
def test_a_report_file_names_the_tests_that_passed(report, names):
    assert passed_in_file(report.encode()) == names


@pytest.mark.parametrize(
    ("stdout", "stderr", "names"),
    [
        ("", UNITTEST, ["t.A::test_doc", "t.A::test_noisy"]),
        (NODE_TAP, "", ["g > a", "top"]),
        ("ok 1 g a\nnot ok 2 g bad\nok 3 g off # SKIP -", "", ["g a"]),
        ("▶ g\n  ✔ a (0.3ms)\n  ✖ bad (1ms)\n✔ g (2ms)\n\u2139 pass 1", "", ["a"]),
        (GO + "--- PASS: TestA (0.00s)\nok  \tex/b\t0.1s", "", ["ex/a::TestA", "ex/a::TestA/s", "ex/b::TestA"]),
        ('{"Time":"","Action":"pass","Package":"ex","Test":"TestA"}\n{"Time":"","Action":"pass"}', "", ["ex::TestA"]),
        (CARGO, "  Running tests/t.rs (t-1f)\n  Doc-tests ex", ["tests/t.rs::a", "Doc-tests ex::src/lib.rs - f"]),
        ("All is ok", "", []),
    ],
)
def test_a_runners_lines_name_the_tests_that_passed(stdout, stderr, names):
    assert passed_in_output(stdout, stderr) == names


def test_subtests_and_unexpected_passes_are_not_counted():
    assert count_of(["ex::TestA", "ex::TestA/s", "t::test_a[x/y]", "t::test_b"], "1 passed, 1 xpassed in 0.1s") == 2


@pytest.mark.parametrize(
    ("line", "asking"),
    [
        ("env A=b python -m pytest -x", "env A=b python -m pytest -x --maxfail=0"),
        ("python3 -m unittest discover -f", "python3 -m unittest discover -v"),
        ("npm test", "npm test -- --json --outputFile=R"),
        ("npm run unit -- a.js", "npm run unit -- a.js --reporter tap --no-bail"),
        ("npx vitest run", "npx vitest run --reporter=default --reporter=json --outputFile.json=R"),
        ("cargo test -- --nocapture", "cargo test --no-fail-fast -- --nocapture"),
        ("sh -c 'cd a && go test ./...'", "sh -c 'cd a && go test ./... -v -failfast=false'"),
        *(
            (line, line)
            for line in ("make jest", "go vet", "sh -c 'jest | cat'", "npm run lint", "jest --outputFile=a")
        ),
    ],
)
def test_only_a_known_runner_gets_options(line, asking):
    command, *args = shlex.split(line)
    scripts = {"test": "tsc && jest", "unit": "c8 mocha", "lint": "jest && eslint"}
    assert str(with_report(Command(command=command, args=args), scripts, "R", goes_on=True)) == asking


def test_a_users_own_report_is_found_in_the_options_that_apply():
    settings = ['addopts = [\n  "--junitxml", "b.xml",\n]\n', "[testenv]\ncommands = pytest --junitxml=c.xml"]
    assert own_reports(["pytest --junit-xml=a.xml"], settings) == ["a.xml", "b.xml"]


def test_only_plain_files_of_the_trial_are_read_or_removed(tmp_path):
    clone, outside = tmp_path / "clone", tmp_path / "outside"
    for folder in (clone / "target/surefire-reports", outside):
        folder.mkdir(parents=True)
        (folder / "TEST-a.xml").write_text(folder.name)
    (clone / "pom.xml").touch()
    (clone / "link").symlink_to(outside / "TEST-a.xml")
    (clone / "folder").symlink_to(outside)
    os.mkfifo(clone / "pipe")
    with (clone / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    files = ReportFiles(clone, tmp_path / "tmp")
    names = ("link", "folder/TEST-a.xml", "../outside/TEST-a.xml", "pipe", "huge", "target", "missing")
    paths = [*(clone / name for name in names), *files.of_build_tools()]

    assert list(files.read(paths)) == [b"surefire-reports"]
    files.remove(paths)
    assert list(tmp_path.glob("**/TEST-a.xml")) == [outside / "TEST-a.xml"]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (
            "ImportError while importing test module 'a.py'.\n\x1b[1m\x1b[31mE   ModuleNotFoundError: No module named"
            " 'a._version'\x1b[0m\nERROR a.py\n1 error in 0.1s",
            "ModuleNotFoundError: No module named 'a._version'",
        ),
        ("E       assert 1 == 2\nE        +  where 1 = f()\n1 failed in 0.1s", "assert 1 == 2"),
        (PIP, "LookupError: unable to detect version"),
        ("Collecting a\nERROR: No matching distribution found for a\n[notice] New pip", "ERROR: No matching distri"),
        ("npm error code E404\nnpm error 404 Not Found - a\nnpm error A complete log is in b", "404 Not Found - a"),
        ("error[E0425]: cannot find function `f`\nerror: could not compile `a`", "error[E0425]: cannot find function"),
        (
            "thread 'a' panicked at a.rs:6:18:\nboom\nerror: test failed, to rerun",
            "thread 'a' panicked at a.rs:6:18: b",
        ),
        ("# ex\n./a_test.go:3:9: undefined: F\nFAIL\tex [build failed]", "./a_test.go:3:9: undefined: F"),
        ("# ReferenceError: it is not defined\nnot ok 1 - a.js\n  error: 'test failed'", "ReferenceError: it is"),
        ("one\n\ntwo\nthree\nfour\n", "two\nthree\nfour"),
    ],
)
def test_the_cause_is_the_real_exception(output, cause):
    assert cause_of(output).startswith(cause)
