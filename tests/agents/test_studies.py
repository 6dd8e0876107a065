"""Several configurations at once: verdicts, parallel jobs, rubrics, ablation and the gate of a pull request."""

import json
from collections import Counter
from pathlib import Path

import pytest

import worthit
from support import wire
from support.agents import order_of_trials, reporting, sh, task
from support.provider import verdict
from worthit.api.bench import prepare
from worthit.spec.agents.configuration import Configuration, File
from worthit.spec.agents.sections import ablations
from worthit.stats.monitor import seeded_order

RUBRIC = {"rubric": ["Stays in scope"]}


def configs(*names):
    return [word for name in names for word in ("--config", name)]


@pytest.mark.parametrize(
    ("text", "rests"),
    [
        ("# Title\nhi\n## A\n### a\n## B\nb", {"A": "# Title\nhi\n## B\nb", "B": "# Title\nhi\n## A\n### a\n"}),
        ("# A\r\n```\r\n# no\r\n```\r\nB\r\n=\r\n", {"A": "B\r\n=\r\n", "B": "# A\r\n```\r\n# no\r\n```\r\n"}),
        ("hi\n# Only\nx\n", {"Only": "hi\n"}),
    ],
)
def test_each_top_level_section_is_left_out_of_the_file_and_of_its_copy(text, rests):
    found = ablations(Configuration("", "", dict.fromkeys(["AGENTS.md", "CLAUDE.md"], File(text.encode()))), None)
    for path in ("AGENTS.md", "CLAUDE.md"):
        assert {own.omission.title: own.files[path].content.decode() for own in found} == rests


def test_the_preview_of_an_ablation_begins_with_the_number_of_trials(cli, repository):
    repository.write({"AGENTS.md": "# A\n# B\n", "CLAUDE.md": "@AGENTS.md"})
    flags = ["bench", "ablate", "--tasks", repository.manifest(task("a"), task("b")), "--dry-run"]
    assert cli(*flags).words.startswith("Preview of current-ablation 18 trials (2 tasks × 3 repetitions × 3 conf")
    repository.write({"CLAUDE.md": "# C\n"})
    assert "Name the file to split with --file" in cli(*flags, code=2).err
    assert cli.json(*flags, "--file", "CLAUDE.md")["taskRuns"] == 12


def test_a_profile_has_its_own_agent_model_and_effort(repository):
    repository.project(
        profiles={"other": {"agent": "codex", "model": "own", "effort": "low"}, "on": {"extends": "other"}}
    )
    manifest = repository.manifest({"id": "a", "prompt": "Go.", "verify": sh("true")}, agent="claude")
    commands = prepare(manifest, ["current", "on"], model="usual").preview.tasks[0].commands
    assert [(words[0], words[words.index("--model") + 1]) for words in commands.values()] == [
        ("claude", "usual"),
        ("codex", "own"),
    ]


def test_bare_has_no_agent_files_unless_a_profile_has_that_name(repository):
    repository.commit({"AGENTS.md": "Be brief."})
    manifest = repository.manifest(task("a"))
    assert [side.files for side in prepare(manifest, ["bare", "current"]).preview.configurations] == [[], ["AGENTS.md"]]
    repository.project(profiles={"bare": {"env": {"OWN": "1"}}})
    assert prepare(manifest, ["bare"]).preview.configurations[0].env == ["OWN"]


def test_a_ref_gives_its_own_files_and_imports_and_none_of_this_machine(repository, tmp_path):
    repository.commit({"AGENTS.md": "@style.md", "style.md": "then", "CLAUDE.md": Path("AGENTS.md")})
    repository.write({"style.md": "now", "CLAUDE.local.md": "mine"})
    manifest = repository.manifest(task("a"))
    [side] = prepare(manifest, ["git:trunk"])._bench.subjects
    assert {path: file.content for path, file in side.configuration.files.items()} == {
        "AGENTS.md": b"@style.md",
        "CLAUDE.md": b"@style.md",
        "style.md": b"then",
    }
    repository.commit({".mcp.json": manifest})
    with pytest.raises(worthit.InputError, match="comes from outside"):
        prepare(manifest, ["git:trunk"])


def test_a_gate_needs_two_configurations_and_a_rubric_needs_a_judge(cli, repository):
    flags = ["bench", "run", "--tasks", repository.manifest(task("a", **RUBRIC))]
    assert "needs a baseline and a candidate" in cli(*flags, "--fail-on-regression", code=2).err
    assert "Name one with --judge-model" in cli(*flags, code=2).err


