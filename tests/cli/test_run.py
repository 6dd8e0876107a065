import json
import subprocess
from pathlib import Path

import pytest

from support.benchmarks import CALL_USD, JUDGE, MODEL, check, ranking, stat, tasks, write_benchmark
from support.provider import fair_judge

REPORT_KEYS = [
    "runId",
    "judgingId",
    "name",
    "model",
    "judgeModel",
    "runs",
    "subjects",
    "categories",
    "baselineSubjects",
    "primaryBaseline",
    "stats",
    "rankings",
    "checklist",
    "totalCostUsd",
    "judgeCostUsd",
    "budgetExceeded",
    "warnings",
    "timing",
]


def strong_model_wins(request):
    if request.schema:
        return fair_judge(request)
    return "MEETS-1 MEETS-2" if request.model == "strong" else "MEETS-1"


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def test_a_sweep_stores_every_call_and_reports_on_them(cli, provider):
    provider.script = strong_model_wins
    git("init")
    git("commit", "--allow-empty", "-m", "start")
    file = write_benchmark(tasks=tasks(8, ["math", "prose"]), patterns=["debate"])
    flags = ["--baseline-model", "openai/strong", "--baseline-model", MODEL, "--price", "openai/strong=10,50"]

    ended = cli("run", file, *flags, "--runs", 2, "--name", "nightly", "--tag", "a", "--tag", "b", "--format", "json")

    report = ended.json
    assert set(REPORT_KEYS) <= set(report)
    assert report["subjects"] == ["debate", "single-generator", "pure-strong"]
    assert (report["primaryBaseline"], report["categories"]) == ("single-generator", ["math", "prose"])
    strong = report["rankings"]["overall"][0]
    assert (strong["subject"], strong["mean"], strong["deltaVsBaseline"]) == ("pure-strong", 1, 0.5)
    assert (strong["credible"], strong["verdict"], strong["onTheseTasks"]) == (True, "inconclusive", "higher")
    assert strong["pValue"] == pytest.approx(2 * (0.7 / 1.2) ** 8, rel=0.05)
    assert ranking(report, "single-generator")["verdict"] is None
    assert stat(report, "single-generator")["costUsd"] == pytest.approx(16 * CALL_USD)
    assert report["totalCostUsd"] == pytest.approx(len(provider.requests) * CALL_USD)
    assert report["judgeCostUsd"] == pytest.approx(48 * CALL_USD)
    assert len(provider.to("strong")) == 16, "repetitions are never served from a cache"
    assert list(report["timing"]["stages"]) == ["generate", "judge", "aggregate", "rank", "checklist"]
    assert (check(report, "repetitions")["status"], check(report, "data-quality")["status"]) == ("warn", "pass")
    assert all(line.startswith("Run ") or " trials, " in line for line in ended.err.splitlines()), ended.err

    assert cli.value("select count(*) from calls") == len(provider.requests)
    assert cli.sql("select name, status, tags, git_sha from runs") == [
        {"name": "nightly", "status": "complete", "tags": ["a", "b"], "git_sha": git("rev-parse", "HEAD")}
    ]
    stored = "select verdict, on_these_tasks from verdicts where family = 'overall' and subject = 'pure-strong'"
    assert cli.sql(stored) == [{"verdict": "inconclusive", "on_these_tasks": "higher"}]
    assert cli.sql("select action, challenger from decisions") == [{"action": "undecided", "challenger": "pure-strong"}]
    assert cli.value("select count(*) from checks") == len(report["checklist"]["checks"])
    for name in ("latest", "nightly", report["runId"], report["runId"][:4]):
        assert cli.json("report", name) == report
    assert [run["runId"] for run in cli.json("runs")] == [report["runId"]]


def test_flags_choose_the_models_patterns_and_tasks(cli, provider):
    file = write_benchmark(tasks=tasks(4, ["math", "prose"]), patterns=[{"debate": {"rounds": 1}}, "supervisor"])
    flags = ["--model", "openai/other", "--judge-model", "openai/other", "--patterns", "debate", "--no-baseline"]

    ended = cli("run", file, *flags, "--category", "prose", "--concurrency", 1, "--strict", "-o", "out.json", code=4)

    report = json.loads(Path("out.json").read_text())
    assert (report["subjects"], report["categories"], ended.out) == (["debate"], ["prose"], "")
    assert {request.model for request in provider.requests} == {"other"}
    assert (len(provider.requests), provider.peak_in_flight) == (2 * (3 + 1), 1)
    assert ranking(report, "debate")["deltaVsBaseline"] is None
    assert report["totalCostUsd"] is None
    assert [check(report, id)["status"] for id in ("baseline", "distinct-judge", "priced")] == ["warn"] * 3
    assert sum("unknown" in warning for warning in report["warnings"]) == 1
    assert any("self-preference" in warning for warning in report["warnings"])
    assert "these checks fail: repetitions" in ended.err


@pytest.mark.parametrize(
    ("keys", "flags", "words"),
    [
        ({"patterns": ["debat"]}, [], '"debate"'),
        ({"runs": "many"}, [], "runs"),
        ({}, ["--category", "genral"], '"general"'),
        ({}, ["--price", "cheap"], "MODEL=INPUT,OUTPUT"),
        ({}, ["--max-cost", "-1"], "max_cost_usd"),
        ({}, ["--max-cost", "nan"], "max_cost_usd"),
        ({}, ["--no-baseline"], "no subject"),
        ({}, ["--output", "benchmark.json/out.json"], "out.json"),
        ({}, ["--home", "benchmark.json"], "can't be written"),
        ({"models": {}}, ["--max-cost", "1"], "price"),
        ({"models": {JUDGE: {"api_key_env": "NOT_SET_ANYWHERE"}}}, [], "NOT_SET_ANYWHERE"),
    ],
)
def test_a_mistake_exits_with_2_before_anything_is_spent(cli, provider, keys, flags, words):
    ended = cli("run", write_benchmark(**keys), *flags, code=2)

    assert words in ended.err
    assert "Traceback" not in ended.err
    assert not provider.requests


def test_init_writes_a_benchmark_that_runs_and_overwrites_nothing(cli, provider):
    cli("init")
    assert cli.json("run", "benchmark.yaml", "--runs", 1)["status"] == "complete"

    Path("benchmark.yaml").write_text("mine")
    cli("init", code=2)
    assert Path("benchmark.yaml").read_text() == "mine"


def test_reading_an_empty_home_says_what_to_do_and_creates_nothing(cli, home):
    assert "Start one with the `demo` or `run` command" in cli("runs").words
    assert "no run yet" in cli("report", "latest", code=2).err
    assert cli.sql("from rankings") == []
    assert cli("--version").out.startswith("worthit 0.")
    assert not home.exists()
