"""The report of `bench run` or `bench arena`."""

import json
from collections.abc import Iterator

from worthit.report.agents.parts import configuration_parts, never_loaded
from worthit.report.agents.standing import Standing, standing, task_warnings
from worthit.report.document import Block, Paragraph
from worthit.report.run.report import Report
from worthit.report.run.scorecard import next_steps, rubric_blocks, spend_in_words, title
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.stages.checklist.arena import evidence_of
from worthit.stages.checklist.sweep import data_quality
from worthit.stages.rank import Ranked
from worthit.stages.rank.arena import right_against_left
from worthit.warehouse.facts import Facts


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
            *([Paragraph(self.choice, is_key=True)] if self.choice else []),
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


def agent_report(ranked: Ranked, common: Report) -> AgentReport:
    """`common` holds what every kind of run reports. An arena adds its winner rule to the study of its two sides."""
    facts, right = ranked.facts, common.subjects[-1]
    paired = next((right_against_left(row, right, facts.run["margin"]) for row in ranked.overall().values()), None)
    evidence = evidence_of(facts)
    found = standing(evidence, common.checklist, facts.run["git_sha"], paired, configuration_parts(facts))
    decision = common.decision
    own: dict[str, object] = {"choice": common.choice if decision.subject else None}
    own["warnings"] = [*common.warnings, *task_warnings(evidence.sides)]
    winner = {"left": common.subjects[0], "right": right}.get(found.winner or "")
    if decision.weak_slices or (decision.subject and winner not in (None, decision.subject)):
        rule = "The winner below is named by its own rule, which weighs neither cost nor categories."
        own["choice"] = f"{common.choice} {common.headline} {rule}" if winner else f"{common.choice} {common.headline}"
    if common.decision.reason == "running":
        own["headline"] = common.headline
    return AgentReport(**(dict(common) | dict(found) | own))


def agent_warnings(facts: Facts) -> Iterator[str]:
    for row in facts.caveats.agent_warnings:
        yield f"{row['warning']} ({counted(row['trials'], 'trial')}, first on {row['task_id']})"
    yield from never_loaded(configuration_parts(facts))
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
