"""Pages that follow work as it goes on, in a real browser."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

import worthit
from support.agents import is_held
from support.benchmarks import JUDGE, MODEL, PRICE, tasks
from support.browser import assert_accessible, browser as browser, fact, page as page, saved_report
from support.cli import wait_until
from support.provider import default_script
from support.scored_runs import MISSING, scored_run
from support.web import record
from worthit.spec.figures import usd

pytestmark = pytest.mark.slow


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
