import itertools
import random
import threading
import time
from collections import Counter
from email.utils import formatdate

import pytest

from support.benchmarks import MODEL, PRICE, stat, tasks, write_benchmark
from support.cases import (
    ANTHROPIC_IS_SLOW,
    FORMATS,
    calls_by_case,
    case_of,
    is_judge,
    trials_by_case,
    write_cases,
    write_for,
)
from support.provider import default_script, verdict
from support.wire import Hangup, Raw, Refuse, Say, Silence, Torn, try_again

REFUSED = {f"status-{status}": Refuse(status, "ERROR-TEXT") for status in (408, 409, 429, 500, 502, 503, 504)} | {
    "overloaded": Refuse(529, "ERROR-TEXT", "overloaded_error"),
    "gateway-page": Raw("<html>ERROR-TEXT</html>", 502, {"Content-Type": "text/html"}),
    "limit-by-the-minute": Refuse(429, "You exceeded your current quota. ERROR-TEXT. Please retry in 1s."),
}
BROKEN = {
    "dropped": Hangup(),
    "torn": Torn(),
    "no-choices": Raw({"id": "reply", "choices": []}),
    "empty-object": Raw({}),
    "empty-body": Raw(""),
    "html": Raw("<html>ERROR-TEXT</html>", headers={"Content-Type": "text/html"}),
    "error": Refuse(200, "ERROR-TEXT"),
    "error-without-code": Raw({"error": {"message": "ERROR-TEXT"}}),
    "error-with-400": Raw({"error": {"message": "ERROR-TEXT", "code": 400}}),
    "error-as-text": Raw({"error": "ERROR-TEXT"}),
}
BROKEN_OFF = {name: Say("ERROR-TEXT", finish=name) for name in ("network_error", "abort")} | {
    "ends-in-error": Say("ERROR-TEXT", finish="error")
}


