"""The answer of a real grid, from the benchmark file to the view."""

import pytest

from support.benchmarks import MODEL, PRICE, ranking, stat, write_benchmark


@pytest.mark.slow
def test_a_grid_and_a_cascade_are_reported_also_when_reused(cli, provider):
    def script(request):
        is_unsure = "Question 0" in request.text and request.model == "worker"
        return f"The answer is {len(provider.requests) + 7 if is_unsure else 4 if 'Think' in request.text else 5}."

    provider.script = script
    file = write_benchmark(
        tasks=[{"id": f"t{n}", "prompt": f"Question {n}?", "checks": [{"contains": "is 4."}]} for n in range(4)],
        judge_model=None,
        runs=2,
        concurrency=1,
        models={MODEL: {"price": PRICE}, "openai/big": {"price": {"input": 30, "output": 150}}},
        grid={"model": [MODEL, "openai/big"], "system": {"short": "Be brief.", "long": "Think."}},
        subjects=[{"name": "steps", "pattern": "cascade", "roles": {"escalate": "openai/big"}}],
        baseline="worker+short",
    )
    for reuse in ([], ["--reuse", "latest"]):
        report = cli.json("run", file, "--volume", 1000, *reuse)
        assert [(it["level"], it["costRatio"]) for it in report["effects"]] == [("big", 3), ("long", 1)]
        assert ranking(report, "big+long")["costRatio"] == 3
        assert stat(report, "big+long")["volumeCostUsd"] == 6
        assert stat(report, "steps")["escalatedShare"] == 0.25
    stored = cli.json("sql", f"select level, paired_delta from effects where run_id = '{report['runId']}'")
    assert stored == [{"level": it["level"], "paired_delta": it["pairedDelta"]} for it in report["effects"]]