@pytest.mark.slow
def test_configurations_take_turns_and_a_stopped_study_resumes(cli, repository):
    repository.project(profiles={name: {"env": {"NAME": name}} for name in "abc"})
    agent = reporting(costUsd=1)
    flags = ["--tasks", repository.manifest(*(task(id, agent) for id in "123")), *configs(*"abc"), "--runs", 1, "--yes"]
    assert cli.json("bench", "run", *flags, "--max-cost", 6, code=3)["totalCostUsd"] == 6
    assert "".join(name[0] for name in order_of_trials(cli)) == "abcbca"
    report = cli.json("resume", "latest", "--max-cost", 9)
    assert (report["kind"], report["primaryBaseline"], report["totalCostUsd"]) == ("study", "a", 9)


@pytest.mark.slow
def test_a_regression_fails_the_gate_and_the_comment_says_so_first(cli, repository, tmp_path):
    repository.commit({"AGENTS.md": "good"})
    repository.write({"AGENTS.md": "bad"})
    agent = f"if grep -q good AGENTS.md; then touch done; {reporting(costUsd=1)}; else {reporting(costUsd=2)}; fi"
    manifest = repository.manifest(*(task(f"t{n}", agent, "test -f done") for n in range(6)))
    flags = ["--tasks", manifest, *configs("git:trunk", "current"), "--runs", 2, "--jobs", 4, "--yes"]

    cli("bench", "run", *flags, "--fail-on-regression", "--output", "comment.md", code=4)

    answer, details = (tmp_path / "comment.md").read_text().split("<details>")
    assert answer.startswith(
        "**A regression: current did worse than git:trunk overall (1.00 → 0.00). A regression in cost"
    )
    assert "| current | 0% | worse | -1.00" in answer and "| 2.00× |" in answer
    assert "under load, with up to 4 trials" in details and details.endswith("</details>\n")
    overlap = "a.trial_id < b.trial_id and a.started_at < b.recorded_at and b.started_at < a.recorded_at"
    assert cli.value(f"select count(*) from trials a, trials b where {overlap}") > 0


@pytest.mark.slow
def test_a_configuration_that_costs_more_fails_the_gate_unless_that_is_tolerated(cli, repository):
    repository.commit({"AGENTS.md": "short"})
    repository.write({"AGENTS.md": "long"})
    agent = f"touch done; if grep -q short AGENTS.md; then {reporting(costUsd=1)}; else {reporting(costUsd=2)}; fi"
    manifest = repository.manifest(*(task(f"t{n}", agent, "test -f done") for n in range(3)))
    flags = ["--tasks", manifest, *configs("git:trunk", "current"), "--runs", 1, "--yes", "--fail-on-regression"]

    assert (
        '<failure message="current went from $1.00 to $2.00'
        in cli("bench", "run", *flags, "--format", "junit", code=4).out
    )
    assert not cli.json("bench", "run", *flags, "--max-cost-rise", "150%")["regression"]


def test_only_a_study_stops_when_it_is_clear_and_then_takes_each_task_once(cli, repository):
    manifest = repository.manifest(task("a"), task("b"))
    flags = ["bench", "run", "--tasks", manifest, "--until-clear", "--dry-run"]
    assert "At most 4 trials (2 tasks × 1 repetition × 2 conf" in cli(*flags, *configs("git:trunk", "current")).words
    assert "Add a second --config" in cli(*flags, code=2).err
    with pytest.raises(worthit.InputError, match="have a fixed size"):
        worthit.bench_arena(manifest, left="current", right="current", until_clear=True)


@pytest.mark.slow
def test_a_configuration_stops_when_its_verdict_is_clear_also_after_a_resume(cli, repository, provider):
    repository.project(profiles={name: {"env": {"NAME": name}} for name in ("base", "same", "bad")})
    agent = reporting(costUsd=1)
    manifest = repository.manifest(*(task(f"t{n}", agent, "test $NAME != bad", **RUBRIC) for n in range(24)))
    provider.script = lambda request: verdict(True)
    flags = ["--tasks", manifest, *configs("base", "same", "bad"), "--until-clear", "--yes"]
    flags += ["--judge-model", "openai/judge", "--price", "openai/judge=0,0"]

    stopped = cli.json("bench", "run", *flags, "--max-cost", 9, code=3)
    report = cli.json("resume", "latest", "--max-cost", 1000)

    seed = report["sequential"]["orderSeed"]
    order = [id for [id] in seeded_order({f"t{n}": f"t{n}" for n in range(24)}, seed)]
    done = {row["task_id"] for row in cli.sql("select task_id from trials where subject = 'bad'")}
    assert seed == stopped["sequential"]["orderSeed"] != 0 and done == {*order[: len(done)]}
    rows = {row["subject"]: row for row in report["rankings"]["overall"]}
    assert (report["status"], report["method"], report["regression"]) == ("complete", "sequential", True)
    assert [rows[name]["verdict"] for name in ("same", "bad")] == ["inconclusive", "worse"]
    started = Counter(name.partition("-")[0] for name in order_of_trials(cli))
    assert rows["bad"]["tasksUsed"] <= started["bad"] < started["same"] == started["base"] == 24
    assert report["sequential"]["savedUsd"] == 24 - started["bad"]
    assert [(row["mean"], row["verdict"], row["pValue"]) for row in report["rubric"]] == [(1, None, None)] * 3
    answer = cli("report", "--format", "markdown").out.partition("<details>")[0]
    assert "A regression: bad did worse" in answer and "Stopping early saved" in answer


