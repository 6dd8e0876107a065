"""The benchmark that `export --deploy` writes, and what the command refuses."""

from pathlib import Path

import pytest
import yaml

import worthit
from support import logs
from support.benchmarks import CALL_USD, PRICE, tasks, write_benchmark
from support.deployed import MODELS, decided, guard, number_in, right_but_for_the_baseline, sums, written
from support.judges import by_merit, scripted_pairs
from support.provider import default_script
from support.searches import usual_script, write_search
from worthit.flows.nightly import nightly_benchmark
from worthit.flows.readiness import require_ready
from worthit.flows.sweep import plan_sweep

pytestmark = pytest.mark.slow


def keys():
    return yaml.safe_load(Path("out/benchmark.yaml").read_text("utf-8"))


def test_it_passes_unchanged_and_fails_when_an_edited_prompt_does_harm(cli, provider):
    def script(request):
        if request.schema:
            return default_script(request)
        return "MEETS-1 MEETS-2" if "Be careful" in request.text else "No."

    provider.script = script
    given = [task | {"metadata": {"plan": f"plan {n % 2}"}} for n, task in enumerate(tasks(30))]
    decided(cli, {"model": "openai/small", "system": "Be careful."}, tasks=given, slices=["plan"], margin=0.1)

    deployment = worthit.export_run("latest", "run.jsonl", deploy="out")

    assert sorted(map(str, deployment.files)) == sorted(f"out/{name}" for name in written())
    assert Path("run.jsonl").is_file()
    wanted = {"name": "bench-guard", "slices": ["plan"], "margin": 0.1, "judge_model": ["openai/judge"]}
    assert keys().items() >= wanted.items()
    require_ready(plan_sweep(nightly_benchmark(Path("out/benchmark.yaml"), None)))
    assert guard(cli)["subjects"] == ["winner"]
    assert guard(cli)["gate"]["outcome"] == "passed"
    Path("out/prompts/system.md").write_text("Be quick.\n")
    assert guard(cli, code=4)["gate"]["regression"]


def test_it_asks_for_no_batches(cli, provider):
    provider.script = right_but_for_the_baseline
    models = MODELS | {"openai/small": {"price": PRICE, "batch": True}}
    decided(cli, {"model": "openai/small"}, tasks=sums(40), models=models, batch=True)
    cli("export", "latest", "--deploy", "out")
    assert "batch" not in keys().keys() | keys()["models"]["openai/small"].keys()


def test_a_large_sequential_run_gives_a_fixed_sample_under_a_ceiling_from_its_cost(cli, provider):
    provider.script = right_but_for_the_baseline
    models = MODELS | {"openai/small": {"price": PRICE}}
    decided(cli, {"model": "openai/small"}, tasks=sums(1000), until_clear=True, order_seed=1, models=models)

    words = cli("export", "latest", "--deploy", "out").words

    assert "Each night runs 300 of the 1,000 tasks once, for about $0.60. The ceiling is $2.00." in words
    assert keys().keys().isdisjoint({"until_clear", "order_seed"})
    report = guard(cli)
    assert (report["status"], report["totalCostUsd"]) == ("complete", pytest.approx(300 * CALL_USD))
    assert cli.value("select count(*) from acceptances") == 1


def test_the_sample_keeps_a_rare_slice_so_that_its_failure_is_caught(cli, provider):
    provider.script = right_but_for_the_baseline
    given = [task | {"metadata": {"lang": "en" if n % 100 else "de"}} for n, task in enumerate(sums(1000))]
    decided(cli, {"model": "openai/small"}, tasks=given, slices=["lang"], until_clear=True)
    cli("export", "latest", "--deploy", "out")
    guard(cli)

    provider.script = lambda request: right_but_for_the_baseline(request) if number_in(request) % 100 else "No."

    assert "lang=de" in guard(cli, code=4)["gate"]["headline"]


def test_the_choice_of_a_stopped_run_comes_with_the_way_to_finish_it(cli, provider):
    provider.script = usual_script
    cli("optimize", write_search("flash", "deep"), "--max-cost", 0.15, code=3)

    assert "The run stopped early, so its choice may change" in cli("export", "latest", "--deploy", "out").words


