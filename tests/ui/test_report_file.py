from pathlib import Path

import pytest

from support.scored_runs import scored_run
from support.web import HOSTILE, Page, record


def test_the_file_is_the_run_page_with_its_worst_and_best_examples(swept, cli):
    cli("report", "--home", swept.home, "--output", "report.html")
    page = Page(Path("report.html").read_text("ascii"))
    assert page.texts("p[@class='sentence']") == [swept.report.headline]
    assert page.table("Overall figures") == swept.get("/runs/latest").table("Overall figures")
    worst, best = page.texts("section[@class='examples']")
    assert worst.startswith("Worst") and "Refined away" in worst and "Seen: False" in worst
    assert "Refined MEETS-1 MEETS-2" in best and "Refined away" not in best


def test_the_file_stands_alone(swept, cli):
    page = Page(cli("report", "--home", swept.home, "--format", "html").out)
    assert len(page.all("div[@class='roomy']/svg")) == len(page.all("div[@class='narrow']/svg")) == 2
    assert not [it for tag in ("script", "link", "form", "*[@src]") for it in page.all(tag)]
    assert all(it.get("href").startswith("#") for it in page.all("*[@href]"))
    assert str(swept.home) not in page.text


def test_a_part_of_the_report_has_only_its_own_examples(swept, cli):
    part = "--category", HOSTILE, "--subject", "self-refine"
    page = Page(cli("report", "--home", swept.home, "--format", "html", *part).out)
    assert [row[0] for row in page.table("Scorecard")] == ["self-refine"]
    assert "Question last" in page.text and "Question trap" not in page.text


def test_a_notebook_shows_the_scorecard_with_text_as_text(swept):
    shown = swept.report._repr_mimebundle_(include=None, exclude=None)
    page = Page(shown["text/html"])
    assert page.texts("table[1]/thead/tr/th") == ["subject", "plain", HOSTILE, "overall"]
    assert swept.report.headline in page.text and not page.all("img")
    assert shown["text/plain"] == str(swept.report)


@pytest.mark.parametrize(
    ("scores", "sections"),
    [
        ({"base": [[1], [0], [0]], "mine": [[1], [0], [1]]}, {"Best": ["t2"]}),
        ({"base": [[1], [0]], "mine": [[0], [0]]}, {"Worst": ["t0"]}),
        ({"base": [[1], [0], [1]]}, {"Worst": ["t1"], "Best": ["t2", "t0"]}),
    ],
)
def test_a_tie_is_no_example(home, cli, scores, sections):
    record(home, scored_run(scores))
    found = Page(cli("report", "--format", "html").out).all("section[@class='examples']")
    assert {it[0].text.split()[0]: [task.text.strip() for task in it.iter("h3")] for it in found} == sections


def test_no_losses_is_said_plainly(home, cli):
    record(home, scored_run({"base": [[0]], "mine": [[1]]}))
    assert cli("show", "--losses", "mine").words == "No tasks to list. mine lost to the baseline on 0 of 1 tasks."