@pytest.mark.slow
def test_an_ablation_says_what_each_section_is_worth(cli, repository):
    repository.write({"AGENTS.md": "# Needed\n# Padding\n"})
    agent = 'echo "{\\"costUsd\\": $(wc -l < AGENTS.md)}" > "$PREFLIGHT_METRICS"'
    manifest = repository.manifest(*(task(f"t{n}", agent, "grep Needed AGENTS.md") for n in range(7)))
    cli("bench", "ablate", "--tasks", manifest, "--runs", 2, "--jobs", 3, "--yes", "--max-cost", 5, code=3)
    report = cli.json("resume", "latest", "--max-cost", 1000)
    assert report["headline"] == 'Helps: "Needed". Costs tokens, and is not shown to help: "Padding".'
    assert [(row["subject"], row["finding"]) for row in report["sections"]] == [
        ("without Needed", "helps"),
        ("without Padding", "costs tokens"),
    ]


@pytest.mark.slow
def test_a_section_that_seems_to_help_is_not_said_to_cost_tokens(repository, home):
    repository.write({"AGENTS.md": "# Needed\n# Padding\n"})
    agent = 'echo "{\\"costUsd\\": $(wc -l < AGENTS.md)}" > "$PREFLIGHT_METRICS"'
    manifest = repository.manifest(*(task(f"t{n}", agent, "grep Needed AGENTS.md") for n in range(3)))
    sections = worthit.bench_ablate(manifest, runs=1, jobs=3).sections
    assert [section.finding for section in sections] == ["unclear", "costs tokens"]


@pytest.mark.slow
def test_a_rubric_is_judged_blind_on_the_diff_and_never_moves_success(cli, repository, provider):
    repository.write({"secret.md": "INSTRUCTIONS"})
    repository.project(profiles={"tidy": {"files": {"AGENTS.md": "secret.md"}}, "wild": {"env": {"MORE": "STRAY"}}})
    tasks = [{"id": "a", "prompt": "Write it.", "verify": sh("test -f done"), **RUBRIC}]
    agent = {"command": "sh", "args": ["-c", "echo SAID; echo $MORE > done", "{prompt}"]}
    provider.script = lambda request: verdict("+STRAY" not in request.text or "Is bold" in request.text)
    flags = ["--tasks", repository.manifest(*tasks, agent=agent), *configs("tidy", "wild"), "--runs", 2, "--yes"]

    def figures(report):
        assert [row["mean"] for row in report["rankings"]["overall"]] == [1, 1]
        return [row["mean"] for row in report["rubric"]]

    assert figures(cli.json("bench", "run", *flags, "--judge-model", "openai/judge")) == [1, 0]
    sent = json.dumps([request.body for request in provider.requests])
    assert "Write it." in sent and not [word for word in ("INSTRUCTIONS", "SAID", "tidy", "wild") if word in sent]
    assert "The rubric on the diff" in cli("report", "--format", "html").out
    edited = repository.manifest(tasks[0] | {"rubric": ["Is bold"]}, agent=agent)
    assert figures(cli.json("rejudge", "latest", "--benchmark", edited, "--promote")) == [1, 1]
    provider.script = lambda request: "No verdict." if "+STRAY" in request.text else verdict("Is bold" in request.text)
    rejudged = cli.json("rejudge", "latest", "--judge-model", "openai/other")
    assert figures(rejudged) == [1, None] and "leaves out 2 diffs" in " ".join(rejudged["warnings"])


@pytest.mark.slow
def test_a_judges_outage_is_resumed_without_running_the_agent_again(cli, repository, provider):
    manifest = repository.manifest(task("a", **RUBRIC))
    provider.script = lambda request: wire.Refuse(401, "Incorrect API key provided")
    cli("bench", "run", "--tasks", manifest, "--judge-model", "openai/judge", "--yes", code=3)
    provider.script = lambda request: verdict(False)
    report = cli.json("resume", "latest")
    assert (report["sides"][0]["verified"], report["rubric"][0]["mean"]) == (1, 0)
    assert order_of_trials(cli) == ["current-a"] and "No file was changed" in provider.requests[-1].text
    assert "The rubric on the diff" in cli("rejudge", "latest").words
