import json
import re

import numpy as np
import pytest

from support.scored_runs import finished, scored_run, store_of
from worthit.flows.stored_report import read_report

COSTS = {"plan-and-execute": 0.0123, "best-of-6": 0.012, "single-generator": 0.002, "pure-claude-sonnet-4-6": 0.03}
CATEGORIES = [f"category-{n}" for n in range(30)]


@pytest.fixture(scope="module")
def report():
    rng = np.random.default_rng(0)
    scores = {name: rng.binomial(5, it, (60, 3)) / 5 for name, it in zip(COSTS, [0.7, 0.62, 0.6, 0.75], strict=True)}
    options = {"baseline": "single-generator", "controls": [("plan-and-execute", "best-of-6")], "costs": COSTS}
    return read_report(store_of(finished(scored_run(scores, categories=CATEGORIES, **options))), "run", "run")


def cells(tables):
    """By row name and column."""
    return {
        (row[0], column): cell
        for header, *rows in tables
        if header[0] == "subject" and "control" not in header
        for row in rows
        for column, cell in zip(header, row, strict=False)
    }


def text_tables(text):
    found = re.findall(r"^(.+)\n─+\n((?:.+\n)+)", text, re.MULTILINE)
    return [[re.split(r" {2,}", line) for line in [header, *body.splitlines()]] for header, body in found]


def markdown_tables(text):
    found = re.findall(r"^(\|.+)\n\| ---.+\n((?:\|.+\n)+)", text, re.MULTILINE)
    return [[line[2:-2].split(" | ") for line in [header, *body.splitlines()]] for header, body in found]


def test_thirty_categories_fit_80_columns_without_colour_and_lose_no_cell(report):
    text = report._text(full=True)
    assert max(map(len, text.splitlines())) <= 80
    assert "\x1b" not in text and "…" not in text
    shown = cells(text_tables(text))
    assert len(report.stats) == 4 * 31
    for stat in report.stats:
        assert shown[stat.subject, stat.category] == f"{stat.mean:.2f}±{stat.stddev:.2f}"


def test_a_verdict_stands_on_one_line_with_its_interval_and_statuses_are_words(report):
    text = report._text(full=True)
    assert re.search(r"^pure-claude-sonnet-4-6 +0\.\d\d +\+0\.\d\d +yes +better +\+0\.\d\d to \+0\.\d\d$", text, re.M)
    assert re.search(r"^✓ Pass +repetitions", text, re.M) and re.search(r"^! Warning +data-quality", text, re.M)
    assert "± the standard deviation of single trials" in text


def test_markdown_has_the_same_words_and_figures_as_the_text(report):
    def words(text):
        return set(re.findall(r"\w+(?:\.\d+)?", text))

    assert words(report.to_markdown()) == words(report._text(full=True))


def test_json_has_the_figures_of_the_tables(report):
    data, shown = json.loads(report.to_json()), cells(markdown_tables(report.to_markdown()))
    stats = {it["subject"]: it for it in data["stats"] if it["category"] == "overall"}
    for row in data["rankings"]["overall"]:
        name = row["subject"]
        expected = {
            "mean": f"{row['mean']:.2f}",
            "verdict": row["verdict"] or "baseline",
            "95% interval": f"{row['ciLow']:+.2f} to {row['ciHigh']:+.2f}" if row["verdict"] else "",
            "cost/trial": f"${COSTS[name]}",
            "cost ×": f"{row['costRatio']:.{1 if row['costRatio'] >= 10 else 2}f}×",
            "frontier": "yes" if row["onFrontier"] else "no",
            "spread": f"{stats[name]['repetitionStddev']:.2f}",
            "pass^3": f"{stats[name]['passAllRate']:.0%}",
        }
        assert {column: shown[name, column] for column in expected} == expected
    assert data["headline"] in report.to_markdown() and data["advice"] in report.to_markdown()


def test_with_unscored_trials_the_table_has_the_paired_difference_and_says_so(report):
    scores = {"base": [[0]] * 8 + [[1]] * 2, "mine": [[1]] * 9 + [[None]]}
    text = read_report(store_of(scored_run(scores)), "run", "run")._text(full=True)
    assert cells(text_tables(text))["mine", "delta"] == "+0.89"  # The means differ by 0.80.
    assert "is missing" in " ".join(text.split()) and "is missing" not in " ".join(report._text(full=True).split())
