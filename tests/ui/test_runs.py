from dataclasses import replace
from typing import get_args

import duckdb
import pytest

from support.grids import BASELINE, large_grid
from support.scored_runs import MISSING, scored_run
from support.web import HOSTILE, record, words
from worthit.report.spend import PURPOSES
from worthit.spec.figures import score, usd
from worthit.spec.secrets import Secrets
from worthit.warehouse.journal import Execution, Journal
from worthit.warehouse.records import AttemptRecord, CallKind, EventRecord, GradingRecord, JudgingRecord, trial_id_of

NAMES = "ol//h2"


def test_an_empty_home_says_what_to_run_and_stays_empty(web, home):
    advice = {"/": "demo", "/history": "schedule", "/sql": "demo", "/benchmarks": "bench scaffold"}
    for path, command in advice.items():
        assert f"worthit {command}" in web.get(path).text
    assert not home.exists()


def test_runs_are_filtered_by_name_tag_and_kind(web, home, cli):
    record(home, scored_run({"base": [[1]]}, run="plain"))
    record(home, scored_run({"base": [[1]]}, run="tagged"), tags=["ci"])
    record(home, scored_run({"base": [[1]]}, run="brought", kind="import"))
    assert web.get("/").texts(NAMES) == [it["name"] for it in cli.json("runs")] == ["brought", "tagged", "plain"]
    assert web.get("/", name="plain", tag="", kind="").texts(NAMES) == ["plain"]
    assert web.get("/", tag="ci").texts(NAMES) == ["tagged"]
    assert web.get("/", kind="import").texts(NAMES) == ["brought"]
    assert "No run matches" in web.get("/", kind="import", tag="ci").text


def test_a_listed_run_has_its_headline_status_and_cost(swept):
    [row] = swept.get("/").texts("ol/li")
    assert " ".join(swept.report.headline.split()) in row
    assert row.endswith("Complete $0.208, of which $0.048 on re-judging")  # 56 calls of subjects, 24 of each judge.


def test_a_running_run_shows_its_progress_until_it_ends(web, home):
    journal = record(home, scored_run({"base": [[1], [1], [MISSING]]}), "running")
    [live] = web.get("/").all("div[@data-live]")
    assert "2 of 3 trials done, 2 judged" in words(live)
    assert "2 of 3 trials done" in web.get("/runs/run").text
    assert "2 of 3 trials done" in web.get(live.get("data-live")).text
    ids = dict.fromkeys(("run_id", "judging_id", "execution_id"), "run")
    journal.write(EventRecord(**ids, generates=True, status="stopped", settings="{}"))
    journal.close()
    web.get(live.get("data-live"), 204)


def test_the_run_page_gives_verdicts_for_each_value_of_a_column(web, home, cli):
    columns = [{"tier": HOSTILE if n % 2 else "free", "number": n} for n in range(60)]
    record(home, scored_run({"base": [[1]] * 60, "mini": [[1], [0]] * 30}, columns=columns))
    assert web.get("/runs/run").texts("select[@name='by']/option") == ["tier"]

    rows = web.get("/runs/run", by="tier").texts("section[@id='slices']//tbody/tr")

    assert len(rows) == 4 and rows[-1].startswith(HOSTILE) and rows[-1].endswith("worse")
    assert cli.json("report", "--by", "tier")["slices"]["tier"][HOSTILE][1]["verdict"] == "worse"
    assert "no extra column" in cli("report", "--by", "tire", code=2).err


def test_the_run_page_has_the_reports_own_figures(swept):
    page, report = swept.get("/runs/latest"), swept.report
    assert page.texts("p[@class='sentence']") == [report.headline]
    assert [it.text for it in page.all("table[@class='heat']//td//b")] == [
        score(next(it.mean for it in report.rankings[bucket] if it.subject == row.subject))
        for row in report.rankings["overall"]
        for bucket in ["overall", *report.categories]
    ]
    labels = {"pass": "Pass", "warn": "Warning", "fail": "Fail"}
    checks = page.all("section[@id='checklist']//li")
    assert [words(it).split()[:2] for it in checks] == [[labels[it.status], it.id] for it in report.checklist.checks]
    assert all(it.find(".//svg") is not None for it in checks)


