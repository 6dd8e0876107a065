from pathlib import Path

import pytest

from support.benchmarks import CALL_USD, MODEL, PRICE, stat, tasks, write_benchmark
from worthit.usercode.loading import forget_users_modules

DEBATE = {"debate": {"rounds": 1}}
WITH_OWN_CODE = [
    {"prompt": "Checked?", "checks": [{"python": "edited:passes"}]},
    tasks(1)[0] | {"tools": ["edited:tool"]},
]


def write_own_code(verdict):
    Path("edited.py").write_text(f"def passes(output):\n    return {verdict}\ndef tool(text: str):\n    'Echoes.'\n")
    forget_users_modules()


def asked(provider):
    counts = len(provider.to("worker")), len(provider.to("judge"))
    provider.requests.clear()
    return counts


def test_adding_one_pattern_costs_one_pattern(cli, provider):
    old = cli.json("run", write_benchmark(tasks=tasks(3), runs=2))
    assert asked(provider) == (6, 6)
    file = write_benchmark(tasks=tasks(3), runs=2, patterns=[DEBATE], max_cost_usd=24 * CALL_USD)

    new = cli.json("run", file, "--reuse", "latest")

    assert asked(provider) == (18, 6)
    assert stat(new, "single-generator") == stat(old, "single-generator")
    assert (new["totalCostUsd"], new["budgetExceeded"]) == (pytest.approx(24 * CALL_USD), False)
    assert cli.value(f"select count(*) from calls where run_id = '{new['runId']}'") == 24
    [warning] = [it for it in new["warnings"] if "Reused" in it]
    assert all(part in warning for part in ("6 trials", "single-generator", old["runId"], "under a day"))


@pytest.mark.slow
def test_only_what_is_unchanged_is_reused(cli, provider):
    Path("mine.py").write_text("async def plain(brief, model):\n    return await model.solve(brief)\n")
    patterns = [DEBATE, {"pattern": "mine:plain"}]
    first = cli.json("run", write_benchmark(tasks=tasks(3), patterns=patterns))["runId"]
    assert asked(provider) == (3 * 5, 9)

    changed = tasks(3)
    changed[0]["prompt"], changed[1]["rubric"] = "New question?", ["New criterion"]
    cli("run", write_benchmark(tasks=changed, patterns=patterns), "--reuse", first)
    # The new prompt for everyone, the user's own pattern on all tasks, and new verdicts under the new rubric.
    assert asked(provider) == (5 + 2, 3 + 3 + 1)

    file = write_benchmark(tasks=tasks(3), patterns=[{"debate": {"rounds": 2}}], judge_model="openai/other")
    cli("run", file, "--reuse", first)
    assert (len(provider.to("other")), *asked(provider)) == (6, 3 * 5, 0)

    file = write_benchmark(tasks=tasks(3), models={MODEL: {"price": PRICE, "params": {"temperature": 0.5}}})
    assert "Nothing from" in cli("run", file, "--reuse", first).err
    assert asked(provider) == (3, 3)


@pytest.mark.slow
def test_a_control_of_the_same_size_is_reused(cli, provider):
    keys = {"tasks": tasks(3), "patterns": [DEBATE], "equal_cost": "best-of-n"}
    cli("run", write_benchmark(**keys, runs=2))

    new = cli.json("run", write_benchmark(**keys, runs=3), "--reuse", "latest")

    query = f"select subject, count(reused_from), count(*) from trials where run_id = '{new['runId']}' group by all"
    assert {tuple(row.values()) for row in cli.sql(query)} == {
        (subject, 6, 9) for subject in ("single-generator", "debate", "best-of-2")
    }
    assert (new["judgeCostUsd"], new["checklist"]["publishable"]) == (pytest.approx(9 * CALL_USD), True)


@pytest.mark.slow
def test_what_rests_on_the_users_own_checks_and_tools_is_done_again_only_after_an_edit(cli, provider):
    write_own_code(verdict=False)
    file = write_benchmark(tasks=WITH_OWN_CODE)
    assert stat(cli.json("run", file), "single-generator")["mean"] == 0.25
    provider.requests.clear()

    unchanged = cli("run", file, "--reuse", "latest")

    assert asked(provider) == (0, 0)
    assert "done again" not in unchanged.words
    assert cli.value("select count(*) from raw.gradings where is_reused") == 2

    write_own_code(verdict=True)
    edited = cli("run", file, "--reuse", "latest", "--format", "json")

    assert stat(edited.json, "single-generator")["mean"] == 0.75
    assert asked(provider) == (1, 1)
    assert "is done again: edited:passes, edited:tool" in edited.words


@pytest.mark.slow
def test_an_edit_before_a_resume_counts_even_if_it_was_undone(cli, provider):
    write_own_code(verdict=False)
    cli("run", file := write_benchmark(tasks=WITH_OWN_CODE, runs=2), "--max-cost", CALL_USD, code=3)
    write_own_code(verdict=True)
    cli("resume", "latest", "--max-cost", 1)
    write_own_code(verdict=False)

    assert stat(cli.json("run", file, "--reuse", "latest"), "single-generator")["mean"] == 0.25
