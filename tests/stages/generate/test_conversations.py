"""Tasks with a history, several turns or a simulated user."""

import json
from pathlib import Path

import pytest

import worthit
from support.benchmarks import CALL_USD, PRICE, stat, write_benchmark
from support.provider import fair_judge
from support.wire import Say
from worthit.patterns import default_registry

CHAT = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": "My cat is Tom."},
    {"role": "assistant", "content": "Noted."},
    {"role": "user", "content": "Who is my cat?"},
]
MODELS = {f"openai/{name}": {"price": PRICE} for name in ("worker", "judge", "user")}
USER = {"goal": "SECRET: get a refund", "model": "openai/user", "max_turns": 3}


def numbered_replies(request):
    return fair_judge(request) if request.schema else f"Reply {len(request.body['messages']) // 2 + 1}"


def test_every_pattern_has_the_history_in_view_in_each_of_its_calls(cli, provider):
    task = {"prompt": CHAT, "rubric": ["Says Tom"]}

    cli("run", write_benchmark(tasks=[task], patterns=list(default_registry())[1:]))

    assert all("My cat is Tom." in request.text and "Who is my cat?" in request.text for request in provider.requests)
    assert CHAT in [request.body["messages"] for request in provider.to("worker")]
    shown = cli("show", "--subject", "single-generator").words
    assert "User: My cat is Tom. Assistant: Noted. Prompt: Who is my cat?" in shown


@pytest.mark.slow
def test_turns_are_sent_in_order_and_the_judge_sees_all_but_checks_the_last_reply(cli, provider):
    provider.script = numbered_replies
    checks = [{"exact": "Reply 2"}, {"contains": "Reply 1", "weight": -1}]
    Path("tasks.jsonl").write_text(json.dumps({"question_id": 81, "turns": ["First?", "Second?"]}))

    report = cli.json("run", write_benchmark(tasks={"path": "tasks.jsonl", "rubric": ["Good"], "checks": checks}))
    cli("rejudge", "latest")

    said = ["First?", "Reply 1", "Second?"]
    assert [message["content"] for message in provider.to("worker")[1].body["messages"]] == said
    first, again = provider.to("judge")
    assert first.text == again.text
    assert sorted([*said, "Reply 2"], key=first.text.index) == [*said, "Reply 2"]
    assert stat(report, "single-generator")["mean"] == 0.5
    assert stat(report, "single-generator")["costUsd"] == pytest.approx(2 * CALL_USD)
    assert "User: First? Assistant: Reply 1 User: Second? Assistant: Reply 2" in cli("show").words


@pytest.mark.slow
def test_a_simulated_user_talks_until_its_goal_is_met_at_no_cost_to_the_subject(cli, provider):
    def script(request):
        if request.model != "user":
            return numbered_replies(request)
        return Say("[DONE]" if "Reply 2" in request.text else "Please help.", delay=0.4)

    provider.script = script

    report = cli.json("run", write_benchmark(tasks=[{"user": USER}], models=MODELS, max_cost_usd=1))

    assert [len(provider.to(model)) for model in ("user", "worker", "judge")] == [3, 2, 1]
    assert not any("SECRET" in request.text for request in provider.to("worker"))
    assert "SECRET" in provider.to("judge")[0].text
    assert stat(report, "single-generator")["costUsd"] == pytest.approx(2 * CALL_USD)
    assert report["totalCostUsd"] == pytest.approx(6 * CALL_USD)
    waited_ms = cli.value("select sum(duration_ms) from calls where kind = 'user'")
    assert stat(report, "single-generator")["meanLatencyMs"] < waited_ms


def test_a_simulated_user_stops_at_max_turns_and_counts_towards_the_ceiling(cli, provider):
    tasks = [{"prompt": f"Hello {n}", "user": USER, "checks": {"contains": "x"}} for n in range(4)]

    report = cli.json("run", write_benchmark(tasks=tasks, models=MODELS, max_cost_usd=10 * CALL_USD), code=3)

    assert [len(provider.to(model)) for model in ("user", "worker")] == [4, 6]
    assert report["stopReason"] == "budget"


def test_the_failure_of_a_simulated_user_is_never_the_subjects(cli, provider):
    provider.script = lambda request: "" if request.model == "user" and "Hello 0" in request.text else "x"
    tasks = [{"id": n, "prompt": f"Hello {n}", "user": USER, "checks": {"contains": "x"}} for n in range(6)]

    report = cli.json("run", write_benchmark(tasks=tasks, models=MODELS))

    assert (stat(report, "single-generator")["mean"], stat(report, "single-generator")["trials"]) == (1, 5)
    assert "The simulated user, openai/user, did not write a complete message" in " ".join(report["warnings"])


def test_a_function_gets_each_turn_with_its_history_and_one_that_takes_only_text_is_refused(home):
    def agent(brief):
        return "|".join([*(message["content"] for message in brief.history), brief.prompt])

    keys = {"tasks": [{"turns": ["a", "b"], "checks": {"exact": "a|a|b"}}], "runs": 1}

    [stats, _] = worthit.run_benchmark(subjects=[{"function": agent, "cost_per_trial_usd": 0.5}], **keys).stats

    assert (stats.mean, stats.cost_usd) == (1, 0.5)
    with pytest.raises(worthit.InputError, match="takes only a prompt"):
        worthit.run_benchmark(subjects=[{"name": "plain", "function": lambda prompt: prompt}], **keys)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"prompt": CHAT[:3]}, "has to end with a user message"),
        ({"prompt": [{"role": "tool", "content": "1"}, CHAT[3]]}, 'message 1 has the role "tool"'),
        ({"prompt": "a", "turns": ["b", "c"]}, 'the first of "turns" is the prompt'),
        ({"turns": ["a", "b"], "user": USER}, 'both "turns" and "user"'),
        ({"turns": ["a", " "]}, r"turns\[1\]: is empty"),
    ],
)
def test_a_conversation_that_cannot_be_held_is_refused(fields, words):
    with pytest.raises(worthit.InputError, match=words):
        worthit.define_benchmark(tasks=[fields])


def test_columns_that_only_share_a_name_with_these_fields_stay_metadata(cli):
    Path("tasks.csv").write_text("prompt,user,history,turns,images\nWhy?,u-17,none,3,2\n")
    Path("picked.jsonl").write_text('{"turns": ["Why?", "So?"]}')

    [plain] = worthit.define_benchmark(tasks="tasks.csv").tasks
    [picked] = worthit.define_benchmark(tasks={"path": "picked.jsonl", "columns": {"prompt": "turns[0]"}}).tasks

    assert plain.metadata == {"user": "u-17", "history": "none", "turns": "3", "images": "2"}
    assert plain.content_hash() == picked.content_hash() == worthit.Task(prompt="Why?").content_hash()


def test_printed_conversations_read_back_the_same_and_differ_in_their_ids(cli):
    tasks = [{"prompt": CHAT}, {"prompt": CHAT[3:]}, {"turns": ["a", "a"]}, {"turns": ["a", "b"]}, {"user": USER}]
    cli("tasks", write_benchmark(tasks=tasks), "-o", "again.jsonl")

    assert worthit.define_benchmark(tasks="again.jsonl").tasks == worthit.define_benchmark(tasks=tasks).tasks


def test_a_goal_can_come_from_a_column(cli):
    Path("goals.csv").write_text("instruction\nCancel my order\n")
    source = {"path": "goals.csv", "columns": {"user": "instruction"}, "user": {"max_turns": 2}}

    [task] = worthit.define_benchmark(tasks=source).tasks

    assert (task.user.goal, task.most_turns) == ("Cancel my order", 2)
