import itertools

import pytest

import worthit
from support.benchmarks import CALL_USD, JUDGE, MODEL, PRICE, check, ranking, stat, tasks, write_benchmark
from support.provider import fair_judge
from support.wire import Refuse, Say, Usage
from worthit.patterns import default_registry


async def chain(brief, model, *, calls: int = 1):
    for _ in range(calls - 1):
        await model.solve(brief, role="draft")
    return f"{await model.solve(brief, role='last')} MEETS-2"


def sweep(calls, price=PRICE, **keys):
    """Each pattern makes this many plain calls, and scores 1 where sampling scores 0.5."""
    registry = default_registry()
    registry.add(chain, "chain")
    patterns = [{"pattern": "chain", "name": name, "options": {"calls": count}} for name, count in calls.items()]
    models = {MODEL: {"price": price}, JUDGE: {"price": PRICE}}
    usual = {"model": MODEL, "judge_model": JUDGE, "models": models, "equal_cost": "best-of-n", "runs": 1}
    return worthit.compare_patterns(registry, patterns, **(usual | {"tasks": tasks(4)} | keys))


def by_length(request):
    """Bills as providers do, so that the selection call grows with its candidates."""
    text = fair_judge(request) if request.schema else "Best: 1" if "Candidate 1" in request.text else "word " * 80
    return Say(text, usage=Usage(len(request.text) // 4, len(text) // 4))


@pytest.mark.slow
def test_each_pattern_is_held_against_sampling_that_costs_the_same(cli, provider):
    report = sweep({"seven": 7, "also-seven": 7, "four": 4}, tasks=tasks(10))
    found = {it.subject: (it.control, it.cost_ratio, it.verdict, it.paired_delta) for it in report.controls}
    assert found == {
        "seven": ("best-of-6", 1, "better", 0.5),
        "also-seven": ("best-of-6", 1, "better", 0.5),
        "four": ("best-of-3", 1, "better", 0.5),
    }
    assert [it.p_adjusted for it in report.controls] == pytest.approx([3 * 2 * (0.7 / 1.2) ** 10] * 3, rel=0.05)
    assert report.subjects[-2:] == ["best-of-6", "best-of-3"]
    data = cli.json("report", "latest")
    assert {stat(data, name)["trials"] for name in report.subjects} == {10}
    assert [ranking(data, "best-of-6")[key] for key in ("costRatio", "deltaVsBaseline")] == [7, 0]
    assert ranking(data, "four")["usdPerPoint"] == pytest.approx(3 * CALL_USD / 50)
    assert {check(data, id)["status"] for id in ("equal-cost", "complete", "data-quality")} == {"pass"}
    assert report.total_cost_usd == pytest.approx(len(provider.requests) * CALL_USD)


@pytest.mark.parametrize(
    ("price", "unit"), [pytest.param(PRICE, "cost", marks=pytest.mark.slow), ({"input": 0, "output": 0}, "tokens")]
)
def test_the_selection_call_is_counted_by_its_real_size_and_free_models_by_tokens(home, provider, price, unit):
    provider.script = by_length
    [control] = sweep({"twelve": 12}, price).controls
    assert (control.matched_on, control.samples) == (unit, {"cost": 10, "tokens": 6}[unit])
    assert control.cost_ratio == pytest.approx(1, abs=0.08)


@pytest.mark.slow
def test_self_consistency_that_needs_no_selection_gets_a_sample_for_each_call(home, provider):
    provider.script = lambda request: fair_judge(request) if request.schema else "Answer: 4"
    [control] = sweep({"five": 5}, equal_cost="self-consistency").controls
    assert (control.control, control.cost_ratio) == ("self-consistency-5", 1)


@pytest.mark.slow
def test_a_cost_that_no_control_can_match_is_a_warning(cli, provider):
    [control] = sweep({"two": 2}).controls
    assert (control.control, control.cost_ratio) == ("best-of-2", 1.5)
    found = check(cli.json("report", "latest"), "equal-cost")
    assert (found["status"], "best-of-2 used 1.50× what two did" in found["message"]) == ("warn", True)


def debate(**keys):
    return write_benchmark(patterns=[{"debate": {"rounds": 2}}], **({"tasks": tasks(10)} | keys))


@pytest.mark.slow
def test_resume_keeps_n_though_costs_have_changed(cli, provider):
    stopped = cli.json("run", debate(), "--equal-cost", "best-of-n", "--max-cost", 80 * CALL_USD, code=3)
    assert [it["control"] for it in stopped["controls"]] == ["best-of-4"]
    assert 64 * CALL_USD <= stopped["totalCostUsd"] <= (80 + 14) * CALL_USD
    assert len({stat(stopped, name)["trials"] for name in stopped["subjects"]}) == 1
    provider.script = by_length
    resumed = cli.json("resume", "latest", "--max-cost", 100)
    assert resumed["subjects"] == stopped["subjects"]
    assert stat(resumed, "best-of-4")["trials"] == 10
    assert cli.value("select count(*) from controls") == 1


@pytest.mark.slow
@pytest.mark.parametrize("fails_at", [3, 20, 37, 50])
def test_a_run_that_stops_in_the_pilot_the_probe_or_the_catch_up_gets_its_control_on_resume(cli, provider, fails_at):
    usual, count = provider.script, itertools.count(1)
    provider.script = lambda request: Refuse(401) if next(count) >= fails_at else usual(request)
    cli("run", debate(equal_cost="best-of-n", tasks=tasks(5)), code=3)
    provider.script = usual
    report = cli.json("resume", "latest")
    assert [(it["control"], it["costRatio"]) for it in report["controls"]] == [("best-of-4", 1)]
    assert {stat(report, name)["trials"] for name in report["subjects"]} == {5}
    assert check(report, "data-quality")["status"] == "pass"


def test_controls_without_a_pattern_are_refused(cli, provider):
    assert "this benchmark has none" in cli("run", write_benchmark(), "--equal-cost", "best-of-n", code=2).err
    assert not provider.requests
