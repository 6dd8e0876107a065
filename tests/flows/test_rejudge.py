import signal
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import worthit
from support.benchmarks import CALL_USD, JUDGE, MODEL, PRICE, ranking, tasks, write_benchmark
from support.cli import finish, wait_until
from support.provider import fair_judge, verdict
from support.wire import Say

HARSH = "openai/harsh"
MODELS = {model: {"price": PRICE} for model in (MODEL, JUDGE, HARSH, "openai/strong")}


def script(request):
    """The strong model meets both criteria and the usual one the first. The harsh judge never passes the second."""
    if not request.schema:
        return "MEETS-1 MEETS-2" if request.model == "strong" else "MEETS-1"
    return verdict(True, False) if request.model == "harsh" else fair_judge(request)


@pytest.fixture
def first(cli, provider):
    provider.script = script
    report = cli.json("run", write_benchmark(tasks=tasks(8), runs=3, baseline_models=["openai/strong"], models=MODELS))
    provider.requests.clear()
    return report


@pytest.mark.slow
def test_a_new_judging_calls_no_executor_changes_no_score_and_can_be_promoted(cli, provider, first):
    Path("benchmark.json").unlink()

    new = cli.json("rejudge", "bench", "--judge-model", HARSH)

    assert [request.model for request in provider.requests] == ["harsh"] * 48
    assert (ranking(first, "pure-strong")["verdict"], ranking(new, "pure-strong")["mean"]) == ("better", 0.5)
    assert set(new) == {*first, "changes"}
    assert new["judgeCostUsd"] == pytest.approx(48 * CALL_USD)
    changes = new["changes"]
    assert [(it["criterion"], it["agreement"]) for it in changes["criteria"]] == [
        ("Secret criterion 2", 0.5),
        ("Secret criterion 1", 1),
    ]
    assert {"bucket": "overall", "subject": "pure-strong", "before": "better", "after": "inconclusive"} in changes[
        "verdicts"
    ]
    assert {"bucket": "overall", "subject": "single-generator", "before": 2, "after": 1} in changes["ranks"]
    assert new["runSpend"]["costUsd"] == pytest.approx(first["totalCostUsd"] + new["judgeCostUsd"])
    assert cli.json("report", "latest") == first | {"runSpend": new["runSpend"]}
    assert cli.json("report", "latest", "--judging", new["judgingId"][:6]) | {"changes": new["changes"]} == new

    cli("promote", new["judgingId"])
    assert cli.json("report", "latest")["judgeModel"] == HARSH
    assert cli.sql("select distinct judge_model, mean from history") == [{"judge_model": HARSH, "mean": 0.5}]
    assert cli.json("report", "latest", "--judging", first["judgingId"])["rankings"] == first["rankings"]


@pytest.mark.slow
def test_a_judging_that_the_ceiling_stops_is_not_promoted_and_resume_fills_it(cli, provider, first):
    stopped = cli.json("rejudge", "latest", "--judge-model", HARSH, "--max-cost", 20 * CALL_USD, "--promote", code=3)

    assert (len(provider.requests), stopped["budgetExceeded"]) == (20, True)
    assert cli.json("report", "latest") == first | {"runSpend": stopped["runSpend"]}

    finished = cli.json("resume", "latest", "--max-cost", 1)
    assert (finished["judgingId"], finished["status"], len(provider.requests)) == (stopped["judgingId"], "complete", 48)


def test_a_changed_rubric_counts_only_where_the_prompt_is_unchanged_and_python_checks_carry_over(cli, provider):
    Path("own_check.py").write_text("def passes(output, task):\n    open('uses', 'a').write('x')\n    return True\n")
    listed = [task | {"checks": [{"python": "own_check:passes"}]} for task in tasks(2)]
    cli("run", write_benchmark(tasks=listed))
    listed = [task | {"rubric": ["Only this"]} for task in listed]
    listed[1]["prompt"] = "Another question?"

    ended = cli("rejudge", "latest", "--benchmark", write_benchmark(tasks=listed), "--promote")

    assert "keep their stored rubric: t1" in ended.err
    assert cli.sql(
        "select task_id, score from ranked_trials join judgings using (judging_id) where is_default order by 1"
    ) == [
        {"task_id": "t0", "score": 1},
        {"task_id": "t1", "score": pytest.approx(2 / 3)},
    ]
    assert Path("uses").read_text() == "xx"


