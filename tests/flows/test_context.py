"""What a judge is shown as source material."""

import re
import shutil
from pathlib import Path

import pytest

from support.benchmarks import ranking, write_benchmark
from support.judges import answer_in, scripted, scripted_pairs
from support.provider import verdict
from support.web import HOSTILE, serving
from support.wire import Raw, Refuse

pytestmark = pytest.mark.slow

KEY = "sk-openai-0123456789abcdef"
AGENT = f"""
import worthit

def answer(brief):
    return worthit.Answer("Nine.", context=(f"Found for {{brief.prompt}}", "The key is {KEY}", {HOSTILE!r}))
"""


def frames(request, name):
    return [text for _, text in re.findall(rf"<{name}-([0-9a-f]+)>\n(.*?)\n</{name}-\1>", request.text, re.DOTALL)]


def question(**keys):
    return [{"id": "t", "prompt": "When?", "rubric": ["Says only what the context supports"]} | keys]


def test_the_example_grades_each_answer_against_what_it_retrieved(cli, provider):
    shutil.copytree(Path(__file__).parents[2] / "examples/rag", "rag")

    def script(request):
        if request.schema:
            return verdict(answer_in(request) in frames(request, "context-of-answer"), True)
        passages = request.body["messages"][0]["content"].splitlines()[1:]
        return passages[0] if passages[1:] else "We ship by owl."

    provider.script = script

    report = cli.json("run", "rag/benchmark.yaml", "--runs", 1)

    assert [ranking(report, name)["mean"] for name in ("top-1", "top-3")] == [0.5, 1]
    assert report["primaryBaseline"] == "top-1"


def test_an_answers_context_is_masked_and_kept_for_a_resume_and_shown(cli, provider, home):
    Path("retriever.py").write_text(AGENT)
    tasks = question(turns=["When?", "Sure?"], context=["The timetable.", "When?"])
    provider.script = lambda request: Refuse(401, "No.")
    cli("run", write_benchmark(tasks=tasks, subjects=[{"function": "retriever:answer"}], baseline=False), code=3)
    provider.script = scripted(lambda answer, criterion: True)

    report = cli.json("resume", "latest")

    own = ["Found for When?", "The key is [masked]", HOSTILE, "Found for Sure?"]
    for request in (provider.requests[0], provider.requests[-1]):
        assert (frames(request, "context"), frames(request, "context-of-answer")) == (["The timetable."], own)
    [trial] = cli.json("show", "latest", "--task", "t")
    assert (trial["context"], trial["taskContext"]) == (own, tasks[0]["context"])
    assert re.search("Context of the output, 2 of 4.*The key is .masked.", cli("show", "latest", "--task", "t").words)
    with serving(home) as web:
        page = web.get(f"/runs/{report['runId']}/task", task="t")
    assert page.texts("details//pre") == [*tasks[0]["context"], *own]


def test_in_a_pair_each_output_comes_with_its_own_context(cli, provider):
    def service(request):
        sources = {"sources": [{"page": 3}, "Timetable"]} if request.path == "/a" else {}
        return Raw({"text": f"From {request.path}", **sources})

    subjects = [{"name": it, "url": f"{provider.url}/{it}", "output": "text", "context": "sources"} for it in "ab"]
    judge = scripted_pairs(lambda a, b: "tie", None)
    provider.script = lambda request: (judge if "messages" in request.body else service)(request)

    ended = cli("run", write_benchmark(tasks=question(context="True."), subjects=subjects, baseline="b", pairwise=True))

    seen = {
        frames(request, "answer-A")[0]: [frames(request, f"context{of}") for of in ("", "-of-answer-A", "-of-answer-B")]
        for request in provider.requests
        if "messages" in request.body
    }
    found = ['{"page": 3}', "Timetable"]
    assert seen == {"From /a": [["True."], found, []], "From /b": [["True."], [], found]}
    assert "b: `context` (sources) finds nothing in a reply" in ended.words


def test_a_tasks_context_is_part_of_its_grading_and_reaches_no_subject(cli, provider):
    provider.script = scripted(lambda answer, criterion: True)
    long = "The ferry leaves at nine. " * 200
    plain, given = write_benchmark("plain.json", tasks=question()), write_benchmark(tasks=question(context=long))
    estimates = [cli.json("run", file, "--dry-run")["minCostUsd"] for file in (plain, given)]
    first, second = (cli.json("run", file)["runId"] for file in (plain, given))

    before = cli("diff", first, second).words
    cli("rejudge", first, "--benchmark", given, "--promote")

    assert estimates[1] > estimates[0] + 0.005
    assert not any("ferry" in request.text for request in provider.to("worker"))
    assert [frames(request, "context") for request in provider.to("judge")] == [[], [long], [long]]
    assert "1 task graded differently" in before
    assert "graded differently" not in cli("diff", first, second).words
    assert cli.json("show", first, "--task", "t")[0]["taskContext"] == [long]
