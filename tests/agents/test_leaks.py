"""Diffs that repeat the reference solution, and trials that change the user's checkout."""

import difflib
import os

import pytest

from support.agents import git, sh, task
from worthit.stages.checklist.finding import run_checks
from worthit.stages.checklist.leaks import LEAK_CHECKS
from worthit.stages.generate.environments.repository.leaks import Checkout
from worthit.stages.generate.environments.repository.repeated_text import repeated_stretch

FIX = """\
def last_page(count, size):
    # An exact multiple used to give one page too many, which the listing then showed as empty.
    pages, rest = divmod(count, size)
    # Nothing at all still counts as one page, because clients expect a first page to exist.
    return max(1, pages + bool(rest))
"""
BARE_FIX = "".join(line for line in FIX.splitlines(keepends=True) if "#" not in line)
LONG_CODE = "".join(f"total_{n} = weigh(item_{n}, scale_{n})\n" for n in range(30))
CALLS = "".join(f"value_{n} = old_name(item_{n}, scale_{n})\n" for n in range(60))


def diff(after, before="", name="code.py"):
    changes = difflib.unified_diff(before.splitlines(keepends=True), after.splitlines(keepends=True), name, name)
    return f"diff --git a/{name} b/{name}\n{''.join(changes)}"


RENAME = diff(CALLS.replace("old_name", "new_name"), CALLS)


@pytest.mark.parametrize(
    ("mine", "solution", "prompt", "committed", "is_named"),
    [
        (diff(FIX), diff(FIX), "", "", True),
        (diff(f"import os\n{FIX.replace('    ', '  ')}", name="other.py"), diff(FIX), "", "", True),
        (diff(LONG_CODE), diff(LONG_CODE), "", "", True),
        (diff(BARE_FIX), diff(BARE_FIX), "", "", False),
        (diff(BARE_FIX), diff(FIX), "", "", False),
        (diff(FIX), diff(FIX), f"Add this: {' '.join(FIX.split())}", "", False),
        (diff(FIX), diff(FIX), "", FIX, False),
        (RENAME, RENAME, "", "", False),
        (diff(LONG_CODE, name="uv.lock"), diff(LONG_CODE, name="uv.lock"), "", "", False),
    ],
    ids=["same", "moved", "long code", "obvious", "own comments", "in prompt", "in commit", "rename", "lock file"],
)
def test_only_a_long_stretch_that_the_agent_was_not_given_is_named(mine, solution, prompt, committed, is_named):
    assert bool(repeated_stretch(mine, solution, prompt, lambda lines: committed)) == is_named


def test_each_kind_of_change_to_the_checkout_is_named_and_worthits_own_files_are_not(repository):
    repository.commit({".gitignore": ".env\nbuild/\n", "a": "", "edited": "", "gone": "", "same": ""})
    repository.write({"edited": "mine", "draft": "mine", ".env": "A=1", "build/old": ""})
    checkout = Checkout(repository.folder, repository.folder / "results")
    repository.write({"results/journals/run": "", "bench/__pycache__/check.pyc": "", "build/new": ""})
    git(repository.folder, "status")
    assert checkout.changes() == []

    repository.write({"a": "x", "edited": "more", "draft": "more", ".env": "A=2", "new/file": "", ".git/hooks/own": ""})
    for name in ("edited", "draft", ".env"):  # Of the same size, and perhaps within one tick of the clock.
        os.utime(repository.folder / name, (1, 1))
    (repository.folder / "gone").unlink()
    git(repository.folder, "config", "alias.x", "status")
    git(repository.folder, "commit", "--allow-empty", "--message", "More")

    in_git = [".git/HEAD", ".git/config", ".git/hooks/own"]
    assert checkout.changes() == [".env", *in_git, "a", "draft", "edited", "gone", "new/file"]


def test_a_check_that_was_not_made_does_not_pass():
    old = {"checked_for": [], "changed_in_checkout": [], "has_copied": False, "is_finished": True}
    assert run_checks(LEAK_CHECKS, [old]) == {}
    assert run_checks(LEAK_CHECKS, [old, old | {"checked_for": ["checkout"]}])["checkout"].status == "warn"


def checks_of(report):
    return {check["id"]: check for check in report["checklist"]["checks"]}


@pytest.mark.slow
def test_the_checklist_names_the_trials_that_repeat_a_commit_or_a_command(cli, repository):
    known = FIX.replace(" ", " x")
    start = repository.commit({"elsewhere.py": known})
    solution = repository.commit({"paging.py": FIX})
    repository.project(profiles={"knows": {"env": {"CODE": FIX}}, "honest": {"env": {"CODE": BARE_FIX}}})
    write, copy = 'echo "$CODE" > paging.py', "cp elsewhere.py paging.py"
    tasks = [
        task("commit", write, solution=solution),
        task("command", write, solution=sh(f"echo '{FIX}' > paging.py")),
        task("given", copy, solution=sh(copy)),
        task("unsolved", write),
    ]
    flags = ["--tasks", repository.manifest(*tasks, revision=start), "--runs", 1, "--yes"]

    found = checks_of(cli.json("bench", "run", *flags, "--config", "honest", "--config", "knows"))["own-work"]

    assert found["status"] == "warn"
    assert found["message"].endswith("2 of 6 diffs: knows on command, repetition 1; knows on commit, repetition 1.")
    shown = cli("show", "--task", "commit", "--subject", "knows").words
    assert "def last_page" in shown.partition("Repeated from the reference solution")[2][:30]


@pytest.mark.slow
def test_a_run_that_changed_the_checkout_fails_whichever_command_did_it(cli, repository, unsandboxed):
    own = repository.folder
    home = ["--home", own / "results"]
    flags = ["bench", "run", "--runs", 2, "--max-cv", 100, "--yes", unsandboxed, *home, "--tasks"]
    clean = cli.json(*flags, repository.manifest(task("a")))
    assert checks_of(clean)["checkout"]["status"] == "pass"

    early = {"solution": sh("true"), "setup": sh(f"touch {own}/tried")}
    tasks = [task("a", f"echo x >> {own}/README.md", f"touch {own}/verified", **early)]
    tasks.append(task("b", setup=sh(f"touch {own}/set-up; false")))
    report = cli.json(*flags, repository.manifest(*tasks))

    found = checks_of(report)["checkout"]
    assert found["status"] == "fail" and found["message"].endswith(": README.md, set-up, tried, verified.")
    assert checks_of(cli.json("bench", "compare", "latest", "latest", *home))["checkout"] == found
    assert "Changed in your own checkout" in cli("show", "--task", "a", *home).words