@pytest.mark.parametrize("is_logged", [False, True])
def test_tasks_in_pairs_are_held_against_the_subjects_earlier_outputs(cli, provider, is_logged):
    def answering(word):
        return scripted_pairs(
            by_merit(lambda answer: "fine" in answer),
            lambda request: f"This is a {word if request.model == 'small' else 'poor'} reply to {number_in(request)}.",
        )

    provider.script = answering("fine")
    logs.write_log(logs.pair(f"c{n}", f"Message {n}", f"This is a poor reply to {n}.") for n in range(30))
    own = {"tasks": [{"prompt": f"Question {n}?"} for n in range(30)], "pairwise": "Clearer"}
    decided(cli, {"model": "openai/small"}, **{"tasks": {"logs": "traffic.jsonl"}} if is_logged else own)
    cli("export", "latest", "--deploy", "out")

    guard(cli)
    assert guard(cli)["gate"]["outcome"] == "passed"
    provider.script = answering("weak")
    assert guard(cli, code=4)["gate"]["regression"]


def test_tasks_come_back_as_they_were_stored(cli, provider):
    provider.script = right_but_for_the_baseline
    given = [
        *sums(),
        {"prompt": "Question 1?", "choices": ["1e5", "no"], "expected": "B", "shuffle_choices": True, "group": "g"},
        {"turns": ["Question 2?", "Question 3?"], "expected": "3", "checks": ["number"], "group": "g"},
        {"prompt": "Question 4?", "expected": {"total": 1.5, "ids": ["01"]}, "metadata": {"size": 3}},
    ]
    first = decided(cli, {"model": "openai/small"}, tasks=given)
    cli("export", "latest", "--deploy", "out")

    assert guard(cli)["groups"] == first["groups"]
    assert cli.value("select count(distinct suite_hash) from runs") == 1


@pytest.mark.parametrize(
    ("subject", "cause"),
    [
        ({"pattern": "self-consistency", "n": 2}, "only a plain call or a cascade can be written as one"),
        ({"tools": ["calculator"]}, "the subject uses tools that worthit runs"),
    ],
)
def test_another_subject_gets_its_prompts_and_guard_but_no_module(cli, provider, subject, cause):
    provider.script = right_but_for_the_baseline
    decided(cli, subject | {"model": "openai/small", "system": "Add."})

    assert f"There is no Python module, since {cause}." in cli("export", "latest", "--deploy", "out").words
    assert written().keys() == {"benchmark.yaml", "tasks.jsonl", "prompts/system.md"}
    assert guard(cli)["status"] == "complete"


def test_an_agent_is_guarded_once_its_code_is_beside_the_benchmark(cli, provider):
    provider.script = right_but_for_the_baseline
    Path("adder.py").write_text("def add(brief):\n    return brief.prompt\n")
    decided(cli, {"function": "adder:add", "cost_per_trial_usd": 0.0001})

    words = cli("export", "latest", "--deploy", "out").words

    assert "the subject is your own agent" in words
    assert "needs your own code, which a run does not store: adder:add" in words
    Path("adder.py").rename("out/adder.py")
    assert guard(cli)["status"] == "complete"


def test_nothing_is_written_on_an_error(cli, provider):
    provider.script = right_but_for_the_baseline
    report = cli.json("run", write_benchmark(tasks=sums(2)))
    assert report["headline"] in cli("export", "latest", "--deploy", "out", "-o", "run.jsonl", code=2).words
    assert "--deploy DIR" in cli("export", "latest", code=2).words
    rows = "".join(
        f"{subject},t{n % 20},{n // 20 + 1},{score}\n" for n in range(60) for subject, score in (("a", 0), ("b", 1))
    )
    Path("scores.csv").write_text(f"subject,task_id,repetition,score\n{rows}")
    cli("import", "scores.csv", "--baseline", "a")
    assert "imported from another tool" in cli("export", "latest", "--deploy", "out", code=2).words
    decided(cli, {"model": "openai/small", "system": "Add."})
    assert "is a directory" in cli("export", "latest", "--deploy", "out/deep", "-o", ".", code=2).words
    assert "Name another --output" in cli("export", "latest", "--deploy", "out", "-o", "out/answer.py", code=2).words
    assert not Path("out").exists()

    Path("out").mkdir()
    Path("out/tasks.jsonl").write_text("mine")
    assert "out/tasks.jsonl" in cli("export", "latest", "--deploy", "out", "-o", "run.jsonl", code=2).words
    assert written() == {"tasks.jsonl": b"mine"}
    assert not Path("run.jsonl").exists()
