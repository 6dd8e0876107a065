"""History and diffs of coding-agent runs whose configurations have different names."""

from datetime import UTC, datetime

import pytest

from support.scored_runs import scored_run
from support.web import record


def nights(home, kind, *scores):
    for day, own in enumerate(scores, 1):
        trials = {name: [[score] * 3] * 12 for name, score in own.items()}
        run = scored_run(trials, run=f"night{day}", kind=kind, baseline=None if kind == "bench" else next(iter(own)))
        record(home, run, name="agents", started_at=datetime(2026, 3, day, tzinfo=UTC))


@pytest.mark.slow
def test_one_configuration_that_replaces_another_is_compared_with_it(web, home, cli):
    nights(home, "bench", {"full": 1}, {"lean": 0})
    options = '{"configuration": "full", "digest": "full"} → {"configuration": "lean", "digest": "lean"}'

    history, diff = web.get("/history"), cli.json("diff", "night1", "night2")

    assert [row[2:4] for row in history.table("Scores and costs by run")] == [["0.00", "–"], ["–", "1.00"]]
    assert history.table("Changes of set-up")[0][1] == f"Configuration: options of lean: {options}; full is now lean"
    assert [it["how"] for it in diff["changes"]] == [f"lean: {options}", "full is now lean"]
    assert [(it["subjectA"], it["subject"], it["verdict"]) for it in diff["subjects"]] == [("full", "lean", "worse")]
    assert "full → lean 1.00 0.00 -1.00 worse" in cli("diff", "night1", "night2").words
    page = web.get(history.link("From the previous run"))
    assert page.table("Subjects")[0][:4] == ["full → lean", "1.00", "0.00", "-1.00"]
    assert [web.get(page.link(score)).texts("article//h2") for score in ("1.00", "0.00")] == [["full"], ["lean"]]


@pytest.mark.slow
def test_two_renamed_sides_are_compared_only_when_they_are_matched(web, home, cli):
    nights(home, "arena", {"a": 1, "b": 0}, {"c": 0, "d": 0})

    assert web.get("/history").table("Changes of set-up")[0][1].endswith("removed: a, b; 2 subjects added: c, d")
    page = web.get("/diff", a="night1", b="night2")
    assert "a and b gave way to c and d" in page.text and not page.table("Subjects")
    matched = cli.json("diff", "night1", "night2", "--match", "a=d")["subjects"]
    assert {(it["subjectA"], it["subject"], it["pairedDelta"]) for it in matched} == {("b", "c", 0), ("a", "d", -1)}
