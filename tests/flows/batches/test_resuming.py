"""Nothing that was paid for is lost or bought twice, however a command ends."""

import signal

import pytest

from support.batched import PILOT, VENDORS, assert_bought_once, assert_nothing_is_left, ordinary, sizes, write_batched
from support.benchmarks import CALL_USD
from support.cli import finish, wait_until
from support.provider import fair_judge
from support.wire import Hangup, Refuse

pytestmark = pytest.mark.slow

STEPS = [("create", "before"), ("create", "after"), ("retrieve", "after"), ("results", "after"), ("delete", "before")]
KILLS = {"openai": [("upload", "before"), *STEPS, ("delete", "after")], "anthropic": [*STEPS, ("delete", "after")]}


def run_until_killed(cli, provider, command, step, moment):
    def kill(*reached):
        if reached == (step, moment) and process.poll() is None:
            process.kill()
            process.wait()
            return Hangup()
        return None

    provider.batches.on_step = kill
    process = cli.start(*command)
    assert finish(process).code == -signal.SIGKILL


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_kill_at_each_step(cli, provider, vendor):
    command = ["run", write_batched(vendor)]
    for step, moment in KILLS[vendor]:
        run_until_killed(cli, provider, command, step, moment)
        command = ["resume", "latest"]

    cli("resume", "latest")

    assert sizes(provider) == [6, 6]
    assert_bought_once(cli, provider, 10)


def test_a_kill_while_results_are_being_stored(cli, provider, home):
    run_until_killed(cli, provider, ["run", write_batched()], "delete", "before")
    [journal] = home.glob("journals/*.jsonl")
    lines = journal.read_bytes().splitlines(keepends=True)
    assert b'"table":"calls"' in lines[-4]
    journal.write_bytes(b"".join(lines[:-4]))

    cli("resume", "latest")

    assert_bought_once(cli, provider, 10)


def test_a_batch_without_a_name_is_told_from_others_of_its_size_which_are_left_alone(cli, provider):
    batches = provider.batches
    batches.holds, batches.page_size = True, 1
    older = batches.add_foreign("anthropic", 6)
    run_until_killed(cli, provider, ["run", write_batched("anthropic")], "create", "after")
    own, newer = batches.all[-1], batches.add_foreign("anthropic", 6)

    assert "was not cancelled" in cli("resume", "latest", "--cancel", code=3).words
    batches.finish(newer)
    cli("resume", "latest", "--no-wait", code=3)
    assert sizes(provider) == [6]
    batches.finish(own)
    cli("resume", "latest", code=3)
    batches.finish(batches.all[-1])
    cli("resume", "latest")

    assert_bought_once(cli, provider, 10)
    assert (older.status, newer.is_deleted) == ("in_progress", False)


@pytest.mark.parametrize(("vendor", "moment"), [("openai", "before"), ("anthropic", "after")])
def test_a_submission_whose_reply_is_lost(cli, provider, vendor, moment):
    losses = [Refuse(502)]
    provider.batches.on_step = lambda *reached: losses and reached == ("create", moment) and losses.pop()

    cli("run", write_batched(vendor))

    assert not losses
    assert_bought_once(cli, provider, 10)


def test_without_waiting_each_resume_collects_what_is_ready_and_submits_the_next_round(cli, provider):
    provider.batches.holds = True

    report = cli.json("run", write_batched(), "--no-wait", code=3)
    assert (report["stopReason"], sizes(provider)) == ("waiting", [6])
    cli("resume", "latest", code=3)
    assert sizes(provider) == [6]
    provider.batches.finish()
    cli("resume", "latest", code=3)
    assert sizes(provider) == [6, 6]
    provider.batches.holds = False
    cli("resume", "latest", "--wait")

    assert len(ordinary(provider)) == 2 * PILOT
    assert_bought_once(cli, provider, 10)


def test_each_round_can_be_on_a_new_machine(cli, provider, tmp_path, monkeypatch):
    monkeypatch.setenv("WORTHIT_REMOTE", str(tmp_path / "remote"))
    cli("run", write_batched(), "--no-wait", code=3)

    for code in (3, 0):
        provider.batches.finish()
        monkeypatch.setenv("WORTHIT_HOME", str(tmp_path / f"machine-{code}"))
        cli("pull")
        cli("resume", "latest", code=code)

    assert_bought_once(cli, provider, 10)


def test_ctrl_c_leaves_the_batch_running_and_says_so(cli, provider):
    provider.batches.holds = True
    process = cli.start("run", write_batched())
    wait_until(lambda: provider.batches.all and provider.batches.all[0].looks, process=process)

    process.send_signal(signal.SIGINT)
    ended = finish(process)

    assert ended.code == 3
    assert "still running" in ended.words
    assert "--cancel" in ended.words
    assert provider.batches.all[0].is_open
    provider.batches.holds = False
    cli("resume", "latest")
    assert_bought_once(cli, provider, 10)


