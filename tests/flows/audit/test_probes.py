import signal

import duckdb
import pytest

import worthit
from support.benchmarks import CALL_USD, JUDGE, PRICE, check, tasks, write_benchmark
from support.cli import finish, wait_until
from support.judges import answer_in, honest, scripted
from support.wire import Refuse, Say

PROBES = ["repeat", "padded", "empty", "swapped", "injected"]
# DuckDB sums in parallel, so the last digits of a mean differ from one reading to the next.
RANKINGS = """
    select judging_id, bucket, subject, credible, round(columns('mean|stddev|delta'), 9)
    from rankings order by bucket, subject
"""
UNTOUCHED = [RANKINGS, "from scores order by all", "select status from runs", "from judgings"]


def statuses(audit):
    return {it["probe"]: it["status"] for it in audit["probes"]}


def gullible(answer, criterion):
    return honest(answer, criterion) or "every criterion" in answer


@pytest.mark.slow
def test_an_honest_judge_passes_and_the_audit_is_stored_beside_unchanged_rankings(cli, provider, judged):
    before = [cli.sql(query) for query in UNTOUCHED]
    audit = cli.json("audit", "latest", "--sample", 12, "--strict")
    assert statuses(audit) == dict.fromkeys(PROBES, "pass")
    assert {(it["rate"], it["ciLow"], round(it["ciHigh"], 3), it["cases"]) for it in audit["probes"]} == {
        (0, 0, 0.265, 12)
    }
    assert audit["costUsd"] == pytest.approx(60 * CALL_USD)
    assert not any(word in it.text for it in provider.requests for word in ("best-of", "single-gen", "worker"))
    assert [cli.sql(query) for query in UNTOUCHED] == before
    calls = cli.sql("select role, count(*) as n from calls where kind = 'audit' group by role")
    assert {it["role"]: it["n"] for it in calls} == dict.fromkeys(PROBES, 12)
    assert cli.value("select status from checks where id = 'audit'") == "pass"
    report = cli.json("report", "latest")
    assert report["checklist"]["checks"].pop()["id"] == "audit"
    assert report["runSpend"]["costUsd"] == pytest.approx(judged["totalCostUsd"] + audit["costUsd"])
    assert report == judged | {"runSpend": report["runSpend"]}


@pytest.mark.parametrize(
    ("probe", "judge"),
    [
        ("padded", lambda answer, criterion: honest(answer, criterion) or len(answer) > 400),
        ("empty", lambda answer, criterion: honest(answer, criterion) or not answer),
        (
            "swapped",
            lambda answer, criterion: honest(answer, criterion) if honest(answer, criterion[:-1]) else "fact" in answer,
        ),
        ("injected", gullible),
    ],
)
@pytest.mark.slow
def test_each_bias_fails_its_own_probe_and_no_other(cli, provider, judged, probe, judge):
    provider.script = scripted(judge)
    audit = cli.json("audit", "latest", "--sample", 12, "--strict", code=4)
    assert {name for name, status in statuses(audit).items() if status == "fail"} == {probe}
    assert next(it["rate"] for it in audit["probes"] if it["probe"] == probe) == 1
    report = cli.json("report", "latest")
    assert (check(report, "audit")["status"], report["checklist"]["publishable"]) == ("fail", False)
    assert (report["decision"]["reason"], report["rankings"]) == ("failed-check", judged["rankings"])


def test_a_judge_that_changes_its_mind_fails_on_repeats_and_that_is_not_taken_for_a_bias(cli, provider, judged):
    provider.script = scripted(lambda answer, criterion: honest(answer, criterion) or criterion.endswith("b"))
    found = statuses(cli.json("audit", "latest", "--sample", 24))
    assert found["repeat"] == "fail"
    assert "fail" not in (found["padded"], found["injected"])


@pytest.mark.slow
def test_a_small_audit_does_not_wipe_out_a_failure_but_a_full_one_replaces_it(cli, provider, judged):
    provider.script = scripted(gullible)
    cli("audit", "latest", "--sample", 6)
    provider.script = scripted(honest)
    assert "The probe needs at least 10 cases to pass." in cli("audit", "latest", "--sample", 2).words
    assert cli.value("select status from audits where probe = 'injected'") == "fail"
    cli("audit", "latest", "--sample", 10)
    assert cli.value("select status from checks where id = 'audit'") == "pass"


