import dataclasses
import re

import pytest

import worthit
from support.benchmarks import CALL_USD, JUDGE, MODEL, PRICE, check, ranking, tasks, write_benchmark
from support.provider import fair_judge, verdict
from support.wire import Refuse, Say
from worthit.flows.nightly import nightly
from worthit.flows.pipeline import run_pipeline
from worthit.flows.prefect.server import connected
from worthit.flows.sweep import plan_sweep
from worthit.runtime.context import open_context
from worthit.runtime.definition import judging_records, run_records
from worthit.stats.monitor import seeded_order
from worthit.warehouse.journal import claim

BASE, TASKS = "single-generator", 150
ORDER = [task_id for [task_id] in seeded_order({f"t{n}": f"t{n}" for n in range(TASKS)})]
MODELS = {name: {"price": PRICE} for name in (MODEL, JUDGE, "openai/good", "openai/same")}
KEYS = {
    "tasks": tasks(TASKS, ("a", "b"), criteria=1),
    "subjects": [{"name": name, "model": f"openai/{name}"} for name in ("good", "same")],
    "models": MODELS,
    "margin": 0.15,
    "until_clear": True,
    "order_seed": 0,
}


def task_of(request):
    return int(re.search(r"Question (\d+)", request.text)[1])


def script(request):
    """The baseline and `same` get every third task right, and `good` gets all. Wrong answers are slow."""
    if request.schema:
        return fair_judge(request)
    return "MEETS-1" if request.model == "good" or task_of(request) % 3 == 0 else Say("wrong", delay=0.02)


def benchmark(**keys):
    return write_benchmark(**KEYS | keys)


def verdicts(report):
    keys = ("subject", "reference", "verdict", "tasks", "pairedDelta", "ciLow", "ciHigh")
    return [[row[key] for key in keys] for row in report["sequential"]["comparisons"]]


@pytest.fixture(autouse=True)
def _scripted(provider):
    provider.script = script


@pytest.mark.slow
def test_each_subject_stops_when_its_verdict_is_clear(cli, provider):
    ended = cli("run", benchmark(until_clear=False), "--until-clear", "--format", "json")
    report = ended.json

    good, same, base = report["rankings"]["overall"]
    assert (report["status"], report["method"], report["runs"]) == ("complete", "sequential", 1)
    assert [row["verdict"] for row in (good, same, base)] == ["better", "equivalent", None]
    used = {row["subject"]: row["tasksUsed"] for row in (good, base, same)}
    assert used["good"] < used["same"] == used[BASE] < TASKS / 2
    assert len(provider.to("good")) <= used["good"] + 8
    assert report["sequential"]["savedUsd"] == pytest.approx(2 * CALL_USD * 3 * TASKS - report["totalCostUsd"])
    assert (report["rankings"]["a"], report["advice"], good["pValue"], good["costRatioLow"]) == ([], None, None, None)
    assert [check(report, id)["status"] for id in ("complete", "repetitions", "data-quality")] == ["pass"] * 3
    assert f"Settled good against {BASE}: +0." in ended.err
    assert cli.json("report") == report
    assert cli.sql("select subject, round(mean, 9) as mean, method from history order by mean desc, subject") == [
        {"subject": name, "mean": round(ranking(report, name)["mean"], 9), "method": "sequential"}
        for name in ("good", "same", BASE)
    ]
    assert cli.sql("select distinct method from verdicts") == [{"method": "sequential"}]
    assert "Stopping early saved" in cli("report").words
    assert "nothing to resume" in cli("resume", "latest").err
    assert "needs a run of a fixed size" in cli("plan", "latest", code=2).err


@pytest.mark.slow
def test_each_run_draws_an_order_and_reuse_takes_it_over(cli, provider):
    file = benchmark(subjects=KEYS["subjects"][:1], order_seed=None)
    first, second = (cli.json("run", file) for _ in range(2))

    assert first["sequential"]["orderSeed"] != second["sequential"]["orderSeed"]
    for report in (first, second):
        order = seeded_order({id: id for id in ORDER}, report["sequential"]["orderSeed"])
        done = {row["task_id"] for row in cli.sql(f"select task_id from trials where run_id = '{report['runId']}'")}
        assert done == {id for [id] in order[: len(done)]}
    provider.requests.clear()
    again = cli.json("run", file, "--reuse", first["runId"])
    assert again["sequential"]["orderSeed"] == first["sequential"]["orderSeed"]
    assert verdicts(again) == verdicts(first) and not provider.requests
    assert verdicts(cli.json("rejudge", second["runId"])) == verdicts(second)


