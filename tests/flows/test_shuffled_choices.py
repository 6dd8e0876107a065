"""Subjects, graders and readers all see a repetition's options in the same order."""

import csv
import json
import re
from pathlib import Path

import pytest

from support.benchmarks import write_benchmark
from support.provider import verdict
from support.web import serving

ROW = {"id": "q", "question": "Where?", "choices": ["Rome", "Paris", "Oslo"], "answer": "Paris", "context": "France"}


def paris_in(text):
    return re.search(r"([A-C])\) Paris", text)[1]


def script(request):
    letter = paris_in(request.text)
    return verdict(f">\n{letter}\n</reference" in request.text) if request.schema else f"Answer: {letter}"


def benchmark(row=ROW, **keys):
    Path("tasks.jsonl").write_text(json.dumps(row))
    tasks = {"path": "tasks.jsonl", "shuffle_choices": True, **keys}
    return write_benchmark(tasks=tasks, runs=3, subjects=[{"name": "twin", "pattern": "single-generator"}])


@pytest.mark.slow
def test_a_shuffled_run_is_graded_shown_rejudged_and_reused_as_it_was_asked(cli, provider, home):
    provider.script = script
    warning = 'Warning: tasks.jsonl: the column "context" is not part of the prompt'
    assert warning in cli("run", benchmark(), "--dry-run").err
    assert warning in cli("run", benchmark()).err

    trials = cli.json("show", "latest", "--task", "q")
    assert len(provider.requests) == 6
    assert len({(trial["repetition"], trial["prompt"]) for trial in trials}) == 3
    assert {trial["expected"] for trial in trials} == {"A", "B", "C"}
    for trial in trials:
        assert (trial["score"], paris_in(trial["prompt"])) == (1, trial["expected"])
        assert trial["output"] == f"Answer: {trial['expected']}"
    assert len(set(re.findall(r"[A-C]\) Paris", cli("show", "latest", "--task", "q").out))) == 3
    with serving(home) as web:
        page = web.get(
            f"/runs/{cli.value('select run_id from runs')}/task", task="q", repetition=trials[-1]["repetition"]
        )
    assert paris_in(page.response.text) == trials[-1]["expected"]

    def mean(report):
        return report["rankings"]["overall"][0]["mean"]

    assert mean(cli.json("rejudge", "latest", "--benchmark", benchmark(ROW | {"answer": "Rome"}))) == 0
    assert mean(cli.json("rejudge", "latest", "--benchmark", benchmark(rubric=["Is right"]), "--promote")) == 1
    cli("audit", "latest", "--sheet", "sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {(paris_in(row["task"]), row["reference"], row["answer"]) for row in csv.DictReader(file)} == {
            (letter, letter, f"Answer: {letter}") for letter in "ABC"
        }
    refused = cli("rejudge", "latest", "--benchmark", benchmark(checks=[{"choice": "B"}]), code=2)
    assert "can't name one by its letter" in refused.words

    provider.requests.clear()
    assert (mean(cli.json("run", benchmark(), "--reuse", "latest")), provider.requests) == (1, [])
    cli("run", benchmark(shuffle_choices=False), "--reuse", "latest")
    assert len(provider.requests) == 6
