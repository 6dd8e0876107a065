"""Getting about and labelling with the keyboard alone, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import assert_accessible, browser as browser, page as page, press
from support.labelled_runs import labelled_run
from support.web import HOSTILE, record, serving

pytestmark = pytest.mark.slow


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
