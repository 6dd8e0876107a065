"""What a dry run says of batches."""

import pytest

from support.benchmarks import JUDGE, MODEL, PRICE, tasks, write_benchmark
from worthit.flows.batch_estimate import waves_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("provider")]

OTHER = "openrouter/acme/other"
MODELS = {model: {"price": PRICE} for model in (MODEL, JUDGE, OTHER, "openai/cheap")}


def dry_run(cli, *options, command="run", **keys):
    file = write_benchmark(**{"tasks": tasks(100), "models": MODELS} | keys)
    return cli.json(command, file, "--dry-run", *options)


def rounds(found):
    return found["minRounds"], found["maxRounds"]


def routes(found):
    return {route["name"]: route for route in found["batches"]["routes"]}


def test_without_batches_nothing_is_said_of_them(cli):
    assert "batches" not in dry_run(cli)
    assert "atch" not in cli("run", "benchmark.json", "--dry-run").out


def test_no_batch_overrides_a_models_own_setting(cli):
    models = MODELS | {JUDGE: {"price": PRICE, "batch": True}}
    assert [route["isBatched"] for route in routes(dry_run(cli, models=models)).values()] == [False, True]
    assert "batches" not in dry_run(cli, "--no-batch", models=models)


def test_rounds_are_steps_and_all_but_the_pilot_costs_half(cli):
    found = dry_run(cli, "--batch", patterns=[{"best-of-n": {"n": 5}}, "self-refine", "debate"])
    assert [rounds(route) for route in routes(found).values()] == [(2, 2), (2, 5), (5, 5), (1, 1), (1, 1)]
    assert rounds(found["batches"]) == (6, 6)
    for key in ("minCostUsd", "maxCostUsd"):
        assert found["batches"][key] == pytest.approx(found[key] * 0.505)
    assert "best-of-n batched 2 $" in cli("run", "benchmark.json", "--dry-run", "--batch").words


def test_it_says_why_something_goes_the_ordinary_way(cli):
    timed = {"id": "timed", "prompt": "Quick?", "checks": [{"max_duration_s": 5}]}
    subjects = [{"name": "other", "model": OTHER}, {"name": "agent", "command": ["cat"]}]
    models = MODELS | {JUDGE: {"price": PRICE, "batch": False}}
    found = routes(dry_run(cli, batch=True, tasks=[*tasks(20), timed], subjects=subjects, models=models))
    assert [name for name, route in found.items() if route["isBatched"]] == ["single-generator"]
    text = cli("run", "benchmark.json", "--dry-run").words
    assert "single-generator goes partly the ordinary way: a `max_duration_s` check" in text
    assert f"other goes the ordinary way: for {OTHER}, only OpenAI's and Anthropic's" in text
    assert "agent goes the ordinary way: it is your own agent" in text
    assert f"judge goes the ordinary way: `batch` is off for {JUDGE}" in text


def test_turns_and_tools_give_a_range(cli):
    talks = [task | {"user": {"goal": "Get help.", "max_turns": 3, "model": JUDGE}} for task in tasks(10)]
    found = dry_run(cli, "--batch", tasks=talks)
    assert [rounds(route) for route in routes(found).values()] == [(1, 3), (1, 2), (1, 1)]
    assert rounds(found["batches"]) == (3, 6)
    with_tools = [task | {"tools": ["calculator"]} for task in tasks(10)]
    assert rounds(dry_run(cli, "--batch", tasks=with_tools, max_calls=7)["batches"]) == (2, 8)


def test_a_run_within_its_pilot_saves_nothing(cli):
    found = dry_run(cli, "--batch", tasks=tasks(3))
    assert (rounds(found["batches"]), found["batches"]["maxCostUsd"]) == ((0, 0), found["maxCostUsd"])


def test_each_wave_takes_its_own_rounds(cli):
    assert [waves_for(n) for n in (1, 25, 26, 50, 51, 100, 101)] == [1, 1, 2, 2, 3, 3, 4]
    assert rounds(dry_run(cli, "--batch", "--until-clear", patterns=["best-of-n"])["batches"]) == (3, 9)


def test_a_search_has_rounds_and_a_lower_price_but_no_limit_on_latency(cli):
    keys = {"tasks": tasks(300), "subjects": [{"name": "cheap", "model": "openai/cheap"}]}
    found = dry_run(cli, "--batch", command="optimize", **keys)
    assert [route["isBatched"] for route in routes(found).values()] == [True] * 4
    assert rounds(found["batches"]) == (2, 4 * 2 + 3 * 4 * 2)
    assert 0.5 <= found["batches"]["maxCostUsd"] / found["maxCostUsd"] < 0.51
    assert "With batches" in cli("optimize", "benchmark.json", "--dry-run", "--batch").out
    refusal = cli("optimize", "benchmark.json", "--batch", "--max-latency", 5, code=2).words
    assert "--max-latency needs each subject's latency" in refusal
