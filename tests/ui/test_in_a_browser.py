"""`.ci/install-browser` installs what these need."""

import dataclasses
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import worthit
from support.agents import is_held, task
from support.benchmarks import JUDGE, MODEL, PRICE, tasks
from support.cli import wait_until
from support.grids import LONG_NAMES
from support.labelled_runs import labelled_run
from support.provider import default_script
from support.scored_runs import MISSING, scored_run
from support.searches import usual_script, write_search
from support.web import HOSTILE, record, serving
from worthit.spec.figures import usd
from worthit.warehouse.records import AttemptRecord, ConclusionRecord, to_json

pytestmark = pytest.mark.slow

AXE = Path(__file__).parents[2] / "build/browser/node_modules/axe-core/axe.min.js"
PATIENCE_MS = 90_000
_VIOLATIONS = """async () => (await axe.run()).violations.map(
    (it) => `${it.id}: ${it.nodes.map((node) => node.html.slice(0, 150) + node.failureSummary).slice(0, 3)}`)"""
_CUT_OFF = """() => [...document.querySelectorAll(".scroll:not(:has(.matrix, .result))")]
    .filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.ariaLabel)"""
_CHART_TEXT_PX = """() => [...document.querySelectorAll(".chart text")].filter((it) => it.checkVisibility())
    .map((it) => parseFloat(getComputedStyle(it).fontSize) * Math.hypot(it.getScreenCTM().a, it.getScreenCTM().b))"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium and AXE.exists(), "Run .ci/install-browser first."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu"], ignore_default_args=["--disable-back-forward-cache"]
        )


@pytest.fixture
def page(browser):
    """Fails the test if a page opens a dialog, raises, breaks its policy or asks another host for anything."""
    context, trouble = browser.new_context(), []
    context.set_default_timeout(PATIENCE_MS)
    context.on("dialog", lambda it: (trouble.append(it.message), it.dismiss()))
    context.on("weberror", lambda it: trouble.append(str(it.error)))
    context.on("console", lambda it: "Content Security Policy" in it.text and trouble.append(it.text))
    context.on("request", lambda it: it.url.startswith(("http://127.0.0.1:", "file:")) or trouble.append(it.url))
    yield context.new_page()
    context.close()
    assert not trouble


def assert_accessible(page):
    """By axe, in light at a desk's width and in dark at a phone's, where nothing may stick out or be tiny."""
    page.wait_for_load_state()
    page.evaluate(AXE.read_text())
    for scheme, width in (("dark", 360), ("light", 1280)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(_VIOLATIONS) == [], (page.url, scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
        assert page.evaluate(_CUT_OFF) == [], (page.url, width)
        assert all(size >= 10 for size in page.evaluate(_CHART_TEXT_PX)), (page.url, width)


def press(page, target):
    """Reaches the target by Tab alone, and presses Enter."""
    expect(target).to_be_visible()
    for _ in range(80):
        page.keyboard.press("Tab")
        if target.evaluate("(it) => it === document.activeElement"):
            return page.keyboard.press("Enter")
    pytest.fail(f"Tab never reached {target}")


def test_from_a_scorecard_cell_to_a_judges_reason_by_keyboard(page, swept):
    page.goto(swept.server.address)
    for name in (HOSTILE, "self-refine in plain", "trap"):
        assert_accessible(page)
        with page.expect_navigation():
            press(page, page.get_by_role("link", name=name).first)
    assert_accessible(page)
    mine, base = page.get_by_role("article").all()[:2]
    expect(mine.get_by_text(f"Seen: False. {HOSTILE}").first).to_be_visible()
    assert mine.bounding_box()["y"] == base.bounding_box()["y"]

    with page.expect_navigation():
        press(page, mine.get_by_role("link", name="The full trial"))
    press(page, page.locator("summary").first)
    expect(page.get_by_role("group", name="Response").first).to_contain_text("A draft")
    assert_accessible(page)


def test_from_a_confusion_to_its_tasks_by_keyboard(page, home):
    expected = [HOSTILE, HOSTILE, *(f"label {n}" for n in range(12))]
    record(home, labelled_run(expected, {"base": ["label 0", None, *expected[2:]]})[:-1])
    with serving(home) as web:
        page.goto(web.server.address)
        page.goto(f"{web.server.origin}/runs/run")
        assert_accessible(page)
        with page.expect_navigation():
            press(page, page.get_by_title(f"{HOSTILE} → label 0"))
        expect(page.get_by_role("rowheader")).to_have_text([re.compile("t0")])
        assert_accessible(page)


def test_an_arena_from_its_form_to_its_report(page, manifest, web, signals):
    (signals / "hold").touch()
    page.goto(web.server.address)
    page.get_by_role("link", name="Benchmarks").click()
    page.get_by_label("Manifest").fill(str(manifest))
    page.get_by_role("button", name="Load its configurations").click()
    page.get_by_label("Left configuration").select_option("lean")
    page.get_by_label("Right configuration").select_option("full")
    page.get_by_text("The checklist's limits").click()
    page.get_by_label("Maximum spread").fill("10")  # The first trial is held up.
    assert_accessible(page)
    page.get_by_label("Repetitions for each side").fill("2")
    page.keyboard.press("Enter")

    confirm = page.get_by_role("button", name="Confirm and start 4 trials")
    expect(confirm).to_be_visible()
    assert_accessible(page)
    assert not is_held(signals)
    confirm.dblclick()
    expect(page.get_by_text("0% of 4 trials")).to_be_visible()
    page.reload()
    assert_accessible(page)

    address, later = page.url, page.context.new_page()
    page.close()
    wait_until(lambda: is_held(signals))
    later.goto(address)
    expect(later.get_by_role("progressbar")).to_be_visible()
    (signals / "hold").unlink()
    expect(later.get_by_text("Winner: right (full).")).to_be_visible()
    assert worthit.query("from raw.attempts").height == 4
    assert_accessible(later)
    later.get_by_role("link", name="answer").click()
    expect(later.get_by_role("group", name="Diff")).to_contain_text("+<i>42</i>")
    assert_accessible(later)
    later.get_by_role("link", name="Benchmarks").click()
    expect(later.get_by_role("link", name="lean-vs-full")).to_be_visible()
    assert_accessible(later)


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


def test_progress_moves_without_a_reload(page, web, home):
    whole = scored_run({"base": [[1], [1]]})
    journal = record(home, scored_run({"base": [[1], [MISSING]]}), "running")
    page.goto(web.server.address)
    expect(page.get_by_text("1 of 2 trials done")).to_be_visible()
    assert_accessible(page)
    journal.write(*whole[-2:])
    expect(page.get_by_text("2 of 2 trials done")).to_be_visible()
    journal.close()
    expect(page.get_by_text("Crashed")).to_be_visible()


def fact(page, name):
    return page.locator("dl.facts > div").filter(has=page.get_by_text(name, exact=True)).locator("dd")


def saved_report(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Save as one file").click()
    return download.value


class Gate:
    """A provider's script that answers only as many requests as it is allowed to."""

    def __init__(self):
        self._allowed = threading.Semaphore(0)
        self.is_reached = False

    def allow(self, requests):
        self._allowed.release(requests)

    def __call__(self, request):
        self.is_reached = True
        self._allowed.acquire(timeout=300)
        return default_script(request)


