"""Patterns through the real handle, gateway and warehouse."""

from collections import Counter
from pathlib import Path

import pytest

from support.benchmarks import CALL_USD, JUDGE, MODEL, PRICE, stat, tasks, write_benchmark
from support.provider import default_script, fair_judge
from support.wire import Say
from worthit import compare_patterns
from worthit.patterns import default_registry

# The model calls of each pattern, when the model plans two steps and approves of nothing.
ROLES = {
    "single-generator": {"answer": 1},
    "supervisor": {"delegate": 1, "worker": 2, "review": 2, "rework": 2, "answer": 1},
    "plan-and-execute": {"plan": 1, "execute": 2, "replan": 2, "answer": 1},
    "parallel-tasks": {"split": 1, "worker": 2, "merge": 1},
    "debate": {"proposer": 2, "challenger": 2, "arbiter": 1},
    "round-robin": {"author": 2, "checker": 2, "editor": 2},
    "routed-specialists": {"route": 4, "researcher": 1, "analyst": 1, "writer": 1, "checker": 1, "answer": 1},
    "self-refine": {"draft": 1, "critic": 2, "revise": 2},
    "best-of-n": {"sample": 3, "select": 1},
    "self-consistency": {"sample": 5},
    "mixture-of-agents": {"propose": 3, "refine": 3, "aggregate": 1},
}
WITHOUT_TOOLS = {"delegate", "review", "plan", "replan", "split", "route", "critic", "select"}

OWN_PATTERNS = """
async def again(brief, model, *, times: int = 1):
    for _ in range(times):
        answer = await model.solve(brief, role="again")
    return answer


def not_async(brief, model):
    return ""
"""


def calls(cli, kind="subject"):
    found = cli.sql(f"select subject, role, model from calls join trials using (trial_id) where kind = '{kind}'")
    return Counter((it["subject"], it["role"], it["model"]) for it in found)


@pytest.mark.slow
def test_every_pattern_runs_in_one_sweep_with_the_baselines_tools(cli, provider):
    def script(request):
        last = request.body["messages"][-1]
        if request.schema:
            return fair_judge(request)
        if "tools" not in request.body:
            return "1. Add up\n2. Look again"
        if last["role"] == "tool":
            return f"MEETS-{last['content']}"
        return Say(None, tool_calls=[("calculator", {"expression": "3 - 2"})])

    provider.script = script
    task = tasks(1)[0] | {"tools": ["calculator"], "expected": "Secret answer"}
    assert {*ROLES, "cascade"} == {*default_registry()}  # It needs a second model, and has tests of its own.

    report = cli.json("run", write_benchmark(patterns=list(ROLES)[1:], tasks=[task], system="Be brief."))

    made, used = calls(cli), calls(cli, "tool")
    for name, roles in ROLES.items():
        expected = {role: count * (1 if role in WITHOUT_TOOLS else 2) for role, count in roles.items()}
        assert {role: count for (subject, role, _), count in made.items() if subject == name} == expected
        assert used[name, "calculator", None] == sum(roles[role] for role in roles.keys() - WITHOUT_TOOLS)
        assert stat(report, name)["mean"] == 0.5
        assert stat(report, name)["costUsd"] == pytest.approx(CALL_USD * sum(expected.values()))
    assert cli.value("select distinct output from trials") == "MEETS-1"
    assert len({str(it.body["tools"]) for it in provider.to("worker") if "tools" in it.body}) == 1
    assert all("Be brief." in it.text and "Secret" not in it.text for it in provider.to("worker"))
    assert len({it.text for it in provider.to("judge")}) == 1


def test_a_pattern_named_in_yaml_runs_twice_with_other_options_and_on_another_model(cli, provider):
    Path("elsewhere").mkdir()
    Path("elsewhere/own_patterns.py").write_text(OWN_PATTERNS)
    Path("elsewhere/benchmark.yaml").write_text(f"""
model: {MODEL}
runs: 1
baseline: false
tasks: [{{prompt: Go, checks: [{{contains: MEETS}}]}}]
patterns:
  - {{pattern: own_patterns:again}}
  - {{pattern: own_patterns:again, name: thrice, times: 3}}
  - {{pattern: own_patterns:again, name: other, model: openai/other, options: {{times: 2}}}}
  - best-of-n: {{n: 1}}
  - best-of-n: {{n: 1, name: best-of-other, model: openai/other}}
""")

    cli("run", "elsewhere/benchmark.yaml")

    assert calls(cli) == {
        ("again", "again", MODEL): 1,
        ("thrice", "again", MODEL): 3,
        ("other", "again", "openai/other"): 2,
        ("best-of-n", "sample", MODEL): 1,
        ("best-of-other", "sample", "openai/other"): 1,
    }
    assert len(provider.to("other")) == 3
    assert cli.value("select options->>'times' from subjects where subject = 'thrice'") == "3"


def test_a_pattern_from_a_registry_runs_beside_the_built_in_ones(cli, provider):
    registry = default_registry()

    @registry.add
    async def ask_first(brief, model, *, hint: str = "Think"):
        return await model.solve(brief, notes=await model.ask(hint))

    provider.script = lambda request: "MEETS-2" if "Ponder" in request.text else default_script(request)
    patterns = ["ask-first", {"ask-first": {"hint": "Ponder", "name": "ponders"}}, "debate"]
    prices = {MODEL: {"price": PRICE}, JUDGE: {"price": PRICE}}

    report = compare_patterns(registry, patterns, tasks=tasks(1), model=MODEL, judge_model=JUDGE, models=prices, runs=1)

    assert report.subjects == ["ask-first", "ponders", "debate", "single-generator"]
    assert {it.text for it in provider.to("worker")} >= {"Think", "Ponder", "Question 0?\n\nMEETS-2"}
    assert calls(cli)["ponders", "ask", MODEL] == 1


@pytest.mark.parametrize(
    ("patterns", "problem"),
    [
        (["self-refin"], 'Unknown pattern "self-refin". Did you mean "self-refine"?'),
        ([{"debate": {"round": 3}}], 'The pattern "debate" has no option "round". Did you mean "rounds"?'),
        ([{"debate": {"rounds": "many"}}], 'The option "rounds" of "debate" should be a valid integer'),
        (["debate", {"debate": {"rounds": 3}}], '2 subjects are named "debate". Give one another `name`.'),
        ([{"pattern": "wrong_patterns:not_async"}], "should be declared as `async def not_async(brief, model, ...)`"),
    ],
)
def test_a_pattern_that_could_not_run_is_refused_before_any_call(cli, provider, patterns, problem):
    Path("wrong_patterns.py").write_text(OWN_PATTERNS)

    assert problem in cli("run", write_benchmark(patterns=patterns), code=2).words
    assert provider.requests == []
