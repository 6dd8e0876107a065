"""Tasks from a repository's history."""

import json
import os
import signal

import pytest

from support.agents import git
from support.cli import finish, wait_until
from support.wire import Refuse
from worthit.spec.agents.layouts import is_code, is_test, runner_arguments
from worthit.spec.agents.prompts import doubts_about, without_people

MINE = ["bench", "mine", "--test", "sh {tests}", "--test-glob", "checks/*.sh", "--agent", "true {prompt}"]


@pytest.mark.parametrize(
    ("path", "arguments"),
    [
        ("tests/test_a.py", ["tests/test_a.py"]),
        ("pkg/a_test.py", ["pkg/a_test.py"]),
        ("tests/conftest.py", []),
        ("src/a.spec.ts", ["src/a.spec.ts"]),
        ("src/__tests__/a.jsx", ["src/__tests__/a.jsx"]),
        ("test/fixtures/a.js", []),
        ("mux_test.go", ["./"]),
        ("net/url/url_test.go", ["./net/url"]),
        ("net/testdata/a.json", []),
        ("crate/tests/parse.rs", ["--test", "parse"]),
        ("tests/suite/main.rs", ["--test", "suite"]),
        ("tests/common/mod.rs", []),
    ],
)
def test_the_usual_layouts_are_recognised(path, arguments):
    assert is_test(path, []) and not is_code(path, []) and runner_arguments([path, path], []) == arguments


def test_documents_and_settings_are_no_code():
    paths = ["src/contest.py", "lib/a.rb", "README.md", "docs/conf.py", ".github/ci.yml", "uv.lock", "spec/a_spec.rb"]
    assert [path for path in paths if is_code(path, ["spec/**/*_spec.rb"])] == paths[:2]


@pytest.mark.parametrize(
    ("message", "prompt"),
    [
        ("Fix it (#12)\n\nSigned-off-by: Some Signer <s@example.invalid>\nCc: other\nChange-Id: I1", "Fix it"),
        ("Merge pull request #3 from handle/branch\n\nFix it", "Fix it"),
        ("Fix it, as first author <f@example.invalid> asked", "Fix it, as someone asked"),
        ("Use the idea of Author and of @handle", "Use the idea of someone and of someone"),
        ("Fix it. Reported by Unknown Reporter in May.", "Fix it. Reported by someone in May."),
        ("Thanks to J. R. Reporter. Parser now raises.", "Thanks to someone. Parser now raises."),
        ("Ask Second\n\nCo-authored-by: Second Writer <s@example.invalid>", "Ask someone"),
        ("See https://example.invalid/handle/x and handle/fork#3.", "See (link removed) and #3."),
        ("Make it a @property", "Make it a @property"),
    ],
)
def test_a_prompt_names_nobody(message, prompt):
    assert without_people(message, {"First Author"}, "+    @property") == prompt


def test_a_prompt_is_flagged_if_it_is_short_or_lacks_a_name_that_the_tests_use():
    code, tests = "+def halve(n):\n+def _inner():", "+assert halve(4) == 2"
    assert doubts_about("Add halve, which divides a whole number by two.", code, tests) == []
    short, unnamed = doubts_about("Add a helper", code, tests)
    assert "fewer than 8 words" in short and "doesn't name halve, which" in unnamed


def feature(repository, name, message="Add it", check=None, code=None):
    files = {f"{name}.sh": code or name, f"checks/{name}.sh": check or f"grep -q {name} {name}.sh"}
    return repository.commit(files, message)


def tasks_in(tmp_path):
    return json.loads((tmp_path / "bench/tasks.json").read_text())["tasks"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--test", "sh a && sh b"], "--test runs without a shell"),
        (["--test", "no-such-runner {tests}"], '"no-such-runner" is not on the PATH'),
        (["--suite", "sh {tests}"], "--suite runs the other tests"),
        (["--suite", "no-such-runner"], '"no-such-runner" is not on the PATH'),
        (["--since", "a while"], '--since: "a while" is neither'),
        (["--agent", "cloude"], 'Did you mean "claude"?'),
        (["--output", "tasks.json"], "already exists"),
        ([], "No commit could be turned into a task"),
    ],
)
def test_a_mistake_is_named(cli, repository, flags, message):
    repository.manifest()
    assert message in cli(*MINE, "--repo", repository.folder, *flags, code=2).err


def test_a_test_command_that_never_works_is_pointed_out_early_and_at_the_end(cli, repository):
    for number in range(6):
        feature(repository, f"f{number}", check="false")
    ended = cli(*MINE, "--repo", repository.folder, code=2)
    assert [n for n, line in enumerate(ended.err.splitlines()) if "Check that --test works" in line] == [5]
    assert "Check that --test works" in ended.out


