import re
import shlex
from pathlib import Path

import pytest

from support.benchmarks import tasks, write_benchmark
from support.docs import code_blocks
from support.provider import fair_judge
from support.scored_runs import scored_run
from support.web import record


def answering(outputs):
    """The usual model gives each task its output. Any other always meets the first criterion."""

    def script(request):
        if request.schema:
            return fair_judge(request)
        return outputs[int(re.search(r"Question (\d+)", request.text)[1])] if request.model == "worker" else "MEETS-1"

    return script


@pytest.mark.slow
def test_the_ci_recipe_gates_on_a_regression_against_a_committed_file(cli, provider):
    reference, gate = (
        [shlex.split(line)[1:] for line in it.splitlines()]
        for it in code_blocks("guides/did-it-get-worse.md", "sh", "committed")
    )
    keys = {"baseline_models": ["openai/steady"], "tasks": tasks(10)}
    provider.script = answering(["MEETS-1 MEETS-2"] * 10)
    write_benchmark("benchmark.yaml", **keys)
    for command in reference:
        cli(*command)
    provider.script = answering(["MEETS-1"] * 7 + ["", "MEETS-1 MEETS-2", ""])
    keys["tasks"][9]["prompt"], keys["tasks"][0]["rubric"][0] = "Question 9, reworded?", "Reworded"
    write_benchmark("benchmark.yaml", **keys, max_calls=7)
    run, diff = ([*command, "--home", "fresh"] for command in gate)
    cli(*run)

    found = cli.json(*diff, code=4)

    worse, steady = found["subjects"]
    assert (worse["subject"], worse["verdict"], worse["tasks"]) == ("single-generator", "worse", 9)
    assert worse["pAdjusted"] == pytest.approx(2 * worse["pValue"])
    assert (steady["subject"], steady["verdict"]) == ("pure-steady", "inconclusive")
    assert (found["movedTasks"][0]["taskId"], found["movedTasks"][0]["delta"]) == ("t7", -1)
    assert [change["what"] for change in found["changes"]] == ["limits", "rubrics", "tasks"]
    assert "A regression: single-generator got worse" in cli(*[it for it in diff if "fail-on" not in it]).words
    assert "got better" in cli("diff", "latest", diff[1], "--fail-on-regression", "--home", "fresh").words


@pytest.mark.slow
def test_runs_with_another_judge_or_no_shared_task_cannot_be_compared(cli, provider):
    cli("run", write_benchmark(name="first"))
    cli("run", write_benchmark(name="other-judge", judge_model="openai/other"))
    Path("scores.csv").write_text("subject,task_id,score\nsingle-generator,elsewhere,1\n")
    cli("import", "scores.csv", "--name", "other-tasks")

    assert "different judges" in cli("diff", "first", "other-judge", "--fail-on-regression", code=2).err
    assert "have no task in common" in cli("diff", "first", "other-tasks", "--fail-on-regression", code=2).err
    assert cli.json("diff", "first", "other-judge")["subjects"][0]["verdict"] is None
    assert "There is also no file named gone.jsonl" in cli("diff", "gone.jsonl", "first", code=2).err


@pytest.mark.slow
def test_the_gate_does_not_pass_a_subject_that_lost_its_scores(cli):
    runs = {"whole": {"base": 1, "mine": 1}, "unscored": {"base": 1, "mine": ""}}
    for name, scores in runs.items():
        rows = [f"{subject},t{n},{score}\n" for subject, score in scores.items() for n in range(8)]
        Path("scores.csv").write_text("".join(["subject,task_id,score\n", *rows]))
        cli("import", "scores.csv", "--name", name)

    ended = cli("diff", "whole", "unscored", "--fail-on-regression", code=2)

    assert "has no score for mine" in ended.words and "8 trials without a score, of mine" in ended.words


@pytest.mark.parametrize(
    ("after", "is_sequential", "drop", "why"),
    [
        ([0] * 4, False, "0.00 (lower on 4 of 4 tasks)", r"when 2 subjects are compared.* about \d+ tasks"),
        ([0, 0, 0] + [1] * 9, False, "0.75 (lower on 3 of 12 tasks)", r"can be chance.* about \d\d tasks"),
        ([0] * 4, True, "0.00 (lower on 4 of 4 tasks)", r"can be chance.* about \d+ tasks"),
    ],
)
def test_a_drop_without_a_verdict_comes_first(cli, home, after, is_sequential, drop, why):
    steady = [[1]] * len(after)
    record(home, scored_run({"base": steady, "mine": steady}, run="before"))
    record(home, scored_run({"base": steady, "mine": [[it] for it in after]}, run="after", until_clear=is_sequential))

    found = cli.json("diff", "before", "after", "--fail-on-regression")

    assert found["headline"].startswith(f"mine fell from 1.00 to {drop}, but")
    assert re.search(why, found["advice"])
    words = cli("diff", "before", "after").words
    assert words.index(found["headline"]) < words.index("subject A B change")


def test_the_number_of_tasks_that_a_diff_asks_for_settles_it(cli, home):
    for run, score in (("before", 1), ("after", 0)):
        record(home, scored_run({"base": [[1]] * 7, "mine": [[score]] * 7}, run=run))
    assert cli.json("diff", "before", "after", "--fail-on-regression", code=4)["advice"] is None


def test_a_drop_that_is_not_chance_on_these_tasks_is_a_regression(cli, home):
    for run, score in (("before", 0.9), ("after", 0.7)):
        record(home, scored_run({"mine": [[score] * 3] * 6}, run=run))

    found = cli.json("diff", "before", "after", "--fail-on-regression", code=4)

    assert [(row["verdict"], row["onTheseTasks"]) for row in found["subjects"]] == [("inconclusive", "lower")]