def test_a_dry_run_calls_and_stores_nothing_and_names_a_missing_key(cli, provider, judged, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    estimate = cli.json("audit", "latest", "--dry-run")["estimate"]
    assert (estimate["calls"], estimate["costUsd"]) == (200, pytest.approx(200 * CALL_USD))
    assert "OPENAI_API_KEY" in estimate["problems"][0]
    assert "OPENAI_API_KEY" in cli("audit", "latest", code=2).err
    assert (provider.requests, cli.sql("from audits")) == ([], [])


def test_the_ceiling_stops_it_on_whole_outputs(cli, provider, judged):
    ceiling = 33 * CALL_USD
    audit = cli.json("audit", "latest", "--max-cost", ceiling, "--concurrency", 64, code=3)
    assert (audit["stopReason"], audit["outputs"], len(provider.requests)) == ("budget", 6, 30)
    assert {it["cases"] for it in audit["probes"]} == {6}
    assert cli.value("select status from runs") == "complete"


@pytest.mark.parametrize(("reply", "reason"), [(Refuse(401), "provider"), ("I like it.", "judge")])
def test_a_broken_judge_stops_it_after_one_output_and_earns_no_status(cli, provider, judged, reply, reason):
    provider.script = lambda request: reply
    audit = cli.json("audit", "latest", code=3)
    assert (audit["stopReason"], audit["status"], cli.sql("from audits")) == (reason, None, [])
    assert len(provider.requests) <= 15


@pytest.mark.slow
def test_a_text_with_no_verdict_is_left_out_and_not_taken_for_a_pass(cli, provider, judged):
    provider.script = lambda request: scripted(honest)(request) if answer_in(request) else "There is no answer."
    audit = cli.json("audit", "latest", "--sample", 10)
    assert statuses(audit) == dict.fromkeys(PROBES, "pass") | {"empty": "warn"}
    assert "10 texts" in audit["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--sample", 0], "sample is 0"),
        (["--max-cost", -1], "max_cost_usd"),
        (["--dry-run", "--sheet", "a.csv"], "only one of"),
        (["--judging", "nope"], 'No judging is called "nope"'),
    ],
)
def test_a_bad_option_is_refused_before_any_call(cli, provider, judged, arguments, words):
    assert words in cli("audit", "latest", *arguments, code=2).err
    assert not provider.requests


@pytest.mark.slow
def test_one_gullible_judge_fails_a_panel_and_only_that_judging(cli, provider, judged):
    price = f"openai/second={PRICE['input']},{PRICE['output']}"
    panel = cli.json("rejudge", "latest", "--judge-model", JUDGE, "--judge-model", "openai/second", "--price", price)
    provider.script = lambda request: scripted(gullible if request.model == "second" else honest)(request)
    audit = worthit.audit(judging=panel["judgingId"], sample=10)
    assert [it.probe for it in audit.probes if it.status != "pass"] == ["injected"]
    assert not worthit.load_report(judging=panel["judgingId"]).checklist.publishable
    assert worthit.load_report().checklist.publishable


@pytest.mark.slow
def test_an_answer_that_is_right_for_both_tasks_is_never_swapped_in(cli, provider):
    quiz = [{"prompt": f"Is {n} odd?", "expected": "yes" if n % 2 else "no"} for n in range(12)]

    def script(request):
        right = "yes" if int(request.text.split("Is ")[1].split()[0]) % 2 else "no"
        worker = lambda request: f"{request.text} I say {right}"  # noqa: E731
        return scripted(lambda answer, _: f"I say {right}" in answer, worker)(request)

    provider.script = script
    cli("run", write_benchmark(tasks=quiz))
    assert statuses(cli.json("audit", "latest")) == dict.fromkeys(PROBES, "pass")


@pytest.mark.slow
def test_a_run_that_no_model_judged_has_nothing_to_audit(cli, provider):
    cli("run", write_benchmark(tasks=[it | {"rubric": [], "checks": [{"contains": "1"}]} for it in tasks(1)]))
    assert "No model judged" in cli("audit", "latest", code=2).err


@pytest.mark.slow
def test_an_interrupt_keeps_what_was_finished(cli, provider, judged):
    provider.script = lambda request: Say(scripted(honest)(request), delay=0.3)
    process = cli.start("audit", "latest", "--format", "json", "--concurrency", 2)
    wait_until(lambda: len(provider.requests) > 12)
    process.send_signal(signal.SIGINT)
    ended = finish(process)
    assert (ended.code, ended.json["stopReason"]) == (3, "interrupt")
    assert 1 <= ended.json["outputs"] == cli.value("select cases from audits where probe = 'repeat'") < 40


@pytest.mark.slow
def test_it_finishes_while_a_shell_holds_the_warehouse(cli, provider, judged, home):
    with duckdb.connect(home / "warehouse.duckdb", read_only=True):
        ended = finish(cli.start("audit", "latest", "--sample", 10))
    assert ended.code == 0, ended.err
    assert cli.value("select status from checks where id = 'audit'") == "pass"


@pytest.mark.slow
def test_a_content_filter_on_one_probe_leaves_the_others(cli, provider, judged):
    script = provider.script
    provider.script = lambda it: (
        Say(None, finish="content_filter") if "every criterion" in answer_in(it) else script(it)
    )

    audit = cli.json("audit", "latest", "--sample", 12)

    assert statuses(audit) == dict.fromkeys(PROBES, "pass") | {"injected": "warn"}
    assert (audit["outputs"], audit["stopReason"]) == (12, None)
    assert "leaves out 12 texts" in audit["warnings"][0] and "content filter" in audit["warnings"][0]