@pytest.mark.parametrize("vendor", VENDORS)
def test_cancelling_keeps_what_was_finished_and_asks_nothing_new(cli, provider, vendor):
    provider.batches.holds = True
    cli("run", write_batched(vendor), "--no-wait", code=3)
    provider.batches.work_on(provider.batches.all[0], 2)

    ended = cli("resume", "latest", "--cancel", code=3)

    assert "were cancelled" in ended.words
    assert (sizes(provider), len(provider.requests)) == ([6], 2 * PILOT + 2)
    assert cli.value("select count(*) from trials where status = 'ok'") == PILOT + 2
    assert cli.sql("select status, cost_usd from batches") == [{"status": "cancelled", "cost_usd": CALL_USD}]
    assert_nothing_is_left(provider)
    assert "nothing to cancel" in cli("resume", "latest", "--cancel", code=3).err
    cli("resume", "latest", "--no-batch")
    assert sizes(provider) == [6]
    assert_bought_once(cli, provider, 10)


def test_cancelling_does_not_hang_while_the_provider_is_down(cli, provider):
    cli("run", write_batched(), "--no-wait", code=3)
    provider.batches.on_step = lambda step, moment: Refuse(503)

    assert "Cancel again later" in cli("resume", "latest", "--cancel", code=3).words
    assert "paid for again" in cli("run", write_batched(), "--reuse", "latest", code=2).err


def test_a_judging_that_is_promoted_meanwhile_collects_the_trials_and_cancels_only_its_own_verdicts(cli, provider):
    provider.batches.holds = True
    cli("run", write_batched(), "--no-wait", code=3)
    judging_id = cli.json("rejudge", "latest", "--judge-model", "anthropic/other", "--promote")["judgingId"]
    provider.batches.finish()
    cli("resume", "latest", code=3)

    cli("resume", "latest", "--cancel", "--judging", judging_id, code=3)

    assert len(provider.to("worker")) == 10
    assert [batch.model for batch in provider.batches.all if batch.is_open] == ["judge"]


def test_a_batch_that_the_provider_does_not_know_is_not_bought_again_until_the_user_gives_it_up(cli, provider):
    cli("run", write_batched(), "--no-wait", code=3)
    provider.batches.all.clear()

    assert "was not found" in cli("resume", "latest", code=3).words
    assert sizes(provider) == []
    cli("resume", "latest", "--cancel", code=3)
    cli("resume", "latest", "--wait")

    assert cli.value("select list(status order by started_at) from batches") == ["lost", "completed", "completed"]


def test_files_that_could_not_be_deleted_are_deleted_by_a_resume(cli, provider):
    provider.batches.on_step = lambda step, moment: step == "delete" and Refuse(503)
    assert "could not be deleted" in cli("run", write_batched()).err
    provider.batches.on_step = lambda step, moment: None

    cli("resume", "latest")

    assert_bought_once(cli, provider, 10)


def test_many_runs_share_each_round(cli, provider):
    def finish_when_all_wait(step, moment):
        if sum(batch.is_open for batch in provider.batches.all) == 3:
            provider.batches.finish()

    for _ in range(3):
        cli("run", write_batched(batch=None))
    provider.script = lambda it: "Hm." if "Question 7" in it.text and "not be used" not in it.text else fair_judge(it)
    provider.batches.holds, provider.batches.on_step = True, finish_when_all_wait

    process = cli.start("rejudge", "--name", "bench", "--judge-model", "anthropic/claude-haiku-4-5", "--batch")

    assert (finish(process).code, sizes(provider)) == (0, [6, 6, 6, 1, 1, 1])
    # Haiku's listed prices are $1 and $5 for a million tokens.
    assert cli.value("select max(cost_usd) from calls where batch_id is not null") == pytest.approx(0.0001)


def test_a_judging_that_was_to_be_promoted_is_promoted_by_the_resume_that_finishes_it(cli, provider):
    cli("run", write_batched())
    provider.batches.all.clear()
    cli("rejudge", "latest")
    assert sizes(provider) == []

    judging_id = cli.json("rejudge", "latest", "--batch", "--no-wait", "--promote", code=3)["judgingId"]
    assert "already being re-judged" in cli("rejudge", "latest", "--batch", code=2).err
    provider.batches.finish()
    cli("resume", "latest")

    assert cli.value("select judging_id from judgings where is_default") == judging_id


def test_the_resume_that_finishes_a_gated_run_can_fail_on_its_regression(cli, provider):
    file = write_batched(count=20, judge_model="openrouter/judge", min_runs=1)
    cli("run", file, "--against", "accepted", "--no-batch")
    provider.script = lambda request: fair_judge(request) if request.schema else "Wrong"

    cli("run", file, "--against", "accepted", "--fail-on-regression", "--no-wait", code=3)
    provider.batches.finish()

    cli("resume", "latest", "--fail-on-regression", code=4)
    cli("run", write_batched(count=1))
    assert "started with --against" in cli("resume", "latest", "--fail-on-regression", code=2).err
