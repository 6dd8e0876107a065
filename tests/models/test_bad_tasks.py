"""A fault that one task brings on leaves the rest of the run alone."""

import pytest

from support.benchmarks import MODEL, PRICE, check, stat, tasks, write_benchmark
from support.cases import is_judge, trials_by_case, write_cases
from support.provider import default_script
from support.wire import Raw, Refuse, Say, Silence, try_again

LASTING = {"500": try_again(500, "Tokenizer crashed"), "400": Refuse(400, "Tokenizer crashed")}


def failing(fault, *numbers, model="worker"):
    def script(request):
        is_bad = request.model == model and any(f"Question {number}?" in request.text for number in numbers)
        return fault if is_bad else default_script(request)

    return script


@pytest.mark.parametrize(
    ("fault", "bad", "ceiling"),
    [("500", 20, None), *(pytest.param("400", *case, marks=pytest.mark.slow) for case in [(0, 10), (50, None)])],
)
@pytest.mark.slow
def test_the_rest_finishes_and_the_report_names_the_task(cli, provider, fault, bad, ceiling):
    provider.script = failing(LASTING[fault], bad)

    report = cli.json("run", write_benchmark(tasks=tasks(51), max_cost_usd=ceiling))

    assert (report["status"], stat(report, "single-generator")["scoredTrials"]) == ("complete", 50)
    assert check(report, "complete")["status"] == "warn"
    [warning] = report["warnings"]
    assert f"On t{bad}, {MODEL} failed" in warning and "Tokenizer crashed" in warning
    assert "provider is back" not in warning and "params" not in warning
    assert cli.sql("select task_id from trials where status = 'incomplete'") == [{"task_id": f"t{bad}"}]

    assert cli.json("resume", "latest")["status"] == "complete"
    provider.script = default_script
    assert cli.json("resume", "latest")["warnings"] == []


def test_a_task_that_the_judge_rejects_is_unscored(cli, provider):
    provider.script = failing(LASTING["400"], 0, model="judge")

    report = cli.json("run", write_benchmark(tasks=tasks(10), max_cost_usd=10))

    assert (stat(report, "single-generator")["scoredTrials"], report["status"]) == (9, "complete")
    assert "on t0." in report["warnings"][0] and "Tokenizer crashed" in report["warnings"][0]


@pytest.mark.parametrize(
    ("fault", "model"),
    [
        ("500", "worker"),
        ("400", "judge"),
        *(pytest.param(*case, marks=pytest.mark.slow) for case in [("400", "worker"), ("500", "judge")]),
    ],
)
@pytest.mark.slow
def test_a_fault_that_hits_every_request_still_stops_the_run(cli, provider, fault, model):
    provider.script = failing(LASTING[fault], *range(10, 200), model=model)

    report = cli.json("run", write_benchmark(tasks=tasks(200), concurrency=2), code=3)

    assert report["stopReason"] == "provider"
    assert cli.value("select count(*) from trials") <= 10 + 3 + 4 * 2


@pytest.mark.slow
def test_a_resume_does_the_other_tasks_before_those_that_stopped_it(cli, provider):
    provider.script = failing(LASTING["400"], 0, 1, 2)
    cli("run", write_benchmark(tasks=tasks(10), max_cost_usd=10), code=3)

    assert stat(cli.json("resume", "latest"), "single-generator")["scoredTrials"] == 7


def test_a_filtered_prompt_is_an_answer_and_a_filtered_verdict_is_none(cli, provider):
    filters = {
        "deepseek": Refuse(400, "Content Exists Risk", "invalid_request_error"),
        "openai": Refuse(400, "This content was flagged for possible biological risk.", "bio_policy"),
    }
    answers = {name: [refusal] for name, refusal in filters.items()}
    cli("run", write_cases(provider, "openai", answers, {"in-judge": [filters["deepseek"]]}, usual=True))

    trials = trials_by_case(cli)
    assert [(trials[name]["status"], trials[name]["limiter"]) for name in filters] == [("ok", "filtered")] * 2
    assert trials["in-judge"]["score"] is None and "content filter" in trials["in-judge"]["judge_error"]


def test_a_malformed_tool_call_is_tried_again_and_then_fails_the_trial(cli, provider):
    groq = Refuse(400, "Failed to call a function. Please adjust your prompt.", "tool_use_failed")
    ollama = Raw({"error": "error parsing tool call: raw='{', err=unexpected end of JSON input"}, 500)
    answers = {"groq": [groq, "An answer."], "ollama": [ollama, "An answer."], "always": [groq]}
    cli("run", write_cases(provider, "openai", answers, max_calls=3))

    trials = trials_by_case(cli)
    assert [trials[name]["output"] for name in ("groq", "ollama")] == ["An answer."] * 2
    assert (trials["always"]["score"], trials["always"]["limiter"]) == (0, "calls")
    assert len(provider.to("worker")) == 2 + 2 + 3


@pytest.mark.slow
def test_a_provider_that_hangs_gives_no_score_but_a_slow_subject_does(cli, provider):
    slow = Say(None, tool_calls=[("calculator", {"expression": "1"})])

    def script(request):
        if is_judge(request) or "Question 0?" in request.text:
            return default_script(request)
        return slow if "Question 2?" in request.text and len(request.body["messages"]) == 1 else Silence()

    provider.script = script
    listed = [task | {"tools": ["calculator"]} for task in tasks(3)]
    cli("run", write_benchmark(tasks=listed, trial_timeout_s=1.5, models={MODEL: {"price": PRICE}}))

    assert [(row["status"], row["score"]) for _, row in sorted(trials_by_case(cli).items())] == [
        ("ok", 0.5),
        ("incomplete", None),
        ("failed", 0),
    ]


def test_an_outage_after_the_last_block_has_started_stops_the_run(cli, provider):
    provider.script = failing(LASTING["400"], *range(4, 20))

    assert "Tokenizer crashed" in cli("run", write_benchmark(tasks=tasks(20), concurrency=64), code=3).words


@pytest.mark.slow
def test_a_suite_of_two_tasks_notices_an_outage(cli, provider):
    provider.script = lambda request: LASTING["400"] if len(provider.requests) > 8 else default_script(request)

    cli("run", write_benchmark(runs=50, concurrency=2), code=3)

    assert len(provider.requests) < 20


@pytest.mark.slow
def test_several_slow_failures_that_end_last_are_still_their_tasks_own(cli, provider):
    provider.script = failing(Refuse(400, "Tokenizer crashed", delay=2), 10, 11, 12, 13)

    assert stat(cli.json("run", write_benchmark(tasks=tasks(20))), "single-generator")["scoredTrials"] == 16


@pytest.mark.slow
def test_a_panel_keeps_the_other_votes_but_not_a_judge_that_rejects_everything(cli, provider):
    file = write_benchmark(tasks=tasks(40), judge_model=["openai/judge", "openai/second"], concurrency=2)
    provider.script = failing(LASTING["400"], 0, model="second")
    assert stat(cli.json("run", file), "single-generator")["scoredTrials"] == 40

    provider.script = failing(LASTING["400"], *range(40), model="second")
    assert cli.json("run", file, code=3)["stopReason"] == "judge"
