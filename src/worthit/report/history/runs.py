"""The list of a home's runs."""

from collections import defaultdict
from datetime import datetime

from worthit.report.batches import Batch, open_in_words, shown_status
from worthit.report.document import Block, Paragraph, Table
from worthit.report.history.outcome import GateOutcome, gate_outcome
from worthit.report.judgings import Judging
from worthit.report.result import Listing
from worthit.report.spend import RunSpend, later_parts, parts_in_words, run_spend
from worthit.spec import figures
from worthit.spec.part import Part
from worthit.warehouse.batch_facts import open_batch_rows
from worthit.warehouse.history import run_summaries, spend_by_purpose
from worthit.warehouse.judgings import unfinished_rejudgings
from worthit.warehouse.outcomes import run_outcomes
from worthit.warehouse.store import Store


class RunSummary(Part):
    run_id: str
    name: str
    kind: str
    status: str
    """It is complete only if its default judging is too."""
    is_being_rejudged: bool
    stop_reason: str | None
    started_at: datetime
    model: str | None
    judge_model: str | None
    git_sha: str | None
    tags: list[str]
    cost_usd: float | None
    is_cost_partial: bool
    run_spend: RunSpend
    choice: str | None
    headline: str | None
    is_outdated: bool
    """Whether an earlier release stored the headline, so that the report may say otherwise."""
    is_accepted: bool
    """Whether it is now the accepted reference of its name."""
    gate: GateOutcome | None
    open_batches: list[Batch]
    """Of all its judgings, oldest first."""
    unfinished_rejudgings: list[Judging]

    @property
    def _state(self) -> str:
        if self.is_being_rejudged or (self.status == "complete" and self.open_batches):
            return "re-judging"
        return shown_status(self.status, self.stop_reason)


class Runs(Listing[RunSummary]):
    def _document(self) -> list[Block]:
        if not self:
            return [Paragraph("There are no runs. Start one with the `demo` or `run` command.")]
        rows = [
            [
                run.run_id,
                figures.moment(run.started_at),
                run.kind,
                _status_cell(run),
                figures.usd(run.run_spend.cost_usd, run.run_spend.is_cost_partial, at_least="≥"),
                run.name + (f" [{', '.join(run.tags)}]" if run.tags else ""),
            ]
            for run in self
        ]
        notes = [
            f"The cost of {run.run_id} includes {parts_in_words(later)}."
            for run in self
            if (later := later_parts(run.run_spend))
        ]
        notes += [f"In {run.run_id}, {open_in_words(run.open_batches)}" for run in self if run.open_batches]
        notes += [f"In {run.run_id}, {judging.standing}." for run in self for judging in run.unfinished_rejudgings]
        table = Table(["run", "started", "kind", "status", "cost", "name"], rows, prose=("kind", "status", "name"))
        return [table, Paragraph("\n".join(notes))] if notes else [table]


def _status_cell(run: RunSummary) -> str:
    """A column of its own would split the table at 80 characters."""
    status = run._state
    if run.gate and status not in ("running", "waiting", "re-judging"):
        status = f"failed:\n{run.gate.outcome}" if run.gate.has_failed else "passed"
    return f"{status},\naccepted" if run.is_accepted else status


def read_runs(store: Store, name: str | None = None, tag: str | None = None, kind: str | None = None) -> Runs:
    spend = defaultdict(list)
    for row in spend_by_purpose(store):
        spend[row["run_id"]].append(row)
    batches = defaultdict(list)
    for row in open_batch_rows(store):
        batches[row["run_id"]].append(Batch(**row))
    rejudgings = defaultdict(list)
    for row in unfinished_rejudgings(store):
        rejudgings[row["run_id"]].append(Judging(**row))
    outcomes = run_outcomes(store, name)
    return Runs(
        RunSummary(
            **row,
            run_spend=run_spend(spend[row["run_id"]]),
            is_accepted=outcomes[row["run_id"]]["is_accepted"],
            gate=gate_outcome(outcomes[row["run_id"]]),
            open_batches=batches[row["run_id"]],
            unfinished_rejudgings=rejudgings[row["run_id"]],
        )
        for row in run_summaries(store, name, tag, kind)
    )