@pytest.mark.slow
def test_a_history_gives_tasks_that_validate_and_says_why_others_do_not(cli, repository, tmp_path, unsandboxed):
    folder = repository.folder
    plain = feature(repository, "plain", "Add plain (#1)\n\nReviewed-by: A Reviewer <r@example.invalid>")
    repository.commit({"plain.sh": "other", "checks/plain.sh": "true"})
    git(folder, "revert", "--no-edit", "HEAD")
    feature(repository, "broken", check="false")
    feature(repository, "huge", code="huge\n" * 501)
    feature(repository, "flaky", check=f"test -f flaky.sh && mkdir {tmp_path}/once")
    git(folder, "switch", "--quiet", "--create", "topic")
    repository.commit({"merged.sh": "merged"}, "Write the code")
    repository.commit({"checks/merged.sh": "test -f merged.sh"}, "Write its check")
    git(folder, "switch", "--quiet", "trunk")
    before = repository.commit({"README.md": "Only words."})
    git(folder, "merge", "topic", "--message", "Merge pull request #2 from handle/topic\n\nAdd the merged feature")

    mined = cli.json(*MINE, "--repo", folder, unsandboxed)

    assert [row["flaw"] for row in mined["dropped"]] == ["flaky", "huge", "fails-after", "revert", "passes-before"]
    merged, squashed = tasks_in(tmp_path)
    assert merged["prompt"] == "Add the merged feature\n\nWrite the code\n\nWrite its check" and "note" not in merged
    assert (merged["revision"], merged["files"]) == (before, ["checks/merged.sh"])
    assert (squashed["prompt"], squashed["solution"], mined["flagged"]) == ("Add plain", plain, [plain[:10]])
    assert cli.json("bench", "validate", unsandboxed)["valid"]
    assert 'a "note" on 1 task' in cli("bench", "run", "--dry-run").words
    assert len(cli.json(*MINE, "--repo", folder, unsandboxed, "--since", before, "--output", "late.json")["tasks"]) == 1


@pytest.mark.slow
def test_an_interrupted_mining_continues_and_keeps_edits(cli, repository, tmp_path, unsandboxed):
    wait = f"touch {tmp_path}/reached; test -f {tmp_path}/go || sleep 60; test -f old.sh"
    feature(repository, "old", check=wait)
    feature(repository, "dropped", check=f"echo x >> {tmp_path}/tries")
    feature(repository, "new")
    process = cli.start(*MINE, "--repo", repository.folder, unsandboxed)
    wait_until((tmp_path / "reached").exists, process=process)
    process.send_signal(signal.SIGINT)
    assert (ended := finish(process)).code == 3 and "The same command continues" in ended.words
    file = tmp_path / "bench/tasks.json"
    file.write_text(file.read_text().replace("Add it", "Edited"))
    (tmp_path / "go").touch()

    cli(*MINE, "--repo", repository.folder, unsandboxed)

    assert [task["prompt"] for task in tasks_in(tmp_path)] == ["Edited", "Add it"]
    assert (tmp_path / "tries").read_text() == "x\n"


@pytest.mark.slow
def test_a_writer_works_under_the_ceiling(cli, repository, provider, tmp_path):
    for name in ("one", "two"):
        feature(repository, name, "Add it\n\nSigned-off-by: Some Signer <s@example.invalid>")
    provider.script = lambda request: "The script is missing, and it should be there for all users."
    flags = [*MINE, "--repo", repository.folder, "--writer", "openai/writer"]
    assert "no known price" in cli(*flags, "--max-cost", 1, code=2).err
    flags += ["--price", "openai/writer=1000,1000"]

    stopped = cli.json(*flags, "--max-cost", 0.001, code=3)

    [request] = provider.requests
    assert "+two" in request.text and "Signer" not in request.text and stopped["writerCostUsd"] > 0.001
    assert len(cli.json(*flags, "--max-cost", 100)["tasks"]) == len(provider.requests) == 2
    assert {task["prompt"] for task in tasks_in(tmp_path)} == {provider.script(None)}
    calls = cli.sql("select kind, response, cost_usd from calls")
    assert calls == [{"kind": "writer", "response": provider.script(None), "cost_usd": stopped["writerCostUsd"]}] * 2
    assert cli.json("runs") == []
    cli("repair")
    assert cli.value("select count(*) from calls") == 2


def test_a_writers_refused_key_stops_mining_and_is_stored_masked(cli, repository, provider):
    feature(repository, "one", "Add it")
    provider.script = lambda request: Refuse(401, f"Bad key {os.environ['OPENAI_API_KEY']}")

    stopped = cli.json(*MINE, "--repo", repository.folder, "--writer", "openai/writer", code=3)

    error = cli.value("select error from calls where kind = 'writer'")
    assert "Bad key [masked]" in error and "Bad key [masked]" in stopped["stopMessage"]
    assert stopped["tasks"] == []
