"""Logs that Inspect wrote. In `cases`, a call to small costs $0.001, one to big $0.50, and the grader's $0.05."""

import json
from pathlib import Path

import pytest

from support.benchmarks import stat
from worthit.readers.importers import inspect_log, read_scores
from worthit.readers.importers.tasks import tasks_of
from worthit.spec.groups import groups_of

LOGS = Path(__file__).with_name("samples") / "inspect"


def unpacked(name):
    with inspect_log.zipfile.ZipFile(LOGS / f"{name}.eval") as archive:
        samples = [json.loads(archive.read(it)) for it in archive.namelist() if it.startswith("samples/")]
        return json.loads(archive.read("header.json")) | {"samples": samples}


def saved(path, log):
    path.write_text(json.dumps(log))
    return path


def by_id(*paths):
    return {score.task_id: score for score in read_scores(*paths)}


def test_samples_keep_their_metadata_and_differ_by_their_files(tmp_path):
    log = unpacked("cases")
    extras = [{"metadata": {"tier": "gold"}}, {}, {"files": {"flag.txt": "1"}}, {"files": {"flag.txt": "2"}}]
    sample = log["samples"][0] | {"metadata": {}}
    log["samples"] = [sample | {"id": id} | extra for id, extra in zip("abcd", extras, strict=True)]

    tasks = tasks_of(read_scores(saved(tmp_path / "log.json", log)))

    assert tasks["a"].metadata == {"tier": "gold"}
    assert list(groups_of(list(tasks.values())).values()) == ["task=a", "task=a", "task=c", "task=d"]


def test_a_trial_has_all_the_solvers_calls_and_none_of_the_graders(cli):
    report = cli.json("import", LOGS / "cases.eval")

    trials = {row["task_id"]: row for row in cli.sql("from trials")}
    costs = {"plain": 0.001, "helped": 0.501, "unpriced": None, "cached": 0.002, "edited": 0.001, "invalid": 0.001}
    assert {id: row["cost_usd"] for id, row in trials.items()} == pytest.approx(costs)
    assert (trials["plain"]["input_tokens"], trials["helped"]["input_tokens"]) == (100, 200)
    assert trials["plain"]["duration_ms"] < 2000  # The grader alone took that long.
    assert trials["cached"]["duration_ms"] is None
    assert (report["isCostPartial"], stat(report, "small")["isCostPartial"]) == (True, True)
    assert trials["edited"]["output"] == "The edited answer is 2."
    assert stat(report, "small")["unscoredTrials"] == 1
    assert (trials["invalid"]["output"], trials["invalid"]["error"]) == (
        None,
        "It was invalidated in Inspect. The answer had leaked.",
    )


def test_the_grader_is_known_by_its_span_where_calls_name_no_origin(tmp_path):
    log = unpacked("cases")
    for sample in log["samples"]:
        for event in sample["events"]:
            event.pop("origin", None)

    assert by_id(saved(tmp_path / "older.json", log))["helped"].cost_usd == pytest.approx(0.501)


def test_the_draft_of_a_solver_that_broke_is_no_answer():
    scores = by_id(LOGS / "broken.json")

    assert [(scores[id].score, scores[id].output) for id in ("plain", "broken")] == [(1, "2"), (None, None)]


@pytest.mark.parametrize("names", [("cases", "retried"), ("retried", "cases")])
def test_a_retry_replaces_the_samples_of_its_log(names):
    scores = read_scores(*(LOGS / f"{name}.eval" for name in names))

    assert [(score.subject, score.score) for score in scores] == [("small", 1)] * 6


def test_data_sets_with_one_name_are_categories_of_one_subject():
    scores = read_scores(*(LOGS / f"{name}.eval" for name in ("low-small", "high-big", "high-small", "low-big")))

    assert sorted((score.subject, score.task_id, score.score) for score in scores) == [
        (subject, f"quiz(topic={topic})/{id}", score)
        for subject, of_topics in (("big", [1, 1, 1, 1]), ("small", [0, 0, 1, 0]))
        for (topic, id), score in zip([("high", 1), ("high", 2), ("low", 1), ("low", 2)], of_topics, strict=True)
    ]


def test_parts_of_one_data_set_are_one_subject(tmp_path):
    log = unpacked("low-small")
    parts = [
        saved(tmp_path / f"{n}.json", log | {"eval": log["eval"] | {"task_id": str(n)}, "samples": [sample]})
        for n, sample in enumerate(log["samples"])
    ]

    assert [(score.subject, score.task_id) for score in read_scores(*parts)] == [("small", "1"), ("small", "2")]


def changed(folder, name, **keys):
    log = unpacked(name)
    return saved(folder / f"{name}.json", log | {"eval": log["eval"] | {"task_id": f"other-{name}", **keys}})


def test_a_second_solver_is_named_alike_for_each_model_in_any_order(tmp_path):
    small, big = (changed(tmp_path, name, task="careful") for name in ("low-small", "low-big"))

    scores = read_scores(LOGS / "low-small.eval", small, big, LOGS / "low-big.eval")

    assert {score.subject: score.log.task for score in scores} == {
        "small": "quiz",
        "small+careful": "careful",
        "big": "quiz",
        "big+careful": "careful",
    }


def test_one_model_from_two_providers_is_not_mixed(tmp_path):
    low, high = (changed(tmp_path, name, model="other/small") for name in ("low-small", "high-small"))

    scores = read_scores(LOGS / "low-small.eval", low, high, LOGS / "high-small.eval")

    assert {(it.subject, it.model) for it in scores} == {
        ("small", "openai-api/local/small"),
        ("small-2", "other/small"),
    }
