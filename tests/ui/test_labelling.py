"""The labelling page without its script."""

import pytest

from support.web import HOSTILE

LABEL = "/runs/latest/label"


def send(web, form, choice, status=200, **more):
    fields = {field.get("name"): field.get("value") for field in form.iter("input")}
    return web.post(form.get("action"), status, **fields | more, choice=choice)


@pytest.mark.slow
def test_the_judges_vote_is_in_the_page_only_while_there_is_a_mark(to_label, cli):
    blind = to_label.get(to_label.get("/runs/latest").link("Label outputs"))
    marked = send(to_label, blind.all("form")[0], "no")
    stored = cli.sql("select value from people_labels")
    undone = send(to_label, blind.all("form")[0], "undo")

    for page in (blind, undone):
        assert not any(words in page.response.text for words in ("Seen:", "self-refine", "generator", "openai/"))
    assert HOSTILE in blind.texts("legend")
    assert not blind.all("main//script") + marked.all("main//script")
    assert (marked.text.count("Seen:"), marked.texts("button[@aria-pressed='true']")) == (1, ["No n"])
    assert (stored, cli.sql("from people_labels")) == ([{"value": 0}], [])


@pytest.mark.slow
def test_skipped_tasks_come_last_and_a_preference_is_stored_for_the_output_that_was_chosen(paired, cli):
    page, seen = paired.get(paired.get(LABEL).link("Next task")), []
    while forms := page.all("form"):
        seen.append(page.texts("h1")[0])
        is_first = "09:40" in page.texts("pre[@aria-label='Output 1']")[0]
        page = paired.get(send(paired, forms[0], "first" if is_first else "second").link("Next task"))

    assert seen == [f"Labelling task {number} of 3" for number in (2, 3, 1)]
    assert "Every task is labelled" in page.text
    stored = cli.sql("select task_id, value from people_labels inner join trials using (trial_id)")
    assert {row["task_id"]: row["value"] for row in stored} == {"won": 1, "lost": 0, "close": 1}
    [row] = paired.get("/runs/latest").table("As people would score it")
    assert row[:3] == ["pure-new", "+0.00", "+0.12"]
    assert paired.get(f"{LABEL}/needed").text == "What is still open needs more tasks, not more labels."


@pytest.mark.slow
def test_a_bad_mark_or_one_from_another_origin_stores_nothing(paired, cli):
    [form] = paired.get(LABEL).all("form")

    assert '"yes" is no mark' in send(paired, form, "yes", 404).text
    assert "has no question" in send(paired, form, "tie", 404, question="item-0").text
    assert "no task number 9" in paired.get(LABEL, 404, number=9).text
    fields = {field.get("name"): field.get("value") for field in form.iter("input")} | {"choice": "tie"}
    assert paired.client.post(form.get("action"), data=fields, headers={"Origin": "null"}).status_code == 403
    assert cli.sql("from people_labels") == []
