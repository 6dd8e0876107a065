"""Where a subject's score differs from the baseline's, task by task."""

import polars as pl

from worthit.report.document import Block, Paragraph, Table
from worthit.report.judgings import Judging, read_judgings
from worthit.report.result import Listing
from worthit.spec import figures
from worthit.spec.part import Part
from worthit.warehouse.facts import Facts
from worthit.warehouse.store import Store
from worthit.warehouse.tasks import task_excerpts


class Gap(Part):
    task_id: str
    category: str
    prompt: str | None
    subject: str
    score: float
    baseline: str | None
    baseline_score: float | None
    delta: float | None


class Gaps(Listing[Gap]):
    _judging: Judging | None = None

    def _document(self) -> list[Block]:
        if not self:
            return [Paragraph("No tasks to list.")]
        rows = [
            [
                gap.task_id,
                *map(figures.score, (gap.score, gap.baseline_score)),
                figures.signed(gap.delta),
                figures.excerpt(gap.prompt or gap.category),
            ]
            for gap in self
        ]
        return [
            Paragraph(f"{self[0].subject} against {self[0].baseline}, as means over repetitions:"),
            Table(["task", "score", "baseline", "delta", "about"], rows, prose=("about",)),
            *([Paragraph(self._judging.sentence)] if self._judging else []),
        ]


def read_gaps(store: Store, facts: Facts, subject: str) -> Gaps:
    """The biggest losses come first."""
    means = facts.trials.drop_nulls("score").group_by("subject", "task_id").agg(pl.col("score").mean())
    references = means.filter(subject=facts.baseline or "").select("task_id", baseline_score="score")
    gaps = (
        means.filter(subject=subject)
        .join(references, on="task_id", how="left")
        .join(task_excerpts(store, facts.run["run_id"]), on="task_id")
        .with_columns(delta=(pl.col("score") - pl.col("baseline_score")).round(9) + 0.0)
        .sort("delta", "score", "position", nulls_last=True)
    )
    found = Gaps(Gap(**row, baseline=facts.baseline) for row in gaps.iter_rows(named=True))
    found._judging = read_judgings(store, facts.run["run_id"])[facts.judging["judging_id"]]
    return found