@pytest.fixture
def in_background(provider):
    """Starts work that waits at a gate, and gives the gate and the future result."""
    gates = []

    def start(work, *arguments, **keys):
        provider.script = gate = Gate()
        gates.append(gate)
        result = pool.submit(work, *arguments, **keys)
        wait_until(lambda: gate.is_reached or (result.done() and result.result()))
        return gate, result

    with ThreadPoolExecutor() as pool:
        yield start
        for gate in gates:
            gate.allow(1000)


def test_pages_keep_up_with_a_sweep_and_its_rejudging_and_agree_on_the_total(page, web, home, in_background):
    models = {id: {"price": PRICE} for id in (MODEL, JUDGE, "openai/second")}
    keys = {"name": "live", "model": MODEL, "judge_model": JUDGE, "runs": 1, "tasks": tasks(6), "models": models}
    gate, sweep = in_background(worthit.run_benchmark, home=home, **keys)
    page.goto(web.server.address.replace("/?", "/runs/latest?"))
    page.evaluate("window.isNotReloaded = true")
    expect(page.get_by_text("No decision yet: the run is still in progress")).to_be_visible()
    expect(fact(page, "Spend")).to_have_text("$0.00")
    gate.allow(8)  # The pilot: four trials, and their judging.
    expect(page.get_by_text("4 judged · $0.016 spent")).to_be_visible()
    expect(fact(page, "Spend")).to_have_text("$0.016")
    expect(page.get_by_role("group", name="Scorecard")).to_contain_text("0.50")
    expect(page.get_by_text("No decision yet: the run is still in progress")).to_be_visible()
    assert_accessible(page)
    (volume := page.get_by_label("Volume")).fill("12")
    gate.allow(1000)
    expect(fact(page, "Status")).to_have_text("Complete")
    expect(page.get_by_text("still in progress")).to_have_count(0)
    expect(fact(page, "Spend")).to_have_text("$0.024")
    expect(volume).to_have_value("12")
    expect(volume).to_be_focused()
    assert page.evaluate("window.isNotReloaded")
    run, first = sweep.result().run_id, sweep.result().judging_id
    assert saved_report(page).suggested_filename == f"worthit-{run}-judging-{first}.html"

    gate, rejudging = in_background(worthit.rejudge, run, judge_model="openai/second", home=home)
    listed = page.context.new_page()
    listed.goto(web.server.origin)
    expect(listed.get_by_text("Re-judging", exact=True)).to_be_visible()
    page.reload()
    page.get_by_label("Judging", exact=True).select_option(index=1)
    with page.expect_navigation():
        page.get_by_role("button", name="Switch").click()
    page.evaluate("window.isNotReloaded = true")
    gate.allow(2)
    for tab in (page, listed):
        expect(tab.get_by_text(re.compile(r"2 of 6 trials judged in judging \w+ \(openai/second\)"))).to_be_visible()
        assert tab.get_by_role("progressbar").evaluate("(it) => [it.value, it.max]") == [2, 6]
        assert_accessible(tab)
    gate.allow(1000)
    expect(fact(page, "Status")).to_have_text("Complete")
    expect(listed.get_by_text("$0.036, of which $0.012 on re-judging")).to_be_visible()
    assert page.evaluate("window.isNotReloaded")
    second = rejudging.result().judging_id

    worthit.audit(run, sample=2, home=home)
    total = usd(worthit.query("select sum(cost_usd) from calls", home=home).item())
    page.reload()
    listed.reload()
    expect(fact(page, "Spend")).to_have_text(total)
    for tab in (page, listed):
        expect(tab.get_by_text(f"{total}, of which")).to_contain_text(re.compile("0.012 on re-judging and .* audits"))
        assert_accessible(tab)
    assert saved_report(page).suggested_filename == f"worthit-{run}-judging-{second}.html"
    for link in ("single-generator in overall", "t0", "The full trial"):
        with page.expect_navigation():
            page.get_by_role("link", name=link).first.click()
        expect(page.get_by_text(f"judging {second} (openai/second), which is not the default")).to_be_visible()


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


