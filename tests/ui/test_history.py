import time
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


def test_history_marks_what_a_diff_lists_and_a_subject_that_comes_back_changed(web, home):
    tuned = {"judge_sees": "transcript", "models": {"m": {"params": {"seed": 1}}}}
    for day, (rounds, settings) in enumerate([(1, {}), (None, tuned), (2, tuned), (2, tuned | {"system": "A\nB"})], 1):
        run = scored_run({"base": [[1]]}, run=f"night{day}", **settings)
        mine = {"subject": "mine", "position": 1, "kind": "pattern", "options": f'{{"rounds": {rounds}}}'}
        run += [SubjectRecord(run_id=f"night{day}", **mine)] if rounds else []
        run = [replace(it, model="m") if isinstance(it, SubjectRecord) else it for it in run]
        record(home, run, name="nightly", git_sha=str(day), started_at=datetime(2026, 3, day, tzinfo=UTC))

    page = web.get("/history")

    assert [row[1] for row in page.table("Changes of set-up")] == [
        "Prompt: system of the benchmark: none → A↵B",
        'Configuration: options of mine: {"rounds": 1} → {"rounds": 2}; 1 subject added: mine',
        "Judge: what it sees: output → transcript"
        ' Configuration: params of m: {} → {"seed": 1}; 1 subject removed: mine',
    ]
    assert "JC C P" in page.texts("div[@class='chart']")[0] and "P for a prompt" in page.text


def test_history_and_the_list_of_runs_show_the_reference_and_the_failed_nights(web, cli, gated_nights):
    page, runs = web.get("/history"), cli.json("runs")

    rows = page.table("Scores and costs by run")
    failures = ["Failed: stopped", "Failed: incomparable", "Failed: regression"]
    assert [row[2] for row in rows] == ["–", *failures, "Passed", "–"]
    accepted = [False] * 4 + [True, False]
    assert ["accepted reference" in row[0] for row in rows] == [run["isAccepted"] for run in runs] == accepted
    assert "3 of 6 runs failed." in page.text
    assert page.link("From its reference") == "/diff?a=night2&b=night3&judging_a=night2&judging_b=night3"
    marks = page.all("div[@class='roomy']")[0].findall(".//path")
    assert [sum(it.get("stroke") == f"var(--{ink})" for it in marks) for ink in ("bad", "ink")] == [2 * 3, 2]
    assert [run["gate"] and run["gate"]["hasFailed"] for run in runs] == [None, True, True, True, False, None]
    assert runs[3]["gate"]["headline"] == "A regression: mine got worse."
    table = cli("runs", "--format", "markdown").out
    assert all(f"| {it} |" in table for it in ("stopped", "failed: stopped", "failed: regression", "passed, accepted"))


def test_two_runs_open_as_their_diff(web, nights):
    page = web.get("/history")
    assert [it.get("value") for it in page.all("form[@action='/diff']//option[@selected]")] == ["night3", "night4"]
    assert "different judges" in web.get(page.link("From the previous run")).text
    diff = web.get("/diff", a="night2", b="night3")
    assert diff.texts("p[@class='sentence']")[0].startswith("A regression: mine got worse overall (0.88 → 0.18).")
    assert "-0.70 worse" in diff.texts("div[@class='chart']")[0]


def test_a_diff_reads_no_file(web, nights, tmp_path):
    worthit.export_run("night1", file := tmp_path / "night.jsonl.gz")
    assert "No run is called" in web.get("/diff", 404, a=str(file), b="night2").text


def test_times_are_local_and_name_their_zone(web, nights, cli):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        shown = [web.get("/history").text, web.get("/runs/night4/report.html").text, cli("runs").out]
    time.tzset()

    assert all("2026-03-04 21:00 JST" in text for text in shown)
