"""The report on one screen."""

import numpy as np
import pytest

from support.scored_runs import MISSING, finished, scored_run, store_of
from support.web import record
from worthit.flows.stored_report import read_report
from worthit.report.document import Paragraph
from worthit.report.paired import PairedTest
from worthit.report.render.terminal import to_text
from worthit.report.run.summary import bar


def scores_around(means, tasks=100, runs=3):
    rng = np.random.default_rng(0)
    wobble = np.resize([0.02, -0.02], tasks)
    return {name: (mean + rng.permutation(wobble)[:, None] + np.zeros(runs)).tolist() for name, mean in means.items()}


def report_on(scores, **options):
    return read_report(store_of(finished(scored_run(scores, **options))), "run", "run")


def report_of(means, costs, tasks=100, **options):
    return report_on(scores_around(means, tasks), costs=costs, **options)


def answer_of(report):
    return " ".join(str(report).partition("\n\n")[0].split())


@pytest.mark.parametrize(
    ("means", "costs", "options", "answer"),
    [
        (
            {"base": 0.5, "debate": 0.9},
            {"base": 1, "debate": 3},
            {},
            "Use debate. A real gain: debate beat base by 0.40 (95% interval +0.36 to +0.42), at 3.0× its cost.",
        ),
        (
            {"base": 0.9, "debate": 0.9},
            {"base": 1, "debate": 3},
            {},
            "Keep base. Not worth it: debate was equivalent to base; it gives the same quality for 3.0× the money.",
        ),
        (
            {"base": 0.9, "small": 0.9},
            {"base": 5, "small": 1},
            {},
            "Use small. As good and cheaper: small scored +0.00 against base (95% interval -0.03 to +0.03), for 80%"
            " less money.",
        ),
        (
            {"base": 0.5, "debate": 0.5, "pure-big": 0.9},
            {"base": 1, "debate": 3, "pure-big": 2},
            {},
            "Use pure-big. A real gain: pure-big beat base by 0.40",
        ),
        ({"base": 0.5, "debate": 0.9}, {}, {"baseline": None}, "Use debate. debate is the only subject that is shown"),
        (
            {"base": 0.3, "debate": 0.55, "pure-x": 0.9, "pure-y": 0.9},
            {"base": 1, "debate": 5, "pure-x": 4, "pure-y": 2},
            {"tasks": 30},
            "Use pure-y rather than base. A real gain: pure-y beat base by 0.60",
        ),
        (
            {"base": 0.3, "debate": 0.55, "pure-x": 0.9},
            {"base": 1, "debate": 5, "pure-x": 2},
            {"until_clear": True},
            "Use pure-x rather than base. A real gain: pure-x beat base by 0.6",
        ),
    ],
)
def test_the_answer_comes_first_and_says_what_to_use(means, costs, options, answer):
    found = answer_of(report_of(means, costs, **options))
    assert found.startswith(answer)
    assert found.count(". ") == 1


def test_a_lead_that_may_be_chance_is_not_recommended():
    scores = {"base": [[1] * 3, [0] * 3, [0] * 3, [1] * 3], "debate": [[1] * 3, [1] * 3, [0] * 3, [1] * 3]}
    report = report_on(scores, costs={"base": 1, "debate": 3})
    assert answer_of(report).startswith("No decision yet. Not shown to be worth it")
    assert report.next_steps[0].command.endswith("worthit plan run")


@pytest.mark.parametrize(
    ("delta", "low", "high", "drawn"),
    [
        (0.4, 0.2, 0.6, "······│·──●──"),
        (-0.1, -0.3, 0.2, "···──●┼──····"),
        (0.2, 0.001, 0.4, "······│─●──··"),
        (0.2, -0.001, 0.4, "·····─┼─●──··"),
        (0, 0, 0, "······●······"),
        (0.1, None, None, "······│●·····"),
    ],
)
def test_a_bar_crosses_the_zero_line_only_if_its_interval_does(delta, low, high, drawn):
    assert bar(PairedTest(paired_delta=delta, ci_low=low, ci_high=high), 0.6) == drawn


@pytest.mark.parametrize("prefix", ["", "claude-sonnet-4-6+detailed-instructions+high-effort+", "a/" * 22])
@pytest.mark.parametrize("status", ["complete", "running", "crashed"])
def test_five_subjects_fit_one_screen_whatever_is_wrong(cli, home, prefix, status):
    names = ["base", *(f"{prefix}s{n}" for n in range(4))]
    scores = scores_around(dict.fromkeys(names, 0.97), tasks=12, runs=2)
    for task in range(4):
        scores[names[1]][task][0], scores[names[2]][task + 4][1] = None, MISSING
    journal = record(home, scored_run(scores, costs=dict.fromkeys(names[1:], 0.01)), status)
    summary, full = cli("report").out, cli("report", "--full").out
    if status == "running":
        journal.close()

    lines = summary.splitlines()
    assert len(lines) < 40
    assert max(len(line) for line in lines if "worthit " not in line) <= 100
    assert sum(set(line) == {"─"} for line in lines) == 1
    assert "Failed (repetitions)" in summary
    assert "Pass" not in summary
    assert "✓ Pass" in full
    assert len(full.splitlines()) > 60


@pytest.mark.parametrize(
    ("status", "remedy"),
    [("running", "Wait for the run to finish."), ("crashed", "Resume the run."), ("stopped", "Resume the run.")],
)
def test_an_unfinished_run_is_not_told_to_raise_its_repetitions(cli, home, status, remedy):
    scores = {name: [[score, MISSING, MISSING]] * 4 for name, score in (("base", 0), ("mine", 1))}
    journal = record(home, scored_run(scores), status)
    report, full = cli.json("report"), cli("report", "--full").words
    if status == "running":
        journal.close()
    remedies = {check["id"]: check["remedy"] for check in report["checklist"]["checks"]}
    assert remedies["repetitions"] == remedies["complete"] == remedy
    assert "--runs" not in full


def test_a_finished_run_with_one_repetition_is_told_to_use_more(cli, home):
    record(home, scored_run({"base": [[0]] * 4, "mine": [[1]] * 4}))
    assert "is not enough to tell a real difference from chance. Use --runs 3." in cli("report").words


@pytest.mark.parametrize(("runs", "remedy"), [(1, "Use --runs 3."), (3, "Resume the run to try the rest again.")])
def test_a_finished_run_is_told_to_resume_only_if_that_gives_enough_repetitions(cli, home, runs, remedy):
    record(home, scored_run({"base": [[0] * runs] * 4, "mine": [[1] * runs] * 3 + [[1] * (runs - 1) + [MISSING]]}))
    remedies = {check["id"]: check["remedy"] for check in cli.json("report")["checklist"]["checks"]}
    assert remedies["repetitions"] == remedy
    assert remedies["complete"] == "Resume the run to try the rest again."


def test_a_small_local_judge_is_not_simply_publishable(cli, home):
    record(home, scored_run(scores_around({"base": 0.5, "mine": 0.9})), judges=["local/google/flan-t5-base"])
    words = cli("report").words
    assert "Checklist: publishable only with its" in words
    assert "Warning (model-size): The judge is a small local model" in words


def test_a_command_in_a_sentence_is_never_broken():
    command = "`worthit resume 0123456789ab --home '/a folder/with a long name'`"
    lines = to_text([Paragraph(f"It stopped early, and to continue you run {command}. That is all.")], 50).splitlines()
    assert lines == ["It stopped early, and to continue you run", f"{command}.", "That is all."]