def test_only_a_run_that_stops_early_and_names_no_order_draws_one():
    def seed(**keys):
        return plan_sweep(worthit.define_benchmark(tasks=tasks(1), **keys)).with_order().settings.order_seed

    assert seed(until_clear=True) != seed(until_clear=True)
    assert (seed(until_clear=True, order_seed=0), seed()) == (0, None)


def test_one_repetition_is_only_the_default():
    keys = {"tasks": tasks(1), "until_clear": True}
    assert worthit.dry_run(**keys).runs == 1
    assert worthit.dry_run(**keys, runs=2).runs == 2
    assert worthit.dry_run(worthit.define_benchmark(**keys), until_clear=False).runs == 3


def test_what_cannot_be_compared_is_refused_before_any_spending(cli, provider):
    assert "something to compare" in cli("run", benchmark(subjects=[]), code=2).err
    assert "Give --against" in cli("run", benchmark(), "--fail-on-regression", code=2).err
    assert not provider.requests


@pytest.mark.slow
def test_a_ceiling_a_resume_workers_and_an_export_give_the_same_verdicts(cli, tmp_path):
    stopped = cli.json("run", benchmark(runs=2, margin=0.3, order_seed=None), "--max-cost", 0.2, code=3)
    file = benchmark(runs=2, margin=0.3, order_seed=stopped["sequential"]["orderSeed"])
    plain = cli.json("run", file)

    assert (stopped["stopReason"], check(stopped, "complete")["status"]) == ("budget", "warn")
    assert verdicts(cli.json("resume", stopped["runId"], "--max-cost", 5)) == verdicts(plain)
    assert verdicts(cli.json("run", file, "--workers", 2)) == verdicts(plain)
    cli("export", "latest", "--output", "run.jsonl")
    cli("import", "run.jsonl", "--home", tmp_path / "other")
    assert verdicts(cli.json("report", "--home", tmp_path / "other")) == verdicts(plain)


@pytest.mark.slow
def test_when_the_tasks_run_out_it_says_how_many_more_it_needs(cli):
    report = cli.json("run", benchmark(tasks=tasks(30, criteria=1), margin=0.05))

    [_, same] = report["sequential"]["comparisons"]
    assert (report["status"], same["verdict"], same["tasks"]) == ("complete", "inconclusive", 30)
    assert 50 < same["moreTasks"] < 150 and "more tasks" in report["sequential"]["sentence"]
    assert check(report, "complete")["status"] == "pass"


@pytest.mark.slow
def test_rejected_tasks_block_nothing_and_a_resume_tries_them_again(cli, provider):
    plain = cli.json("run", benchmark())
    rejected = {ORDER[n] for n in (5, 15, 25)}
    provider.script = lambda request: (
        Refuse(400, "No.") if request.model == "same" and f"t{task_of(request)}" in rejected else script(request)
    )

    report = cli.json("run", benchmark())

    assert ranking(report, "same")["verdict"] == "equivalent"
    assert ranking(report, "same")["tasksUsed"] > ranking(plain, "same")["tasksUsed"]
    assert verdicts(cli.json("resume", "latest")) == verdicts(report), "they are still rejected, which is no outage"
    provider.script = script
    assert verdicts(cli.json("resume", "latest")) == verdicts(plain)


@pytest.mark.slow
def test_a_new_judging_says_what_it_cannot_settle_and_a_resume_goes_on(cli, provider):
    cli("run", benchmark())
    provider.script = lambda request: verdict(True) if request.model == "kind" else script(request)

    report = cli.json("rejudge", "latest", "--judge-model", "openai/kind", "--promote")

    assert [ranking(report, name)["verdict"] for name in ("good", "same")] == ["inconclusive", "equivalent"]
    assert f"The stored outputs can't settle good against {BASE}" in report["sequential"]["sentence"]
    assert ranking(cli.json("resume", "latest"), "good")["verdict"] == "equivalent"