def test_the_money_adds_up_to_the_total(swept):
    spent = dict(it.rsplit(" $", 1) for it in swept.get("/runs/latest").texts("ul[@class='outlays']/li/p[1]"))
    judges = {"Judging": "0.048", "Re-judging": "0.048"}
    assert spent == {"self-refine": "0.048", HOSTILE: "0.048", "single-generator": "0.016", **judges}
    assert usd(sum(map(float, spent.values()))) == "$0.208"


def test_the_terminal_has_the_same_total_and_parts_under_every_judging(swept, cli):
    total = "Spend: $0.208, of which $0.112 on subjects, $0.048 on judging and $0.048 on re-judging."
    home = "--home", swept.home
    [later] = cli.json("sql", "from judgings where not is_default", *home)
    assert f"{total} The run itself cost $0.16." in cli("report", *home).words
    assert f"{total} This judging cost $0.048." in cli("report", "--judging", later["judging_id"], *home).words
    listed = cli("runs", *home).words
    assert "$0.208" in listed and "includes $0.048 on re-judging" in listed
    report = cli.json("report", *home)
    assert (report["totalCostUsd"], report["runSpend"]["costUsd"]) == (0.16, 0.208)
    for narrowed in (("--task", "trap"), ("--losses", "self-refine")):
        assert f"from judging {report['judgingId']} (openai/judge)." in cli("show", *narrowed, *home).words


def test_every_kind_of_call_has_a_name_in_the_spend():
    assert set(get_args(CallKind)) - set(PURPOSES) == {"tool", "writer"}  # Its subject's, and no run's.


def test_a_rejudging_has_its_own_progress(web, home, cli):
    run = scored_run({"base": [[1], [1], [1]], "mine": [[1], [1], [MISSING]]})
    record(home, run, "stopped")
    ids = {"run_id": "run", "judging_id": "again"}
    journal = Journal(Execution(home, "run", "again"), Secrets(), "test")
    journal.write(
        JudgingRecord(**ids, kind="model", judge_models=["strict"]),
        EventRecord(**ids, execution_id="again", generates=False, status="running", settings="{}"),
        GradingRecord(**ids, trial_id=trial_id_of("run", "base", "t0", 1), score=0.0),
    )
    for path in ("/", "/runs/run", "/runs/run?judging=again", "/runs/run/progress"):
        assert "1 of 4 trials judged in judging again (strict)" in web.get(path).text
    assert "re-judging" in cli("runs").out and cli.json("runs")[0]["status"] == "stopped"
    journal.close()
    assert not web.get("/runs/run").all("*[@data-live]")


def test_another_judging_stays_chosen_down_to_the_reasons(swept):
    [_, other] = swept.get("/runs/latest").all("select[@name='judging']/option")
    assert "openai/strict" in other.text
    page = swept.get("/runs/latest", judging=other.get("value"))
    assert set(page.texts("table[@class='heat']//td//b")) == {"0.00"}
    task = swept.get(swept.get(page.link("self-refine in plain")).link("easy"))
    assert "Seen: False" in task.text and "Seen: True" not in task.text


def test_charts_name_each_subject_and_verdict(web, home):
    scores = {"base": [[0.2]] * 9, "good": [[0.9 - n / 100] for n in range(9)], "best-of-3": [[0.2]] * 9}
    costs = {"base": 1, "good": 3, "best-of-3": 3}
    record(home, scored_run(scores, costs=costs, controls=[("good", "best-of-3")]))
    page = web.get("/runs/run")
    deltas, value = page.texts("div[@class='chart']")
    assert "+0.66 better" in deltas
    assert value.endswith("good base best-of-3") and "3×" in value
    assert page.table("Against plain sampling at equal cost")[0][:4] == ["good", "best-of-3", "1.00×", "+0.66"]


