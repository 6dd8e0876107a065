import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import worthit
from support.benchmarks import JUDGE, MODEL, PRICE, tasks, write_benchmark
from support.docs import code_blocks
from support.provider import fair_judge
from support.wire import Refuse

pytestmark = pytest.mark.slow

GATE = ("run", "benchmark.json", "--against", "accepted", "--fail-on-regression")


def answering(broken=(), rejected=()):
    def script(request):
        if request.schema:
            return fair_judge(request)
        number = int(re.search(r"Question (\d+)", request.text)[1])
        return Refuse(400, "Not allowed") if number in rejected else "No" if number in broken else "MEETS-1"

    return script


def benchmark(**keys):
    return write_benchmark(**{"tasks": tasks(20, criteria=1), "runs": 3} | keys)


def test_a_regression_keeps_failing_until_it_is_accepted(cli, provider):
    benchmark()
    provider.script = answering()
    first = cli(*GATE, "--format", "junit")
    assert "is now the accepted reference" in first.err
    assert ElementTree.fromstring(first.out).find(".//skipped") is not None
    unchanged = cli.json(*GATE)

    provider.script = answering(broken=range(3))
    failed = [cli.json(*GATE, code=4) for _ in range(2)]

    assert failed[1]["headline"] == "A regression: single-generator got worse overall (1.00 → 0.85)."
    assert failed[1]["gate"]["pooledRunIds"] == [unchanged["runId"]]
    assert cli.json("report")["gate"] == failed[1]["gate"]
    assert cli.json("diff", "accepted", "latest")["checks"] == failed[1]["gate"]["checks"]
    assert f"worthit accept {failed[1]['runId']}" in cli("report").words
    cli("accept", "latest")
    assert cli.json(*GATE)["gate"]["referenceRunId"] == failed[1]["runId"]
    outcomes = [row["outcome"] for row in cli.sql("from gates order by recorded_at")]
    assert outcomes == ["passed", "regression", "regression", "passed"]


def test_an_edited_system_prompt_gets_a_verdict_and_its_diff_and_is_not_pooled(cli, provider):
    provider.script = answering()
    cli("run", benchmark(system="Be brief.\nBe kind.", runs=1), "--against", "accepted")
    benchmark(system="Be brief.\nBe rude.", runs=1)

    edited = cli(*GATE, "--full")

    assert "- Be kind." in edited.out and "+ Be rude." in edited.out
    provider.script = answering(rejected=range(12, 20), broken=range(8))
    gate = cli.json(*GATE, code=4)["gate"]
    assert gate["pooledRunIds"] == [] and gate["subjects"][0]["tasks"] == 12


def test_subjects_that_cannot_be_paired_fail_until_the_file_matches_them(cli, provider):
    def grid(*names, **keys):
        models = {name: {"price": PRICE} for name in (MODEL, JUDGE, *(f"openai/{name}" for name in names))}
        benchmark(grid={"model": [f"openai/{name}" for name in names]}, models=models, runs=1, **keys)

    provider.script = answering()
    grid("a", "b")
    first = cli.json(*GATE)["runId"]
    grid("c", "d", until_clear=True)

    calls = len(provider.requests)
    assert "--match" in cli("run", "benchmark.json", "--against", first, code=2).err
    assert len(provider.requests) == calls
    assert "it is not clear which replaces which" in cli(*GATE, code=2).err
    grid("c", "d", gate={"match": {"a": "c"}})
    ended = cli(*GATE)
    assert ended.out.startswith(f"Against run {first}: No regression")
    cli("accept")
    cli(*GATE)


def test_a_run_that_stops_early_still_checks_each_category_and_cannot_be_accepted(cli, provider):
    own = [it | {"category": "rare" if n < 10 else "usual"} for n, it in enumerate(tasks(400, criteria=1))]
    provider.script = answering()
    cli("run", benchmark(tasks=own, runs=None, until_clear=True, margin=0.3, order_seed=1), "--against", "accepted")
    provider.script = answering(broken=range(10))

    report = cli.json(*GATE, code=4)

    assert report["sequential"]["comparisons"][0]["verdict"] == "equivalent" and report["sequential"]["trials"] < 100
    assert report["headline"].startswith("A regression: single-generator got worse in rare (1.00 → 0.00)")
    assert "--fixed-size" in cli("accept", code=2).err


def test_the_exact_test_decides_when_the_tasks_run_out(cli, provider):
    provider.script = answering()
    first = cli.json("run", benchmark())["runId"]
    provider.script = answering(broken=range(3))

    report = cli.json("run", "benchmark.json", "--against", first, "--fail-on-regression", code=4)

    assert report["sequential"]["comparisons"][0]["verdict"] == "inconclusive" and report["sequential"]["regression"]


def test_with_a_tolerated_drop_a_worse_subject_does_all_its_tasks(cli, provider):
    provider.script = answering()
    own = {"tasks": tasks(200, criteria=1), "runs": None, "until_clear": True, "gate": {"max_score_drop": 0.29}}
    cli("run", benchmark(**own), "--against", "accepted")
    provider.script = answering(broken=range(60))

    assert cli.json(*GATE, code=4)["headline"].endswith("overall (1.00 → 0.70).")


def test_a_first_run_is_accepted_once_it_is_whole(cli, provider):
    provider.script = answering()
    benchmark(tasks=tasks(10, "ab", criteria=1), runs=1, equal_cost="best-of-n", patterns=["self-refine"])

    assert "only some of the benchmark's tasks" in cli(*GATE, "--category", "a", code=2).err
    assert "no subject is called" in cli(*GATE, "--match", "a=b", code=2).err
    assert "There is no reference yet" in cli(*GATE, "--max-cost", 0.05, code=3).err
    assert "is now the accepted reference" in cli("resume", "latest", "--max-cost", 10).err
    assert cli.json(*GATE)["gate"]["changes"] == []


def test_fresh_machines_share_one_reference_and_none_replaces_it_while_the_remote_is_down(cli, provider):
    benchmark(remote="shared", runs=1)
    provider.script = answering()
    first = cli.json(*GATE, "--home", "one")["runId"]
    provider.script = answering(broken=range(10))
    failed = cli.json(*GATE, "--home", "two", code=4)
    assert failed["gate"]["referenceRunId"] == first

    Path("shared").rename("away")
    Path("shared").write_text("Not a directory.")
    assert "the reference can't be fetched" in cli(*GATE, "--home", "three", code=2).err
    assert "may be out of date" in cli(*GATE, "--home", "two", code=4).err
    Path("shared").unlink()
    Path("away").rename("shared")
    cli(*GATE, "--home", "three", code=4)

    cli("accept", failed["runId"], "--remote", "shared", "--home", "four")
    assert cli.json(*GATE, "--home", "five")["gate"]["referenceRunId"] == failed["runId"]


def test_the_pytest_example_passes_and_then_says_what_broke(home, provider):
    [example] = code_blocks("guides/did-it-get-worse.md", "python", "pytest")
    names = {}
    exec(example, names)
    write_benchmark("benchmark.yaml", tasks=tasks(10, criteria=1))
    provider.script = answering()
    worthit.export_run(worthit.run_benchmark("benchmark.yaml").run_id, "reference.jsonl")

    names["test_no_regression"]()
    provider.script = answering(broken=range(8))
    with pytest.raises(AssertionError, match="got worse overall"):
        names["test_no_regression"]()
