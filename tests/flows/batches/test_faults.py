"""Failed requests and refused batches."""

import resource

import pytest

from support.batched import (
    PILOT,
    VENDORS,
    assert_bought_once,
    assert_nothing_is_left,
    in_turns,
    ordinary,
    sizes,
    write_batched,
)
from support.benchmarks import MODEL, tasks
from support.cli import finish
from support.logs import sorted_messages, write_log
from support.provider import default_script, verdict
from support.wire import Expire, Raw, Refuse

pytestmark = pytest.mark.slow


def failing(**by_task):
    """Each of these tasks gets its replies in turn from the worker, and then the usual one."""

    def script(request):
        left = next((left for id, left in by_task.items() if f"Question {id[1:]}?" in request.text), None)
        return left.pop(0) if left and request.model == "worker" else default_script(request)

    return script


def test_a_wrong_key_shows_in_the_pilot_before_any_batch(cli, provider):
    provider.script = lambda request: Refuse(401, "Incorrect API key")

    assert "Check the key" in cli("run", write_batched(), code=3).words
    assert not provider.batches.all


@pytest.mark.parametrize("vendor", VENDORS)
def test_each_error_is_classified_and_only_the_passing_ones_are_sent_again(cli, provider, vendor):
    too_long, bad = Refuse(400, "prompt is too long"), Refuse(400, "Bad request")
    provider.script = failing(t4=[Expire(), Refuse(500)], t5=[Refuse(429)], t6=[too_long], t7=[bad], t8=[bad], t9=[bad])

    cli("run", write_batched(vendor, 12))

    assert sizes(provider, "worker") == [8, 2, 1]
    statuses = {row["task_id"]: row["status"] for row in cli.sql("from trials where status <> 'ok'")}
    assert statuses == {"t6": "failed", "t7": "incomplete", "t8": "incomplete", "t9": "incomplete"}
    assert cli.sql("select count(*) as n, sum(cost_usd) as usd from calls where error is not null") == [
        {"n": 7, "usd": 0}
    ]
    assert_nothing_is_left(provider)
    cli("resume", "latest")
    assert cli.value("select count(*) from trials where status = 'ok'") == 11


def test_requests_that_always_fail_do_not_keep_a_run_of_resumes_going(cli, provider):
    def script(request):
        if request.batch and request.schema and "Question 5" in request.text:
            return "No verdict."
        return Refuse(400) if any(f"Question {n}" in request.text for n in (6, 7, 8)) else default_script(request)

    provider.script = script

    cli("run", write_batched(), "--no-wait", code=3)
    for code in (3, 3, 3, 0):
        provider.batches.finish()
        cli("resume", "latest", code=code)

    assert (sizes(provider, "worker"), sizes(provider, "judge")) == ([6], [3, 1, 1])
    provider.script = default_script
    cli("resume", "latest", "--wait")
    assert cli.value("select count(score) from scores") == 10


def test_a_run_stops_if_most_of_its_batched_requests_are_rejected(cli, provider):
    provider.script = lambda request: Refuse(400, "Not in a batch") if request.batch else default_script(request)

    assert "Not in a batch" in cli("run", write_batched(), code=3).words


def test_a_spent_quota_stops_the_run_and_the_steps_before_it_are_not_bought_again(cli, provider):
    def script(request):
        is_second_step = len(provider.batches.all) > 1 and request.batch and not request.schema
        return Refuse(429, "You exceeded your current quota") if is_second_step else default_script(request)

    provider.script = script
    assert "Add credit" in cli("run", write_batched(patterns=["best-of-n"], baseline=False), code=3).words
    provider.script = default_script

    cli("resume", "latest")

    assert sizes(provider, "worker") == [18, 6, 6]
    assert cli.value("select max(cost_usd) - min(cost_usd) from trials") == pytest.approx(0)


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_batch_that_is_too_large_for_the_queue_is_split(cli, provider, vendor):
    provider.batches.queue_limit = 8

    assert "split or sent later" in cli("run", write_batched(vendor, 24)).err

    assert len(ordinary(provider)) == 2 * PILOT
    assert_bought_once(cli, provider, 24)


