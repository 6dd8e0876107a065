"""What stands around a run's report: its judgings, how far it has come, and where its money went."""

from dataclasses import dataclass
from itertools import groupby

from worthit.report.batches import Batch, still_open
from worthit.report.judgings import Judging, read_judgings
from worthit.report.run.explanation import Explanation, read_explanations
from worthit.report.run.report import Report
from worthit.report.spend import PURPOSES, RunSpend, run_spend
from worthit.runtime.standings import standings
from worthit.warehouse.batch_facts import batch_rows
from worthit.warehouse.costs import outlay_rows
from worthit.warehouse.history import read_run, spend_by_purpose, trial_counts
from worthit.warehouse.sequential import read_monitor
from worthit.warehouse.store import Store
from worthit.warehouse.tasks import sliceable_columns
from worthit.warehouse.trials import trials_by_task

_TITLES = PURPOSES | {
    "probes": "trying out controls or candidates",
    "outages": "checks for an outage",
    "waiting": "trials that wait for their next round",
    "unfinished": "unfinished attempts",
}


@dataclass(frozen=True)
class Outlay:
    purpose: str
    subject: str | None
    calls: int
    tokens: int | None
    cost_usd: float | None
    is_cost_partial: bool
    parts: list[tuple[str, float | None, int | None]]
    """The dollars and tokens of each role, or of each judge."""

    @property
    def title(self) -> str:
        return self.subject or _TITLES[self.purpose].capitalize()


@dataclass(frozen=True)
class RunProgress:
    """Of one judging that is running. It counts trials."""

    run_id: str
    judging: Judging
    generates: bool
    planned: int
    generated: int
    judged: int
    spend: RunSpend
    standings: list[str]
    """A line for each comparison, if the run stops when the answer is clear."""
    open_batches: list[Batch]


@dataclass(frozen=True)
class Overview:
    report: Report
    margin: float
    columns: list[str]
    """Those that the run can be sliced by."""
    judgings: list[Judging]
    trials_by_task: dict[str, int]
    outlays: list[Outlay]
    explanations: list[Explanation]
    progress: list[RunProgress]


def read_overview(store: Store, report: Report) -> Overview:
    run = report.run_id
    judgings = list(read_judgings(store, run).values())
    return Overview(
        report=report,
        margin=read_run(store, run)["margin"],
        columns=sliceable_columns(store, run),
        judgings=judgings,
        trials_by_task=trials_by_task(store, run),
        outlays=_outlays(store, run, judgings[0].judging_id),
        explanations=read_explanations(store, report),
        progress=read_progress(store, run),
    )


def read_progress(store: Store, run_id: str) -> list[RunProgress]:
    judgings = read_judgings(store, run_id).values()
    return [_progress(store, run_id, judging) for judging in judgings if judging.status == "running"]


def _progress(store: Store, run_id: str, judging: Judging) -> RunProgress:
    monitor = read_monitor(store, run_id, judging.judging_id)
    counts = trial_counts(store, run_id, judging.judging_id)
    spend = run_spend(spend_by_purpose(store, run_id))
    batches = still_open(Batch(**row) for row in batch_rows(store, run_id) if row["judging_id"] == judging.judging_id)
    lines = standings(monitor.awaited) if monitor else []
    return RunProgress(run_id, judging, **counts, spend=spend, standings=lines, open_batches=batches)


def _outlays(store: Store, run_id: str, first_judging: str) -> list[Outlay]:
    """The most expensive first."""
    rows = outlay_rows(store, run_id, first_judging)
    outlays = []
    for _, (total, *roles) in groupby(rows, lambda row: (row["purpose"], row["subject"])):
        del total["role"], total["is_total"]
        outlays.append(
            Outlay(**total, parts=[(row["role"], row["cost_usd"], row["tokens"]) for row in roles if row["role"]])
        )
    return sorted(outlays, key=lambda outlay: (-(outlay.cost_usd or 0), -(outlay.tokens or 0)))
