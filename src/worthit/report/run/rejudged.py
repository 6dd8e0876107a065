"""The report of a new judging, and how it differs from the one before."""

from collections.abc import Iterator

import polars as pl

from worthit.report.document import Block, Heading, Paragraph, Table
from worthit.report.result import Listing
from worthit.report.run.data import Ranking
from worthit.report.run.report import Report
from worthit.report.run.summary import summary
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.part import Part
from worthit.spec.task import OVERALL
from worthit.stats.outcome import Verdict
from worthit.warehouse.judgings import vote_pairs
from worthit.warehouse.store import Store

_CRITERIA_SHOWN = 10


class CriterionChange(Part):
    criterion: str
    trials: int
    agreement: float
    met_before: float
    met_after: float


class RankChange(Part):
    bucket: str
    subject: str
    before: int
    after: int


class VerdictChange(Part):
    bucket: str
    subject: str
    before: Verdict | None
    after: Verdict | None


class Changes(Part):
    previous_judging_id: str
    previous_judge_model: str | None
    agreement: float | None
    """The share of criteria that both judgings decided alike."""
    criteria: list[CriterionChange]
    """Least agreement first."""
    ranks: list[RankChange]
    verdicts: list[VerdictChange]


class Rejudged(Report):
    changes: Changes

    def _document(self) -> list[Block]:
        if self.decision.reason == "waiting":  # Its missing verdicts would look like changes.
            return super()._document()
        return [*super()._document(), *_changes(self.changes)]

    def _summary(self) -> list[Block]:
        changes = self.changes
        moved = counted(sum(move.bucket == OVERALL for move in changes.verdicts), "overall verdict")
        agree = "" if changes.agreement is None else f" The two agree on {changes.agreement:.1%} of the criteria."
        return summary(self, f"Compared with judging {changes.previous_judging_id}, {moved} changed.{agree}")


class RejudgedRuns(Listing[Rejudged]):
    def _document(self) -> list[Block]:
        return [block for report in self for block in report._document()]

    def _summary(self) -> list[Block]:
        return [block for report in self for block in report._summary()]


def with_changes(store: Store, old: Report, new: Report) -> Rejudged:
    pairs = vote_pairs(store, new.run_id, old.judging_id, new.judging_id)
    agreement = (1 - (pl.col("before") - pl.col("after")).abs()).mean().round(12)
    criteria = pairs.group_by(criterion="text").agg(
        trials=pl.len(), agreement=agreement, met_before=pl.col("before").mean(), met_after=pl.col("after").mean()
    )
    ranks, verdicts = [], []
    for bucket, rows in new.rankings.items() if new.decision.reason != "waiting" else ():
        earlier = {row.subject: row for row in old.rankings[bucket]}
        for row in rows:
            if not (was := earlier.get(row.subject)) or was.mean is None or row.mean is None:
                continue
            before, after = _rank(was, old.rankings[bucket]), _rank(row, rows)
            if before != after and not new.sequential:  # A sequential run has verdicts, but no order.
                ranks.append(RankChange(bucket=bucket, subject=row.subject, before=before, after=after))
            if was.verdict != row.verdict:
                verdicts.append(
                    VerdictChange(bucket=bucket, subject=row.subject, before=was.verdict, after=row.verdict)
                )
    changes = Changes(
        previous_judging_id=old.judging_id,
        previous_judge_model=old.judge_model,
        agreement=pairs.select(agreement).item(),
        criteria=[CriterionChange(**row) for row in criteria.sort("agreement", "criterion").to_dicts()],
        ranks=ranks,
        verdicts=verdicts,
    )
    return Rejudged(**dict(new), changes=changes)


def _rank(row: Ranking, rows: list[Ranking]) -> int:
    """Subjects that tie share a rank."""
    return 1 + sum(round((other.mean or 0) - (row.mean or 0), 9) > 0 for other in rows)


def _changes(changes: Changes) -> Iterator[Block]:
    judge = f" ({changes.previous_judge_model})" if changes.previous_judge_model else ""
    yield Heading(f"Changes from judging {changes.previous_judging_id}{judge}")
    if changes.agreement is None:
        yield Paragraph("The two judgings have no graded criterion in common.")
    else:
        yield Paragraph(f"The two judgings agree on {changes.agreement:.1%} of the criteria that both decided.")
    if disputed := [change for change in changes.criteria if change.agreement < 1]:
        rows = [
            [figures.excerpt(row.criterion), *map(figures.percent, (row.agreement, row.met_before, row.met_after))]
            for row in disputed[:_CRITERIA_SHOWN]
        ]
        yield Table(["criterion", "agreement", "met before", "met now"], rows)
        if len(disputed) > _CRITERIA_SHOWN:
            yield Paragraph(f"--format json lists all {len(disputed):,} criteria on which they differ.")
    moves = [[move.subject, move.bucket, f"rank {move.before}", f"rank {move.after}"] for move in changes.ranks]
    moves += [[move.subject, move.bucket, str(move.before), str(move.after)] for move in changes.verdicts]
    if moves:
        yield Table(["subject", "bucket", "before", "now"], moves, prose=("bucket", "before", "now"))
    else:
        yield Paragraph("No rank or verdict changed.")
