"""Each kind of page is accessible and readable at any width, in a real browser."""

import dataclasses
import re

import pytest
from playwright.sync_api import expect

import worthit
from support.agents import task
from support.benchmarks import JUDGE
from support.browser import assert_accessible, browser as browser, fact, page as page, saved_report
from support.grids import LONG_NAMES
from support.scored_runs import MISSING, scored_run
from support.searches import usual_script, write_search
from support.web import HOSTILE, record
from worthit.warehouse.records import AttemptRecord, ConclusionRecord, to_json

pytestmark = pytest.mark.slow


def test_history_with_a_reference_failed_nights_and_a_prompts_diff(page, web, home, gated_nights):
    for day in (7, 8):
        run = scored_run({"base": [[1]]}, run=f"night{day}", system=f"One.\n{'Long' * 40} {day}\nThree.")
        record(home, run, name="nightly")
    page.goto(web.server.address.replace("/?", "/history?"))
    expect(page.get_by_text("3 of 8 runs failed.")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("pre")).to_contain_text("+ LongLong")
    assert_accessible(page)


def test_history_its_diff_and_the_console(page, web, nights):
    page.goto(web.server.address.replace("/?", "/history?"))
    assert_accessible(page)
    page.get_by_label("From run A").select_option("night2")
    page.get_by_label("To run B").select_option("night3")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("A regression: mine got worse overall")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="SQL").click()
    page.get_by_label("Query").fill("select run_id from runs order by 1")
    page.wait_for_load_state()
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", name="4 rows")).to_be_visible()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text().split() == ["run_id", "night1", "night2", "night3", "night4"]


def test_a_run_with_unscored_trials_long_names_and_a_rare_failure(page, web, home):
    one, other = (f"claude-sonnet-4-6+temperature-{it}+a-long-system-prompt" for it in ("0.2", "0.7"))
    base = [[0, 0, 0]] * 8 + [[0.5, 0.5, 0.5]] * 2
    scores = {"base": base, one: [[1, 1, 0]] + [[1, 1, 1]] * 8 + [[None] * 3], other: base}
    run = scored_run(scores, costs={"base": 0.01, one: 0.02, other: 0.03})
    output = "\x1b[31mFAILED\x1b[0m one test"
    record(home, [dataclasses.replace(it, output=output) if isinstance(it, AttemptRecord) else it for it in run])
    page.goto(web.server.address.replace("/?", "/runs/run?"))

    cell = page.get_by_role("link", name=f"{one} in overall")
    expect(cell).to_contain_text("+0.91")  # The means differ by 0.86.
    expect(page.get_by_role("group", name="Overall figures")).to_contain_text("+0.91")
    expect(page.get_by_text("not the difference of the two scores")).to_be_visible()
    for chart in page.locator(".chart svg:visible").all():
        expect(chart.locator("text", has_text="…")).to_have_text([re.compile("-0.2"), re.compile("-0.7")])
    assert_accessible(page)
    saved = saved_report(page).path().read_text()
    assert "Best examples" in saved and "Worst examples" not in saved
    page.get_by_role("link", name="3 unscored").click()
    expect(page.get_by_text("No, it has no score")).to_have_count(3)
    assert_accessible(page)
    page.get_by_role("link", name="run", exact=True).click()

    cell.click()
    page.get_by_role("link", name="t0").click()
    expect(page.locator("table a[aria-current]")).to_have_text("Repetition 3")
    expect(page.get_by_role("group", name="Output").first).to_have_text("FAILED one test")


def test_small_runs_and_an_import_claim_no_more_than_they_know(page, web, home):
    for run, score in (("before", 1), ("after", 0)):
        record(home, scored_run({"base": [[1]] * 4, "mine": [[score]] * 4}, run=run))
    record(
        home,
        scored_run({"base": [[1]] * 2, "mine": [[0]] * 2}, run="brought", kind="import", costs={"base": 2, "mine": 3}),
    )
    page.goto(web.server.address.replace("/?", "/diff?a=before&b=after&"))
    expect(page.locator(".sentence")).to_contain_text("mine fell from 1.00 to 0.00")
    expect(page.locator(".remark")).to_contain_text("tasks, should show it")
    table = page.get_by_role("group", name="Subjects")
    expect(table.get_by_role("columnheader")).to_contain_text(["before", "after", "Change"])
    expect(table.get_by_role("row", name="mine")).to_contain_text("-1.00")
    assert_accessible(page)

    page.goto(web.server.origin)
    expect(page.get_by_role("listitem").filter(has_text="brought")).to_contain_text("$0.00")
    page.get_by_role("link", name="brought").click()
    expect(fact(page, "Spend")).to_have_text("$0.00")
    expect(fact(page, "Imported cost, spent elsewhere")).to_have_text("$10.00")
    expect(page.locator(".outlays li")).to_have_count(0)
    assert_accessible(page)


