from pathlib import Path

import pytest

from support.benchmarks import check, stat, write_benchmark

MODEL, JUDGE = "local/HuggingFaceTB/SmolLM2-135M-Instruct", "local/google/flan-t5-base"
AGENT = """
import json, os, sys, urllib.request

said, right = [{"role": "user", "content": sys.stdin.read()}], 0
for route, key in (("chat/completions", "messages"), ("responses", "input"), ("messages", "messages")):
    for stream in (False, True):
        body = json.dumps({"model": "big", key: said, "stream": stream, "max_tokens": 20}).encode()
        headers = {"x-api-key": os.environ["OPENAI_API_KEY"]}
        request = urllib.request.Request(f"{os.environ['OPENAI_BASE_URL']}/{route}", body, headers)
        right += b"Paris" in urllib.request.urlopen(request).read()
print(right)
"""


@pytest.mark.slow
def test_a_tiny_sweep_on_real_models_needs_no_key_and_tells_met_from_unmet(cli):
    task = {
        "prompt": "What is the capital of France? Answer in one word.",
        "rubric": ["Mentions Paris", "Mentions a penguin"],
        "checks": [{"contains": "Paris"}],
    }
    file = write_benchmark(
        model=MODEL,
        judge_model=JUDGE,
        patterns=[{"self-consistency": {"n": 2}}],
        tasks=[task],
        max_cost_usd=1,
        models={MODEL: {"params": {"temperature": 0, "max_tokens": 40}}},
    )

    report = cli.json("run", file)

    votes = cli.sql("select distinct criterion, judge_model, met from criterion_votes order by 1")
    assert [tuple(vote.values()) for vote in votes] == [("c1", JUDGE, True), ("c2", JUDGE, False), ("k1", None, True)]
    assert [stat(report, subject)["mean"] for subject in report["subjects"]] == pytest.approx([2 / 3, 2 / 3])
    assert report["totalCostUsd"] == 0
    assert {check(report, id)["status"] for id in ("limiter", "priced", "data-quality")} == {"pass"}
    assert cli.value("select count(*) from calls where kind = 'subject' and output_tokens > 0") == 3


@pytest.mark.slow
def test_an_agent_runs_unchanged_on_a_local_model_in_each_format(cli):
    Path("agent.py").write_text(AGENT)
    subject = {"command": ["{python}", "agent.py"], "use_model": MODEL}
    task = {"prompt": "What is the capital of France?", "checks": [{"exact": "6"}]}
    models = {MODEL: {"params": {"temperature": 0, "max_tokens": 20}}}

    report = cli.json("run", write_benchmark(subjects=[subject], tasks=[task], baseline=False, models=models))

    assert (stat(report, "agent")["mean"], report["totalCostUsd"]) == (1, 0), cli("show").out
    assert cli.value(f"select count(*) from calls where model = '{MODEL}' and output_tokens > 0") == 6