@pytest.mark.parametrize(
    "keys",
    [
        {"scores": {"base": [[MISSING]], "other": [[1]]}},
        {"scores": {"base": [[None]], "other": [[1]]}},
        {"scores": {"a": [[0]], "b": [[1]]}, "costs": {"a": 0, "b": 2}, "kind": "import"},
        {"scores": {"base": [[0]], "a\0\x1b\uffff\u202eb": [[1]]}, "tokens": {"base": 5, "a\0\x1b\uffff\u202eb": 9}},
    ],
    ids=["no whole block", "unscored", "no baseline", "characters that SVG forbids"],
)
@pytest.mark.slow
def test_an_odd_run_has_all_of_its_pages(web, home, keys):
    record(home, scored_run(**keys))
    subject = list(keys["scores"])[1]
    pages = [web.get(it) for it in ("/runs/run", "/runs/run/report.html", "/history", "/diff?a=run&b=run")]
    pages += [web.get(f"/runs/run/{it}", task="t0", subject=subject, repetition=1) for it in ("tasks", "task", "trial")]
    for page in pages:
        assert not {"None", "nan"} & set(page.text.split()) and "\u202e" not in page.text


def test_a_wrong_address_says_what_is_wrong(swept):
    assert 'No run is called "nope"' in swept.get("/runs/nope", 404).text
    assert 'Did you mean "self-refine"' in swept.get("/runs/latest/tasks", 404, subject="self-refin").text
    assert 'no trial of "gone"' in swept.get("/runs/latest/task", 404, task="gone").text
    assert "subject: Field required" in swept.get("/runs/latest/tasks", 400).text


def test_the_warehouse_is_free_between_requests_and_named_when_held(web, home, nights):
    web.get("/runs/latest")
    with duckdb.connect(home / "warehouse.duckdb"):
        assert "is locked by" in web.get("/", 503).text
    assert "nightly" in web.get("/").text


@pytest.mark.slow
def test_a_grid_has_effects_intervals_and_costs_at_a_volume(web, home, cli):
    record(home, large_grid(30))
    page = web.get("/runs/run", volume="100000")
    assert len(page.table("What each factor is worth")) == 6 and len(page.table("Cost and latency")) == 24
    assert cli.json("report", "--volume", "100000")["volumeSentence"] in page.text
    assert page.link("Save as one file").endswith("volume=100000")
    # Labels keep what tells long names apart.
    assert set(cli.json("report")["subjects"]) - {BASELINE} <= set(page.texts("text"))
    assert "whole number of tasks" in web.get("/runs/run", 400, volume="-1").text
    assert "Cost of 100,000 tasks" in web.get("/runs/run", volume="1e5").text


def test_a_sequential_run_shows_its_intervals_narrowing(web, home):
    journal = record(home, scored_run({"base": [[0]] * 20, "new": [[1]] * 20}, until_clear=True), "running")
    assert "new against base: +0." in web.get("/runs/run/progress").text
    page = web.get("/runs/run").text
    assert "How the answer became clear" in page and "better, 10 tasks" in page and "Credible" not in page
    assert "sequential" in web.get("/history").text
    journal.close()


def test_progress_output_has_a_line_for_each_state(web, home, cli):
    run, output = scored_run({"base": [[1]], "mine": [[0]]}), "Fetching\n\r10%\r\x1b[K100%\r\r\nDone"
    record(home, [replace(it, output=output) if isinstance(it, AttemptRecord) else it for it in run])

    for path in ("/runs/run/task?task=t0", "/runs/run/report.html"):
        assert "Fetching\n10%\n100%\nDone" in web.get(path).response.text
    assert "Fetching 10% 100% Done" in cli("show", "run", "--task", "t0").words
