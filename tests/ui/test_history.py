from dataclasses import replace
from datetime import UTC, datetime

import pytest

import worthit
from support.scored_runs import MISSING, scored_run
from support.web import record
from worthit.warehouse.records import EventRecord, JudgingRecord, PromotionRecord, SubjectRecord


def test_history_has_each_nights_score_and_cost(web, nights):
    page = web.get("/history")
    rows = page.table("Scores and costs by run")
    assert [row[3] for row in rows] == ["0.78 $0.64", "0.18 $0.48", "0.88 $0.32", "0.88 $0.16"]
    assert all("base" in chart and "mine" in chart for chart in page.texts("div[@class='chart']"))
    assert web.get("/history", category="y").table("Scores and costs by run")[0][3] == "0.78 $0.32"


@pytest.mark.slow
def test_history_follows_a_run_that_goes_on_and_a_promotion(web, home):
    def shown():
        return web.get("/history").table("Scores and costs by run")[0][1:3]

    def ended(judging):
        ids = {"run_id": "run", "judging_id": judging, "execution_id": "run"}
        return EventRecord(**ids, generates=judging == "run", status="complete", settings="{}")

    journal = record(home, scored_run({"base": [[1], [MISSING], [MISSING]]}), "running")
    *_, second, second_score, third, third_score = scored_run({"base": [[1], [0], [0]]})
    assert shown() == ["Running", "1.00"]
    journal.write(second, second_score)
    assert shown() == ["Running", "0.50"]
    journal.write(ended("run"))
    assert shown() == ["Complete", "0.50"]
    journal.write(third, third_score, ended("run"))
    assert shown() == ["Complete", "0.33"]
    journal.write(JudgingRecord(run_id="run", judging_id="empty", kind="checks"), ended("empty"))
    assert shown() == ["Complete", "0.33"]
    journal.write(PromotionRecord(run_id="run", judging_id="empty"))
    journal.close()
    assert shown() == ["Complete", "–"]


def test_changes_of_model_judge_and_suite_are_marked(web, nights):
    page = web.get("/history")
    changes = [row[1] for row in page.table("Changes of set-up")]
    assert changes == ["Judge: j1 → j2 Suite: 1 task graded differently: t0", "Model: old → new"]
    scores, costs = page.texts("div[@class='chart']")
    assert "M JS" in scores and "M JS" in costs


def test_a_change_of_one_subjects_model_or_of_an_agents_revision_is_marked(web, home):
    for day, (model, commit) in enumerate([("x", "a"), ("y", "a"), ("y", "b")], 1):
        run = scored_run({"base": [[1]]}, run=f"night{day}", kind="bench")
        run = [replace(it, model=model) if isinstance(it, SubjectRecord) else it for it in run]
        record(home, run, name="nightly", git_sha=commit, started_at=datetime(2026, 3, day, tzinfo=UTC))

    changes = [row[1] for row in web.get("/history").table("Changes of set-up")]

    assert changes == ["Suite: the repository's revision changed", "Model: base: x → y"]


def test_two_runs_open_as_their_diff(web, nights):
    page = web.get("/history")
    assert [it.get("value") for it in page.all("form[@action='/diff']//option[@selected]")] == ["night3", "night4"]
    assert "different judges" in web.get(page.link("From the previous run")).text
    diff = web.get("/diff", a="night2", b="night3")
    assert diff.texts("p[@class='sentence']") == ["A regression: mine got worse."]
    assert "-0.70 worse" in diff.texts("div[@class='chart']")[0]


def test_a_diff_reads_no_file(web, nights, tmp_path):
    worthit.export_run("night1", file := tmp_path / "night.jsonl.gz")
    assert "No run is called" in web.get("/diff", 404, a=str(file), b="night2").text
