"""The report of several configurations: the ordinary one, and a short form of it for a pull request."""

from worthit.report.agents.ablation import Section, section_blocks, sections_of, summary
from worthit.report.agents.parts import ConfigurationPart, configuration_parts, part_blocks, parts_in_brief
from worthit.report.document import Block, Paragraph, Table
from worthit.report.render.markdown import folded, to_markdown
from worthit.report.run.report import Report
from worthit.report.run.scorecard import scorecard, without_verdict
from worthit.report.run.summary import summary as on_one_screen
from worthit.spec import figures
from worthit.spec.task import OVERALL
from worthit.stages.rank import Ranked


class StudyReport(Report):
    regression: bool
    """Whether some configuration fails the gate against the baseline."""
    sections: list[Section]
    """Set only by `bench ablate`."""
    configuration_parts: list[ConfigurationPart]

    def _document(self) -> list[Block]:
        title, facts, *rest = scorecard(self, part_blocks(self.configuration_parts))
        return [title, facts, *section_blocks(self.sections), *rest]

    def _summary(self) -> list[Block]:
        return on_one_screen(self, *parts_in_brief(self.configuration_parts))

    def to_markdown(self) -> str:
        """It fits a comment: the answer comes first, and the details are folded."""
        answer: list[Block] = [Paragraph(" ".join(filter(None, [self.choice, self.headline])), is_key=True)]
        if self.gate and self.gate.regression and not self.sections:
            if all(check.subject == self.decision.subject for check in self.gate.checks if check.has_failed):
                answer.append(Paragraph(f"--fail-on-regression does not let it through. {self.gate.headline}"))
            else:
                answer.insert(0, Paragraph(self.gate.headline, is_key=True))
        if self.status != "complete":
            answer.append(Paragraph(f"The run is {self.status}, so these figures cover only a part of the tasks."))
        saving = [Paragraph(self.sequential.sentence)] if self.sequential else []
        return f"{to_markdown([*answer, self._brief(), *saving])}\n{folded('Details', self._document())}"

    def _brief(self) -> Table:
        rows = [
            [
                row.subject,
                figures.percent(row.mean),
                row.verdict or without_verdict(self, row),
                f"{figures.signed(row.paired_delta)} ({figures.interval(row.ci_low, row.ci_high)})"
                if row.verdict
                else "",
                figures.ratio(row.cost_ratio, row.cost_ratio_low, row.cost_ratio_high),
                figures.ratio(row.latency_ratio, row.latency_ratio_low, row.latency_ratio_high),
            ]
            for row in self.rankings[OVERALL]
        ]
        columns = ["configuration", "success", "verdict", "delta (95% interval)", self.cost_unit, "time"]
        return Table(columns, rows, prose=("verdict",))


def study_report(ranked: Ranked, common: Report) -> StudyReport:
    sections, own = sections_of(ranked), {}
    if sections and common.decision.challenger:
        choice = common.choice if common.decision.subject else None
        own = {"headline": summary(sections, sentences=2 if choice else 3), "choice": choice}
    regression = bool(common.gate and common.gate.regression)
    parts = configuration_parts(ranked.facts)
    return StudyReport(**(dict(common) | own), regression=regression, sections=sections, configuration_parts=parts)