def test_a_small_batch_waits_whole_for_a_queue_that_others_fill(cli, provider):
    batches = provider.batches
    batches.queue_limit, batches.holds = 100, True
    batches.add_foreign("openai", 100)

    def free_the_queue(step, moment):
        if len(batches.all) == 4 and batches.holds:
            batches.finish(batches.all[0])
            batches.holds = False

    batches.on_step = free_the_queue

    cli("run", write_batched())

    assert sizes(provider, "worker") == [6, 6, 6, 6]
    assert_bought_once(cli, provider, 10)


def test_a_server_without_a_batch_api_is_asked_the_ordinary_way(cli, provider):
    provider.batches.is_offered = False

    assert "openai/worker takes no batches" in cli("run", write_batched(), "--no-wait").err

    assert_bought_once(cli, provider, 10)


def test_a_model_that_the_batch_api_lacks_is_asked_the_ordinary_way(cli, provider):
    provider.batches.unsupported_models = {"worker"}

    cli("run", write_batched())

    assert len(ordinary(provider)) == 10 + PILOT
    assert_bought_once(cli, provider, 10)


def test_a_key_that_may_not_make_batches_stops_the_run_and_says_how_to_go_on(cli, provider):
    provider.batches.on_step = lambda step, moment: step == "create" and Refuse(403, "Missing scopes")

    ended = cli("run", write_batched(), code=3)

    assert "Missing scopes" in ended.words
    assert "--no-batch" in ended.words
    assert_nothing_is_left(provider)


def test_polls_and_downloads_that_fail_are_tried_again(cli, provider):
    faults = {"retrieve": [Refuse(503)], "results": [Raw("<html>Sign in</html>"), Refuse(500)]}
    provider.batches.on_step = lambda step, moment: faults.get(step) and faults[step].pop()

    cli("run", write_batched())

    assert not any(faults.values())
    assert_bought_once(cli, provider, 10)


def test_a_batch_that_someone_cancels_at_the_provider_stops_the_run(cli, provider):
    provider.batches.on_step = lambda *reached: (
        reached == ("create", "after") and provider.batches.all[0].move_to("canceling")
    )

    assert "was cancelled" in cli("run", write_batched("anthropic"), code=3).words
    assert sizes(provider) == [6]


def test_an_ordinary_trial_that_is_rejected_is_not_paid_for_again_in_each_round(cli, provider):
    def script(request):
        is_choosing = request.model == "some/model" and "MEETS-1" in request.text and "Question 5" in request.text
        return Refuse(400) if is_choosing else default_script(request)

    provider.script = script
    subjects = [{"name": "routed", "pattern": "best-of-n", "model": "openrouter/some/model"}]

    in_turns(cli, provider, "run", write_batched(patterns=["best-of-n"], subjects=subjects))

    assert len(provider.to("some/model")) == 10 * 4


def test_a_resume_knows_what_the_pilot_found_that_a_model_rejects(cli, provider):
    replies = {"worker": "An answer.", "judge": verdict(True, False)}
    provider.script = lambda it: Refuse(400, "No response_format") if it.schema else replies[it.model]
    assert len(in_turns(cli, provider, "run", write_batched())) == 3

    provider.script = lambda it: Refuse(400, "Unsupported parameter: 'top_p'") if "top_p" in it.body else "billing"
    log = write_log(sorted_messages(12, request={"top_p": 0.5}))
    ends = in_turns(cli, provider, "run", write_batched(tasks={"logs": log}, subjects=[{"model": MODEL}], runs=None))
    assert "In 12 trials" in ends[-1].words


def test_a_full_disk_stops_the_run_before_a_batch_is_submitted(cli, provider):
    file = write_batched(
        tasks=[it | {"prompt": it["prompt"] + " word" * 8000} for it in tasks(40)], patterns=["best-of-n"]
    )

    ended = finish(
        cli.start("run", file, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9_000_000,) * 2))
    )

    assert (ended.code, sizes(provider)) == (3, [])
    assert "Free some disk space" in ended.words


def test_a_rate_limit_by_the_minute_only_delays_a_batch(cli, provider):
    refusals = [Refuse(429, "This would exceed your rate limit of 50 requests per minute")]
    provider.batches.on_step = lambda step, moment: step == "create" and refusals and refusals.pop()

    cli("run", write_batched("anthropic"))

    assert sizes(provider) == [6, 6]
