"""Where a subject's score differs from the baseline's, task by task."""

import polars as pl

from worthit.report.document import Block, Paragraph, Table
from worthit.report.judgings import Judging, read_judgings
from worthit.report.result import Listing
from worthit.spec import figures
from worthit.spec.errors import InputError
from worthit.spec.part import Part
from worthit.warehouse.facts import Facts
from worthit.warehouse.store import Store
from worthit.warehouse.tasks import task_excerpts


class Tally(Part):
    """A task's pairs with the baseline, one for each repetition."""

    wins: int
    ties: int
    losses: int
    orders_disagreed: int
    first_disagreement: int | None
    """Its repetition."""

    @property
    def in_words(self) -> str:
        return figures.tally(self.wins, self.ties, self.losses)


class Gap(Part):
    task_id: str
    category: str
    prompt: str | None
    subject: str
    score: float
    baseline: str | None
    baseline_score: float | None
    delta: float | None
    pairs: Tally | None = None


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
        columns = ["task", "score", "baseline", "delta", "about"]
        if any(gap.pairs for gap in self):
            columns[-1:-1] = ["win-tie-loss", "orders disagree"]
            for gap, row in zip(self, rows, strict=True):
                row[-1:-1] = _cells(gap.pairs)
        if all(gap.pairs for gap in self):  # The baseline's score is the same in every pair.
            columns, *rows = ([*row[:2], *row[4:]] for row in [columns, *rows])
        return [
            Paragraph(f"{self[0].subject} against {self[0].baseline}, as means over repetitions:"),
            Table(columns, rows, prose=("about",)),
            *([Paragraph(self._judging.sentence)] if self._judging else []),
        ]


def _cells(tally: Tally | None) -> list[str]:
    return [f"{tally.wins}-{tally.ties}-{tally.losses}", str(tally.orders_disagreed)] if tally else ["", ""]


def read_gaps(store: Store, facts: Facts, subject: str) -> Gaps:
    """The biggest losses come first."""
    if facts.search and subject not in facts.overall:
        outputs = facts.command("show", f"--subject={subject}")
        raise InputError(
            f"{subject} ran only in the search, and no verdict rests on that. `{outputs}` prints its outputs."
        )
    means = facts.trials.drop_nulls("score").group_by("subject", "task_id").agg(pl.col("score").mean())
    references = means.filter(subject=facts.baseline or "").select("task_id", baseline_score="score")
    gaps = (
        means.filter(subject=subject)
        .join(references, on="task_id", how="left")
        .join(task_excerpts(store, facts.run["run_id"]), on="task_id")
        .with_columns(delta=(pl.col("score") - pl.col("baseline_score")).round(9) + 0.0)
        .sort("delta", "score", "position", nulls_last=True)
    )
    tallies = _tallies(facts, subject)
    found = Gaps(
        Gap(**row, baseline=facts.baseline, pairs=tallies.get(row["task_id"])) for row in gaps.iter_rows(named=True)
    )
    found._judging = read_judgings(store, facts.run["run_id"])[facts.judging["judging_id"]]
    return found


def _tallies(facts: Facts, subject: str) -> dict[str, Tally]:
    """By task. No pair was judged with a baseline that is not the run's own."""
    if not facts.pairs or facts.baseline != facts.primary_baseline:
        return {}
    pairs = facts.pairs.trials.filter(subject=subject).drop_nulls("score")
    ranked = pairs.join(facts.trials.filter(subject=subject), on=["task_id", "repetition"], how="semi")
    counts = {
        name: pl.col("outcome").eq(it).sum() for name, it in (("wins", "win"), ("ties", "tie"), ("losses", "loss"))
    }
    disagreeing = pl.col("repetition").filter("orders_disagree")
    tallies = ranked.group_by("task_id").agg(
        **counts, orders_disagreed=disagreeing.len(), first_disagreement=disagreeing.min()
    )
    return {row["task_id"]: Tally(**row) for row in tallies.iter_rows(named=True)}
