"""The report of `bench run` or `bench arena`."""

import json
from collections.abc import Iterator

from worthit.analysis.agents.checks import evidence_of
from worthit.analysis.checklist import counted
from worthit.analysis.facts import Facts
from worthit.analysis.sweep_checks import data_quality
from worthit.report import figures
from worthit.report.agents.standing import Standing, standing
from worthit.report.document import Block, Paragraph
from worthit.report.report import Report
from worthit.report.scorecard import next_steps, rubric_blocks, spend_in_words, title


class AgentReport(Standing, Report):
    def _document(self) -> list[Block]:
        side = self.sides[0]
        facts = [
            f"revision {self.revision[:12]}",
            self.model and f"model {self.model}",
            side.effort and f"effort {side.effort}",
            f"budget {figures.usd(side.budget_usd)}" if side.budget_usd else None,
            counted(self.runs, "repetition"),
        ]
        return [
            *title(self, *facts),
            *self._standing(),
            *rubric_blocks(self),
            *([Paragraph(self.volume_sentence)] if self.volume_sentence else []),
            Paragraph(spend_in_words(self)),
            *(Paragraph(f"Warning: {warning}") for warning in self.warnings),
            *self._checks(),
            *next_steps(self),
        ]

    def _summary(self) -> None:
        """The whole report is already short."""


def agent_report(facts: Facts, common: Report) -> AgentReport:
    """`common` holds what every kind of run reports."""
    found = standing(evidence_of(facts), common.checklist, facts.run["git_sha"], facts.run["margin"])
    return AgentReport(**(dict(common) | dict(found) | {"choice": None}))


def agent_warnings(facts: Facts) -> Iterator[str]:
    for row in facts.caveats.agent_warnings:
        yield f"{row['warning']} ({counted(row['trials'], 'trial')}, first on {row['task_id']})"
    if facts.judging["max_cost_usd"] and (silent := int(facts.spend["unpriced_calls"].sum())):
        yield (
            f"The ceiling is based on reported cost, so it did not limit the {counted(silent, 'trial')} that"
            " reported no cost."
        )
    if (jobs := json.loads(facts.run["origin"]).get("jobs", 1)) > 1:
        yield f"Durations were measured under load, with up to {jobs} trials running at once."
    if facts.judging["judge_models"] and (unjudged := facts.trials["is_rubric_missing"].sum()):
        yield f"The rubric score leaves out {counted(int(unjudged), 'diff')} that got no valid verdict."
    if facts.has_sides and (quality := data_quality(facts)).status == "fail":
        yield quality.message