def test_a_small_arena_has_a_possible_interval_and_opens_a_task_at_its_failure(
    page, web, home, manifest, repository, unsandboxed
):
    # Only the profile "full" solves the first task. Only the last of the four trials of the second one fails.
    count = manifest.with_name("count")
    flaky = task("flaky", f"echo >> {count}", f"test $(wc -l < {count}) -lt 4")
    manifest = repository.manifest(task("answer", "true", "grep answer AGENTS.md"), flaky)
    report = worthit.bench_arena(manifest, left="lean", right="full", runs=2, allow_unsandboxed=True, home=home)
    assert -1 < report.paired.ci_low < 0 < report.paired.ci_high < 1
    words = f"95% interval {report.paired.ci_low:+.2f} to {report.paired.ci_high:+.2f}"
    page.goto(web.server.address.replace("/?", "/runs/latest?"))
    expect(page.get_by_text("Paired verdict on success")).to_contain_text(words)
    assert words in " ".join(str(report).split())
    page.get_by_role("link", name="flaky").click()
    expect(page.locator("table a[aria-current]")).to_have_text("Repetition 2")


def test_the_console_shows_any_type_a_plan_and_no_rows(page, web, nights):
    def run(query):
        page.get_by_label("Query").fill(query)
        with page.expect_navigation():
            page.get_by_role("button", name="Run", exact=True).click()

    page.goto(web.server.address.replace("/?", "/sql?"))
    run("select 'infinity'::date, [interval 1 day], date '10000-01-01', min(started_at) from runs")
    shown = ["infinity", "[1 day]", "10000-01-01", "2026-03-01 12:00:00 UTC"]
    expect(page.get_by_role("cell")).to_have_text(shown)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert ",".join(shown[:3]) in download.value.path().read_text()
    run("explain select count(*) from tasks")
    expect(page.get_by_role("group", name="The plan")).to_contain_text(re.compile("scan", re.IGNORECASE))
    assert_accessible(page)
    run("from runs where false")
    expect(page.get_by_text("The query returned no rows.")).to_be_visible()

    run("select hex('a\nb')")
    run("select 2")
    page.go_back(wait_until="commit")
    expect(page.get_by_role("cell")).to_have_text(["610A62"])
    expect(page.get_by_label("Query")).to_have_value("select hex('a\nb')")


def test_nine_long_names_need_no_scrolling_sideways(page, web, home, tmp_path):
    scores = {"base": [[0.5]] * 8} | {name: [[n / 10], [1]] * 4 for n, name in enumerate(LONG_NAMES)}
    costs = {name: 0.01 * n for n, name in enumerate(scores, 1)}
    for run in ("a", "b"):
        record(home, scored_run(scores, run=run, categories=("reasoning", "support"), costs=costs), name="nine")
    (file := tmp_path / "report.html").write_text(web.get("/runs/b/report.html").response.text)

    for address in (web.server.address.replace("/?", "/history?"), file.as_uri()):
        page.goto(address)
        assert_accessible(page)


def test_empty_pages_and_an_error(page, web):
    page.goto(web.server.address)
    for path in ("/", "/history", "/sql", "/benchmarks", "/runs/none"):
        page.goto(web.server.origin + path)
        assert_accessible(page)


def test_the_saved_file_is_styled_on_its_own(page, swept, tmp_path):
    page.goto(swept.server.address.replace("/?", "/runs/latest?"))
    download = saved_report(page)
    download.save_as(file := tmp_path / download.suggested_filename)
    page.goto(file.as_uri())
    expect(page.locator("main")).to_have_css("display", "grid")
    assert_accessible(page)


def test_a_crashed_run_says_to_resume_with_a_whole_command_and_shows_its_explanation(page, web, home):
    run = scored_run({"base": [[0, MISSING, MISSING]] * 4, "mine": [[1, MISSING, MISSING]] * 4})
    cause = {"subject": "mine", "baseline": "base", "model": JUDGE, "outcome": "won", "tasks_read": 4}
    cause |= {"cause": HOSTILE, "task_ids": ["t0", "t1"], "quotation": HOSTILE}
    cause |= {"quoted_task_id": "t1", "quoted_subject": "mine", "quoted_repetition": 1}
    stored = ConclusionRecord(run_id="run", judging_id="run", kind="explanations", rows=to_json([cause]))
    record(home, [*run, stored], "crashed")
    page.goto(web.server.address.replace("/?", "/runs/run?"))

    expect(page.locator("#checklist")).to_contain_text("from chance. Resume the run.")
    expect(page.locator("main")).not_to_contain_text("--runs")
    expect(page.locator("#next pre").first).to_contain_text(f"worthit resume run --home {home}")
    expect(page.locator(".explanation")).to_contain_text(f"2 tasks: {HOSTILE}")
    assert_accessible(page)
    page.locator(".explanation").get_by_role("link", name="t1").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("t1")


def test_a_search_charts_every_set_up_and_marks_the_estimates(page, web, provider):
    provider.script = usual_script
    setups = worthit.optimize(write_search("flash", "deep", "tiny")).search.setups
    estimated = sum(setup.is_estimated for setup in setups)

    page.goto(web.server.address)
    page.goto(f"{web.server.origin}/runs/latest?volume=1000000")
    page.get_by_text(f"The figures of all {len(setups)}").click()

    expect(page.get_by_text("per 1,000,000 tasks")).to_be_visible()
    marks = page.get_by_role("img", name="Each set-up's score against its cost").locator(
        "svg:visible .mark-symbol path"
    )
    expect(marks).to_have_count(len(setups))
    expect(marks.and_(page.locator("[fill='var(--card)']"))).to_have_count(estimated)
    expect(page.get_by_text("estimated", exact=True)).to_have_count(estimated)
    assert_accessible(page)
