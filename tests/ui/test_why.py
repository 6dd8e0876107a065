from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from support.scored_runs import scored_run
from support.web import HOSTILE, record, words
from worthit.ui.rendering import timeline


def test_a_cell_lists_its_tasks_with_the_biggest_differences_first(web, home):
    scores = {"base": [[0.5]] * 6, "mine": [[0.6], [0], [0.1], [0], [0.75], [0]]}
    record(home, scored_run(scores, categories=("x", "y")))
    rows = web.get(web.get("/runs/run").link("mine in x")).table("Tasks")
    assert [(row[0].split()[0], row[3]) for row in rows] == [("t2", "-0.40"), ("t4", "+0.25"), ("t0", "+0.10")]


def test_a_long_list_has_pages(web, home):
    record(home, scored_run({"base": [[n / 60] for n in range(60)]}))
    first = web.get("/runs/run/tasks", subject="base")
    rows = first.table("Tasks") + web.get(first.link("Next")).table("Tasks")
    assert [row[0].split()[0] for row in rows] == [f"t{n}" for n in range(60)]


def test_a_task_sets_the_subject_beside_the_baseline_with_reasons_and_calls(swept):
    page = swept.get("/runs/latest/task", task="trap", subject="self-refine")
    mine, base, _ = page.all("article")
    assert words(mine).startswith("self-refine 0.00 $0.006") and "Output Refined away" in words(mine)
    assert words(base).startswith("single-generator 0.50")
    assert f"Not met Is thorough Seen: False. {HOSTILE}" in words(base)
    calls = [words(it).split() for it in mine.findall(".//li[@class='call']")]
    assert [(it[0], it[-1]) for it in calls] == [(it, "$0.002") for it in ("draft", "critic", "revise", "judge")]


def test_a_task_opens_at_a_typical_repetition(web, home):
    record(home, scored_run({"base": [[1, 1, 1]], "mine": [[1, 0, 0]]}))
    page = web.get("/runs/run/task", task="t0", subject="mine")
    assert page.texts("table//a[@aria-current]") == ["Repetition 2"]
    assert web.get(page.link("Repetition 1")).texts("article")[0].startswith("mine 1.00")


@pytest.mark.parametrize(
    ("base", "mine", "subject", "repetition"),
    [([0, 0, 1], [1, 0, 1], "mine", 2), ([1, 1, 0], [1, 1, 1], "mine", 3), ([0, 0, 0], [1, 1, 0], "", 3)],
)
def test_a_task_opens_at_a_failure(web, home, cli, base, mine, subject, repetition):
    record(home, scored_run({"base": [base], "mine": [mine]}))
    page = web.get("/runs/run/task", task="t0", subject=subject)
    assert page.texts("table//a[@aria-current]") == [f"Repetition {repetition}"]
    assert f"repetition {repetition}: score 0.00" in cli("show", "--task", "t0", "--limit", 1).out
    assert [trial["repetition"] for trial in cli.json("show", "--task", "t0")] == [1, 1, 2, 2, 3, 3]


def test_a_trial_has_what_each_call_sent_and_got(swept):
    page = swept.get(swept.get("/runs/latest/task", task="easy", subject="self-refine").link("The full trial"))
    draft = page.texts("details")[0]
    assert f"Sent as user Question easy {HOSTILE}" in draft and f"Response A draft MEETS-1 {HOSTILE}" in draft


def test_a_timeline_keeps_overlaps_and_leaves_out_idle_time():
    def call(start_s, seconds):
        started_at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=start_s)
        return SimpleNamespace(started_at=started_at, duration_ms=1000 * seconds)

    spans = [span for _, span in timeline([call(0, 3), call(1, 1), call(86_400, 1)])]
    assert spans == [(0, 0.75), (0.25, 0.5), (0.75, 1)]


@pytest.mark.slow
def test_markup_stays_text_on_every_page(swept):
    place = {"task": f"../{HOSTILE}?#", "subject": HOSTILE, "category": HOSTILE, "repetition": 1}
    pages = [swept.get(it) for it in ("/", "/history", "/diff?a=latest&b=latest", "/sql?saved=hardest-tasks")]
    pages += [swept.get(f"/runs/latest{it}", **place) for it in ("", "/tasks", "/task", "/trial", "/report.html")]
    pages += [swept.post("/sql", 400, query=f"</textarea>{HOSTILE}"), swept.post("/benchmarks", manifest=HOSTILE)]
    pages += [swept.get("/history", 404, name=f"no {HOSTILE}")]
    for page in pages:
        assert HOSTILE in page.text, page.path
        assert not page.all("img") and not page.all("body//script") and not page.all("*[@onerror]"), page.path
        assert not page.all("*[@style]"), "the policy would drop it"
    assert all("<img sr" in chart for chart in pages[4].texts("div[@class='chart']"))
