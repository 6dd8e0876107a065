"""The report of several configurations: the ordinary one, and a short form of it for a pull request."""

from worthit.analysis.facts import Facts
from worthit.report import figures
from worthit.report.agents.ablation import Section, section_blocks, sections_of, summary
from worthit.report.document import Block, Paragraph, Table
from worthit.report.render.markdown import folded, to_markdown
from worthit.report.report import Report
from worthit.spec.task import OVERALL


class StudyReport(Report):
    regression: bool
    """Whether some configuration's success is shown to be worse than the baseline's."""
    sections: list[Section]
    """Set only by `bench ablate`."""

    def _document(self) -> list[Block]:
        title, facts, *rest = super()._document()
        return [title, facts, *section_blocks(self.sections), *rest]

    def to_markdown(self) -> str:
        """It fits a comment: the answer comes first, and the details are folded."""
        worse = figures.listed(self._worse())
        regression = [Paragraph(f"A regression: {worse} did worse than {self.primary_baseline}.", is_key=True)]
        answer: list[Block] = [
            *regression * (self.regression and not self.sections),
            Paragraph(self.headline, is_key=True),
        ]
        if self.status != "complete":
            answer.append(Paragraph(f"The run is {self.status}, so these figures cover only a part of the tasks."))
        saving = [Paragraph(self.sequential.sentence)] if self.sequential else []
        return f"{to_markdown([*answer, self._brief(), *saving])}\n{folded('Details', self._document())}"

    def _worse(self) -> list[str]:
        return [row.subject for row in self.rankings[OVERALL] if row.verdict == "worse"]

    def _brief(self) -> Table:
        rows = [
            [
                row.subject,
                figures.percent(row.mean),
                row.verdict or "baseline",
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


def study_report(facts: Facts, common: Report) -> StudyReport:
    overall = common.rankings[OVERALL]
    sections = sections_of(facts, overall)
    own = (
        {"headline": summary(sections), "choice": None, "caveat": None}
        if sections and common.checklist.publishable
        else {}
    )
    regression = any(row.verdict == "worse" for row in overall)
    return StudyReport(**(dict(common) | own), regression=regression, sections=sections)
