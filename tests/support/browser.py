"""Chromium, and the checks that every page has to pass. `.ci/install-browser` installs what they need."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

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


def fact(page, name):
    return page.locator("dl.facts > div").filter(has=page.get_by_text(name, exact=True)).locator("dd")


def saved_report(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Save as one file").click()
    return download.value