@pytest.mark.slow
def test_many_runs_are_rejudged_by_name_and_date_under_one_ceiling(cli, provider):
    ids = [cli.json("run", write_benchmark(name=name))["runId"] for name in ("mine", "other", "mine")]
    today = datetime.now(UTC).date()
    cli("rejudge", "--name", "mine", "--since", today + timedelta(days=2), code=2)
    cli("rejudge", "latest", "--name", "mine", code=2)

    many = cli.json(
        "rejudge", "--name", "mine", "--since", today - timedelta(days=2), "--max-cost", 3 * CALL_USD, code=3
    )

    assert [(it["runId"], it["status"]) for it in many] == [(ids[2], "complete"), (ids[0], "stopped")]
    assert len(provider.to("judge")) == 6 + 3


@pytest.mark.slow
def test_python_checks_of_one_name_each_keep_their_result(cli, provider):
    checks = [lambda output: "MEETS-1" in output, lambda output: "absent" in output]
    worthit.run_benchmark(model=MODEL, tasks=[{"prompt": "Question?", "checks": checks}], runs=1)

    assert ranking(cli.json("rejudge", "latest"), "single-generator")["mean"] == 0.5


@pytest.mark.slow
def test_resume_tries_a_replaced_judge_last_and_keeps_the_settings_of_the_promoted_one(cli, provider):
    provider.script = lambda request: "no verdict" if request.schema and request.model == "judge" else script(request)
    models = MODELS | {HARSH: {"price": PRICE, "params": {"temperature": 0.9}}}
    assert cli.json("run", write_benchmark(tasks=tasks(8), models=models), code=3)["stopReason"] == "judge"
    mended = write_benchmark(tasks=tasks(8), models=MODELS | {HARSH: {"price": PRICE, "params": {"temperature": 0.1}}})
    cli("rejudge", "latest", "--judge-model", HARSH, "--benchmark", mended, "--promote")
    provider.requests.clear()

    ended = cli("resume", "latest", "--format", "json")

    assert (ended.json["status"], ended.json["judgeModel"]) == ("complete", HARSH)
    assert [request.body["temperature"] for request in provider.to("harsh")] == [0.1] * 4
    assert "is still unfinished" in ended.words
    assert cli.value("select status from runs") == "complete"
    assert cli.json("resume", "latest")["judgingId"] == ended.json["judgingId"]

    provider.script = script
    cli("resume", "latest")

    assert cli.sql("select count(score) as scored from scores group by judging_id") == [{"scored": 8}] * 2
    assert cli.value("select judge_model from judgings where is_default") == HARSH


@pytest.mark.slow
def test_resume_does_without_the_key_of_a_replaced_judge(cli, provider, monkeypatch):
    provider.script = lambda request: "no verdict" if request.schema and request.model == "judge" else script(request)
    monkeypatch.setenv("OLD_KEY", "sk-of-the-first-judge")
    models = MODELS | {JUDGE: {"price": PRICE, "api_key_env": "OLD_KEY"}}
    cli("run", write_benchmark(tasks=tasks(8), models=models), code=3)
    cli("rejudge", "latest", "--judge-model", HARSH, "--promote")
    monkeypatch.delenv("OLD_KEY")

    ended = cli("resume", "latest", "--format", "json")

    assert (ended.json["status"], ended.json["judgeModel"]) == ("complete", HARSH)
    assert "OLD_KEY" in ended.err


@pytest.mark.slow
def test_a_replaced_first_judging_stays_under_the_runs_one_ceiling(cli, provider):
    cli("run", write_benchmark(tasks=tasks(8), models=MODELS), "--max-cost", 4 * CALL_USD, code=3)
    cli("rejudge", "latest", "--judge-model", HARSH, "--promote")

    cli("resume", "latest", "--max-cost", 20 * CALL_USD, code=3)

    assert 16 <= len(provider.requests) <= 20


@pytest.mark.slow
def test_an_interrupt_among_many_runs_reports_the_one_in_hand(cli, provider, first):
    provider.script = lambda request: Say(script(request), delay=0 if len(provider.requests) <= 4 else 600)
    process = cli.start("rejudge", "--name", "bench", "--format", "json")
    wait_until(lambda: len(provider.requests) > 4, process=process)
    process.send_signal(signal.SIGINT)

    ended = finish(process)

    assert ended.code == 3
    assert [(it["runId"], it["stopReason"], "changes" in it) for it in ended.json] == [
        (first["runId"], "interrupt", True)
    ]
