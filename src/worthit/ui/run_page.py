"""The run page, for the app and as one file."""

import base64
import hashlib
from typing import Any

from markupsafe import Markup

from worthit.api.browsing import overview_with_examples
from worthit.report.agents.parts import LEGEND
from worthit.report.agents.run import AgentReport
from worthit.report.agents.standing import cost_per_trial, share
from worthit.report.agents.study import StudyReport
from worthit.report.batches import still_open
from worthit.report.run.fields import field_sections, invention_note
from worthit.report.run.labels import label_sections, precision_and_recall
from worthit.report.run.overview import Overview
from worthit.report.run.pairs import LEGEND as PAIRS_LEGEND
from worthit.report.run.report import Report
from worthit.report.run.scorecard import (
    LEVELLED_MEANS,
    SO_FAR,
    gate_answer,
    method_notes,
    remarks,
    shown_cost,
    spend_in_words,
    stats_of,
)
from worthit.report.run.search import LEGEND as SETUPS_LEGEND
from worthit.report.run.slices import listed_slices, undeclared_weakness
from worthit.runtime.standings import name_of
from worthit.spec.environment import Home
from worthit.ui import charts
from worthit.ui.rendering import STATIC, render
from worthit.warehouse.facts import AGENT_KINDS


def run_values(overview: Overview) -> dict[str, Any]:
    report, is_agents = overview.report, isinstance(overview.report, AgentReport)
    return {
        "overview": overview,
        "report": report,
        "judging": report.judging_id,  # Every link names it, since the default may change while the page is open.
        "is_agents": is_agents,
        "takes_labels": report.judge_model and report.stats and report.kind not in AGENT_KINDS,
        "configuration_parts": report.configuration_parts if isinstance(report, AgentReport | StudyReport) else [],
        "parts_legend": LEGEND,
        "pairs_legend": PAIRS_LEGEND,
        "is_in_pairs": report.pairwise and report.pairwise.is_the_score,
        "gate_answer": gate_answer(report),
        "remarks": remarks(report),
        "open_batches": still_open(report.batches),
        "so_far": SO_FAR,
        "is_crowded": charts.is_crowded(report),
        "spend_in_words": spend_in_words(report),
        "cost_per_trial": cost_per_trial,
        "share": share,
        "shown_cost": shown_cost,
        "stats": stats_of(report),
        "rankings": {(row.subject, bucket): row for bucket, rows in report.rankings.items() for row in rows},
        "levelled_means": LEVELLED_MEANS,
        "method_notes": " ".join(method_notes(report)),
        "undeclared_weakness": undeclared_weakness,
        "slices": listed_slices(report),
        "label_sections": label_sections(report),
        "precision_and_recall": precision_and_recall,
        "field_sections": field_sections(report),
        "invention_note": invention_note(report),
        "name_of": name_of,
        "setups_legend": SETUPS_LEGEND,
        "setups_chart": report.search and charts.setups(report.search, overview.margin),
        "narrowing_chart": report.sequential and charts.narrowing(report.sequential, overview.margin),
        "delta_chart": None if is_agents or report.sequential else charts.deltas(report, overview.margin),
        "value_chart": None if is_agents or report.sequential else charts.score_against_cost(report),
    }


def report_file(report: Report, home: Home) -> str:
    """It has no script, and its policy lets it load nothing. It is ASCII, so that no shell's redirection spoils it."""
    overview, examples = overview_with_examples(report, home)
    style = "".join((STATIC / name).read_text("utf-8") for name in ("base.css", "results.css"))
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    own = {"is_file": True, "style": Markup(style), "style_digest": digest, "notes": []}
    page = render("run", **run_values(overview), **own, examples=examples, by=None)
    return page.encode("ascii", "xmlcharrefreplace").decode()