@pytest.mark.slow
def test_controls_go_on_while_a_comparison_needs_them(cli):
    report = cli.json(
        "run", benchmark(subjects=[], patterns=["self-refine"], equal_cost="self-consistency", margin=0.3)
    )

    assert [row["verdict"] for row in report["sequential"]["comparisons"]] == ["equivalent"] * 3
    assert report["controls"][0]["verdict"] == "equivalent" and report["sequential"]["trials"] < 1.5 * TASKS


@pytest.mark.slow
def test_a_gate_pays_only_until_a_regression_is_shown_or_ruled_out(cli, provider):
    file = benchmark(subjects=[], model="openai/good")
    full = cli.json("run", file, "--fixed-size", "--runs", 1)["runId"]
    gate = ("run", file, "--against", full, "--fail-on-regression")

    passed = cli.json(*gate)
    provider.script = lambda request: "wrong" if request.model == "good" and task_of(request) % 2 else script(request)
    failed = cli.json(*gate, code=4)

    assert passed["headline"].startswith("No regression:") and failed["headline"].startswith("A regression")
    assert max(report["sequential"]["trials"] for report in (passed, failed)) < TASKS / 2
    changes = cli.json("diff", full, failed["runId"])
    [changed], [compared] = changes["subjects"], failed["sequential"]["comparisons"]
    keys = ("verdict", "tasks", "pairedDelta", "ciLow", "ciHigh")
    assert changes["method"] == "sequential" and [changed[key] for key in keys] == [compared[key] for key in keys]
    assert cli.json("diff", failed["runId"], full)["subjects"][0]["verdict"] == "better"
    assert "they have different judges" in cli(*gate, "--judge-model", "openai/same", code=2).err
    cli("delete", full, "--yes")
    assert verdicts(cli.json("report", failed["runId"])) == verdicts(failed)


@pytest.mark.slow
def test_nights_stop_early_against_the_last_full_one(cli, home, provider):
    file = benchmark(subjects=[], max_cost_usd=5, tasks=tasks(80, criteria=1), margin=0.3)
    with connected():
        states = [nightly(file, str(home), return_state=True) for _ in range(2)]
        provider.script = lambda request: fair_judge(request) if request.schema else "MEETS-1"
        states.append(nightly(file, str(home), return_state=True))

    assert all(state.is_completed() for state in states) and "got better" in states[2].message
    methods = cli.sql("select method from history where bucket = 'overall' order by started_at")
    assert [row["method"] for row in methods] == ["fixed", "sequential", "sequential"]


@pytest.mark.slow
def test_a_serial_plan_stops_too(home, provider):
    plan = dataclasses.replace(plan_sweep(worthit.load_benchmark(benchmark(margin=0.3))), is_serial=True)
    with claim(home, plan.run_id), open_context(plan, home) as context:
        report = run_pipeline(context, [*run_records(plan), *judging_records(plan)])

    assert [row.verdict for row in report.sequential.comparisons] == ["better", "equivalent"]
    assert report.sequential.trials == sum(row.tasks_used for row in report.rankings["overall"])
    assert provider.peak_in_flight == 1


@pytest.mark.slow
def test_groups_run_whole_and_an_equivalent_subject_is_checked_in_a_small_slice(cli, provider):
    rare = range(0, 600, 40)
    own = [
        it | {"group": str(n // 2), "metadata": {"tier": "gold" if n in rare else "free"}}
        for n, it in enumerate(tasks(600, ("a",), criteria=1))
    ]

    def answer(request):
        return "No" if request.model == "same" and task_of(request) in rare else "MEETS-1"

    provider.script = lambda request: fair_judge(request) if request.schema else answer(request)

    report = cli.json("run", benchmark(tasks=own, subjects=KEYS["subjects"][1:], slices=["tier"]))

    same = ranking(report, "same")
    assert (same["verdict"], verdicts(report)[0][3] % 2, report["groups"]) == ("equivalent", 0, 300)
    assert {*rare} <= {task_of(request) for request in provider.to("same")} and len(provider.to("same")) < 200
    assert report["slices"]["tier"]["gold"][1]["tasksUsed"] == len(rare)
    assert cli.json("report") == report
