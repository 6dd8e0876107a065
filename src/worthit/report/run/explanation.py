"""A model's account of why a subject won or lost against the baseline."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, Literal

from pydantic import Field

from worthit.report.document import Block, Bullets, Heading, Paragraph
from worthit.report.result import Result
from worthit.report.run.data import ReportData
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.part import Part
from worthit.spec.task import OVERALL
from worthit.stats.outcome import Verdict
from worthit.warehouse.judgings import explanation_rows
from worthit.warehouse.store import Store

Outcome = Literal["won", "lost"]


class Cause(Part):
    outcome: Outcome
    cause: str
    count: int
    tasks_read: int
    """Of those with this outcome."""
    task_ids: list[str]
    quotation: str
    quoted_task_id: str
    quoted_subject: str
    quoted_repetition: int


class Explanation(Result):
    run_id: str
    judging_id: str
    subject: str
    baseline: str
    verdict: Verdict | Literal["differs"] | None
    """The test's, on all tasks. The model has no part in it."""
    model: str
    is_model_written: bool = True
    causes: list[Cause]
    cost_usd: float | None = None
    stop_reason: str | None = None
    warnings: list[str] = Field(default_factory=list)

    @property
    def _label(self) -> str:
        chance = {
            "better": "Over all tasks, it is shown to be better.",
            "worse": "Over all tasks, it is shown to be worse.",
            "differs": "Over all tasks, it is shown to differ from the logged answers, which may be wrong.",
        }.get(self.verdict or "", "Over all tasks, no difference is shown, so these wins and losses may be chance.")
        return (
            f"Model-written: {self.model} read the tasks on which {self.subject} differed most from {self.baseline}."
            f" Code checked the task ids and the quotations, but not the causes. {chance}"
        )

    def _by_outcome(self) -> list[tuple[str, list[Cause]]]:
        groups = [list(causes) for _, causes in groupby(self.causes, lambda cause: cause.outcome)]
        return [(f"Why it {group[0].outcome} ({counted(group[0].tasks_read, 'task')} read)", group) for group in groups]

    def _document(self) -> list[Block]:
        blocks: list[Block] = [Heading(f"{self.subject} against {self.baseline} (run {self.run_id})")]
        blocks.append(Paragraph(self._label if self.causes else "The model gave no cause that could be checked."))
        for title, causes in self._by_outcome():
            blocks += [Heading(title), Bullets([_in_words(cause) for cause in causes])]
        blocks += [Paragraph(f"Warning: {warning}") for warning in self.warnings]
        return [*blocks, Paragraph(f"This explanation cost {figures.usd(self.cost_usd)}.")]


def _in_words(cause: Cause) -> str:
    return (
        f"{counted(cause.count, 'task')}: {cause.cause}\nTasks: {', '.join(cause.task_ids)}\n"
        f'{cause.quoted_subject} on {cause.quoted_task_id}: "{" ".join(cause.quotation.split())}"'
    )


def explanation_of(report: ReportData, subject: str, model: str, causes: Sequence[Cause], **more: Any) -> Explanation:
    return Explanation(
        run_id=report.run_id,
        judging_id=report.judging_id,
        subject=subject,
        baseline=str(report.primary_baseline),
        verdict=next(row.verdict_word or None for row in report.rankings[OVERALL] if row.subject == subject),
        model=model,
        causes=list(causes),
        **more,
    )


def read_explanations(store: Store, report: ReportData) -> list[Explanation]:
    rows = explanation_rows(store, report.run_id, report.judging_id, report.primary_baseline)
    return [
        explanation_of(report, subject, model, [Cause(**row, count=len(row["task_ids"])) for row in causes])
        for (subject, model), causes in groupby(rows, lambda row: (row["subject"], row["model"]))
        if subject in report.subjects
    ]