@pytest.mark.parametrize("vendor", [*ANTHROPIC_IS_SLOW, pytest.param("openrouter", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_passing_faults_are_retried_recorded_and_never_graded(cli, provider, vendor):
    faults = REFUSED | BROKEN | ({} if vendor == "anthropic" else BROKEN_OFF)
    answers = {name: [fault, "An answer."] for name, fault in faults.items()}
    verdicts = {name: [fault, verdict(True, False)] for name, fault in faults.items()}
    cli("run", write_cases(provider, vendor, answers, verdicts))

    trials = trials_by_case(cli)
    assert {name: (it["output"], it["score"]) for name, it in trials.items()} == dict.fromkeys(
        faults, ("An answer.", 0.5)
    )
    assert Counter(map(case_of, provider.requests)) == dict.fromkeys(faults, 4)
    assert not any("ERROR-TEXT" in request.text for request in provider.requests)
    for kind in ("subject", "judge"):
        for name, (failed, answered) in calls_by_case(cli, kind).items():
            assert failed["error"] and failed["response"] is None and answered["error"] is None, name
            # Only a refusal is known to be free.
            assert (failed["cost_usd"] == 0) == (name in REFUSED), name


@pytest.mark.parametrize(
    ("vendor", "max_retries", "fault"),
    [
        pytest.param("openai", 0, try_again(500), marks=pytest.mark.slow),
        ("anthropic", 4, try_again(529)),
        pytest.param("openai", 4, try_again(429), marks=pytest.mark.slow),
        pytest.param("anthropic", 0, try_again(500), marks=pytest.mark.slow),
        pytest.param("openai", 1, Hangup(), marks=pytest.mark.slow),
        pytest.param("anthropic", 1, Hangup(), marks=pytest.mark.slow),
    ],
)
def test_a_provider_that_stays_down_gets_exactly_max_retries(cli, provider, vendor, max_retries, fault):
    ended = cli("run", write_cases(provider, vendor, {"down": [fault]}, settings={"max_retries": max_retries}), code=3)

    assert len(provider.requests) == len(calls_by_case(cli)["down"]) == max_retries + 1
    assert cli.sql("select status, score from trials left join scores using (trial_id)") == [
        {"status": "incomplete", "score": None}
    ]
    assert "Wait until the provider is back" in ended.words
    assert ("keeps failing, and is being retried" in ended.err) == (max_retries == 4)


@pytest.mark.slow
@pytest.mark.parametrize("vendor", FORMATS)
def test_waiting_honours_retry_after_and_is_not_the_trials_time(cli, provider, vendor):
    until = time.time() + 12
    waits = {
        "seconds": Refuse(429, headers={"Retry-After": 4}),
        "milliseconds": Refuse(503, headers={"retry-after-ms": 4000}),
        "date": Refuse(429, headers={"Retry-After": formatdate(until + 1, usegmt=True)}),
        "nonsense": Refuse(429, headers={"Retry-After": "soon"}),
    }
    answers = {name: [wait, "An answer."] for name, wait in waits.items()}
    cli("run", write_cases(provider, vendor, answers, trial_timeout_s=3))

    arrivals = {name: [it.arrived for it in provider.to("worker") if case_of(it) == name] for name in waits}
    assert all(arrivals[name][1] - arrivals[name][0] >= 4 for name in ("seconds", "milliseconds"))
    assert arrivals["date"][1] >= time.monotonic() - (time.time() - until)
    assert {it["status"] for it in trials_by_case(cli).values()} == {"ok"}


@pytest.mark.slow
@pytest.mark.parametrize("vendor", FORMATS)
def test_a_request_that_times_out_is_retried_at_unknown_cost(cli, provider, vendor):
    answers = {"late": [Silence(), Silence(), "An answer."]}
    ended = cli("run", write_cases(provider, vendor, answers, settings={"timeout_s": 2}, trial_timeout_s=3.5))

    assert [call["cost_usd"] for call in calls_by_case(cli)["late"]] == [None, None, 0.002]
    assert trials_by_case(cli)["late"]["score"] == 0.5
    assert "Spend: at least $0.004" in ended.words


@pytest.mark.parametrize("vendor", ANTHROPIC_IS_SLOW)
@pytest.mark.slow
def test_a_third_of_requests_refused_changes_no_score(cli, provider, vendor):
    def steady(request):
        if is_judge(request):
            return default_script(request)
        return ["MEETS-1", "MEETS-1 MEETS-2", "Neither."][int(request.text.split("Question ")[1][0]) % 3]

    def flaky(request):
        return try_again(dice.choice([408, 429, 500, 503, 529])) if dice.random() < 1 / 3 else steady(request)

    dice = random.Random(3)
    file = write_for(vendor, {"max_retries": 20}, tasks=tasks(6), runs=2, patterns=["self-refine"])
    provider.script = flaky
    report = cli.json("run", file)

    scores = cli.sql(
        "select task_id, list(distinct score) as scores from trials join scores using (trial_id) group by 1"
    )
    assert {it["task_id"]: it["scores"] for it in scores} == {f"t{n}": [[0.5, 1, 0][n % 3]] for n in range(6)}
    assert stat(report, "self-refine")["scoredTrials"] == stat(report, "single-generator")["scoredTrials"] == 12
    assert cli.value("select count(*) from calls") == len(provider.requests)
    assert cli.value("select count(error) / count(*) from calls") > 0.2
    assert report["totalCostUsd"] == pytest.approx(0.002 * cli.value("select count(*) from calls where error is null"))


@pytest.mark.slow
def test_requests_per_minute_spaces_every_try_and_is_not_the_trials_time(cli, provider):
    answers = {f"t{n}": [try_again(), "An answer."] for n in range(4)}
    models = {MODEL: {"requests_per_minute": 60}}
    cli("run", write_cases(provider, "openai", answers, models=models, trial_timeout_s=3))

    sent = [it["at"] for it in cli.sql("select epoch(started_at) as at from calls where kind = 'subject' order by 1")]
    assert len(sent) == 8
    assert min(later - earlier for earlier, later in itertools.pairwise(sent)) > 0.9
    assert {it["status"] for it in trials_by_case(cli).values()} == {"ok"}


@pytest.mark.parametrize("trouble", ["slow", pytest.param("throttled", marks=pytest.mark.slow)])
def test_one_model_in_trouble_does_not_hold_up_another(cli, provider, trouble):
    other_is_done = threading.Event()

    def script(request):
        if len(provider.to("other")) == 2:
            other_is_done.set()
        if request.model == "worker" and not other_is_done.wait(60 if trouble == "slow" else 0):
            return Refuse(429 if trouble == "throttled" else 400)
        return default_script(request)

    provider.script = script
    models = {MODEL: {"price": PRICE}}
    report = cli.json("run", write_benchmark(concurrency=1, baseline_models=["anthropic/other"], models=models))

    assert stat(report, "single-generator")["successfulTrials"] == stat(report, "pure-other")["successfulTrials"] == 2
