"""Logs that the real tools wrote. scripts/import_samples.py makes them."""

import json
import shutil
from pathlib import Path

import pytest

from support.benchmarks import stat
from worthit.readers.importers import inspect_log, read_scores

SAMPLES = Path(__file__).with_name("samples")
INSPECT = [SAMPLES / "inspect-small.eval", SAMPLES / "inspect-flaky.json"]
PROMPTFOO = SAMPLES / "promptfoo.json"
LM_EVAL = sorted(SAMPLES.glob("lm-eval/*/*"))


@pytest.mark.parametrize("metric", ["match", "includes"])
@pytest.mark.slow
def test_our_means_are_inspects(cli, metric):
    headers = {"small": inspect_log.zipfile.ZipFile(INSPECT[0]).read("header.json"), "flaky": INSPECT[1].read_bytes()}

    report = cli.json("import", *INSPECT, "--metric", metric, "--baseline", "small")

    for subject, header in headers.items():
        [theirs] = [score for score in json.loads(header)["results"]["scores"] if score["name"] == metric]
        assert stat(report, subject)["mean"] == theirs["metrics"]["accuracy"]["value"]
    assert (report["runs"], stat(report, "flaky")["unscoredTrials"]) == (2, 2)
    assert cli.value("select sum(input_tokens) from trials where subject = 'small'") == 800


def test_our_means_are_promptfoos_without_its_errors_and_its_cost_is_not_our_spending(cli):
    columns = json.loads(PROMPTFOO.read_text())["results"]["prompts"]

    report = cli.json("import", PROMPTFOO, "--metric", "score")

    for column in columns:
        theirs, ours = column["metrics"], stat(report, f"{column['provider'].rpartition(':')[2]}+{column['label']}")
        assert ours["mean"] == theirs["score"] / (theirs["testPassCount"] + theirs["testFailCount"])
        assert (ours["unscoredTrials"], ours["costUsd"]) == (theirs["testErrorCount"], pytest.approx(theirs["cost"]))
    assert report["importedCostUsd"] == pytest.approx(sum(column["metrics"]["cost"] for column in columns))
    assert not (report["totalCostUsd"] or cli.value("select cost_usd from runs") or cli.sql("from spend"))
    assert "Prompt sent: Be brief. What is 1 + 1?" in cli("show").words


@pytest.mark.parametrize("metric", ["exact_match,strict", "exact_match,flexible"])
@pytest.mark.slow
def test_our_means_are_lm_evals(cli, metric):
    report = cli.json("import", *LM_EVAL, "--metric", metric)

    for summary in (file for file in LM_EVAL if file.suffix == ".json"):
        assert stat(report, summary.parent.name)["mean"] == json.loads(summary.read_text())["results"]["sums"][metric]


@pytest.mark.slow
def test_imported_outputs_can_be_judged_again_and_an_error_stays_unscored(cli, provider):
    cli("import", *INSPECT, "--metric", "match")

    report = cli.json("rejudge", "latest", "--judge-model", "openai/judge")

    assert (len(provider.requests), stat(report, "flaky")["unscoredTrials"]) == (14, 2)
    assert any(
        "What is 3 + 3?" in request.text and "It is 6, I think." in request.text for request in provider.requests
    )


def test_one_model_twice_is_two_subjects_and_its_other_tasks_are_categories(cli):
    [samples] = SAMPLES.glob("lm-eval/small/samples*")
    Path("small").mkdir()
    files = [
        shutil.copy(samples, f"small/samples_{name}.jsonl")
        for name in ("sums", "more", "sums_2027-01-01T00-00-00", "more_2027-01-01T00-00-00")
    ]

    report = cli.json("import", *files, "--metric", "exact_match,strict")

    assert (report["subjects"], report["categories"]) == (["small", "small-2"], ["sums", "more"])
    assert stat(report, "small-2")["trials"] == 8


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (INSPECT, "several metrics. Choose one with --metric: match includes"),
        ([PROMPTFOO], "--metric: score right terse pass"),
        (LM_EVAL, "--metric: exact_match,strict exact_match,flexible"),
        (LM_EVAL[:1], "give the files samples_*.jsonl"),
        (["torn.eval"], "torn.eval: not a readable Inspect log"),
        (["odd.json"], "odd.json: the log is damaged, or from a version that is not supported: it lacks 'epoch'"),
        (
            [INSPECT[0], "other.json", "--metric", "match"],
            'other.json: the task "1" differs from the task with that id',
        ),
    ],
)
def test_what_cannot_be_imported_says_why(cli, files, words):
    Path("torn.eval").write_bytes(INSPECT[0].read_bytes()[:5000])
    Path("odd.json").write_text(INSPECT[1].read_text().replace('"epoch"', '"era"'))
    Path("other.json").write_text(INSPECT[1].read_text().replace("1 + 1", "1 - 1"))

    assert words in cli("import", *files, code=2).err


@pytest.mark.parametrize(
    ("metric", "scores"),
    [
        ("score", {"rubric": None, "set": None, "similar": None, "failed": 0.5}),
        ("pass", {"rubric": None, "set": None, "similar": None, "failed": 0}),
        ("polite", {"rubric": None, "set": None, "failed": 0}),
        ("right", {"rubric": 1, "set": 1, "similar": 1, "failed": 1}),
    ],
)
def test_an_outage_of_promptfoos_grader_leaves_its_metrics_unscored_and_keeps_the_answer(metric, scores):
    rows = read_scores(SAMPLES / "promptfoo-outage.json", metric=metric)

    assert {row.prompt.partition("(")[2].removesuffix(")"): row.score for row in rows} == scores
    assert {(row.output, row.error) for row in rows} == {("2", None)}