def test_a_pair_is_side_by_side_and_is_labelled_with_one_key(page, paired, cli):
    page.goto(paired.server.address)
    for path in ("/tasks?subject=pure-new", "/task?task=close"):
        page.goto(f"{paired.server.origin}/runs/latest{path}")
        assert_accessible(page)
    mine, theirs = (output.bounding_box() for output in page.get_by_role("group", name="The output of").all())
    assert mine["y"] == theirs["y"]

    page.goto(f"{paired.server.origin}/runs/latest/label")
    page.keyboard.press("t")
    expect(page.get_by_text("1 of 3 tasks labelled")).to_be_visible()
    expect(page.get_by_text("reads better")).to_have_count(2)
    assert_accessible(page)
    assert cli.sql("select value from people_labels") == [{"value": 0.5}]
    for keys in ("f", "1f"):
        with page.expect_navigation():
            page.keyboard.type(keys)
    expect(page.get_by_text("needs more tasks")).to_be_visible()
    page.goto(f"{paired.server.origin}/runs/latest")
    assert_accessible(page)


def test_labelling_by_keyboard_loses_no_key_and_tells_of_a_mark_that_was_not_stored(page, to_label, cli):
    page.goto(to_label.server.address)
    page.goto(f"{to_label.server.origin}/runs/latest/label")
    assert_accessible(page)
    pressed, count = page.get_by_role("button", pressed=True), page.locator("form").count()

    page.route("**/label", lambda route: route.abort(), times=1)
    page.keyboard.type("y")
    expect(page.get_by_role("alert").first).to_have_text("That was not stored. worthit does not answer.")
    page.keyboard.type("yyun" + "y" * (count - 2))
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Labelling task 2 of 4")
    with page.expect_navigation():
        page.keyboard.press("b")

    expect(pressed).to_have_text(["Yes y", "No n", *["Yes y"] * (count - 2)])
    assert_accessible(page)
    page.get_by_role("button", name="Undo").nth(1).click()
    expect(page.get_by_text("0 of 4 tasks labelled")).to_be_visible()
    assert cli.sql("select value from people_labels") == [{"value": 1}] * (count - 1)
