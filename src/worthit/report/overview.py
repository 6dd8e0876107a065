"""What stands around a run's report: its judgings, how far it has come, and where its money went."""

from dataclasses import dataclass
from itertools import groupby

from worthit.report.explanation import Explanation, read_explanations
from worthit.report.judgings import Judging, read_judgings
from worthit.report.run.report import Report
from worthit.report.spend import PURPOSES, RunSpend, run_spend
from worthit.runtime.standings import standings
from worthit.warehouse.history import read_run, spend_by_purpose, trial_counts
from worthit.warehouse.sequential import read_monitor
from worthit.warehouse.store import Store
from worthit.warehouse.tasks import sliceable_columns

_TITLES = PURPOSES | {
    "probes": "sizing the controls",
    "outages": "checks for an outage",
    "unfinished": "unfinished attempts",
}

# The same payments as in `spend`, so the parts add up to the run's total.
_OUTLAYS = """
    with counted as (
        select subject, attempt_id from trials where run_id = $run and status <> 'incomplete'
    ),
    payments as (
        select
            kind in ('subject', 'tool') as is_generation,
            case
                when kind = 'judge' and judging_id <> $first_judging then 'rejudge'
                when not is_generation then kind
                when subject is not null then 'subject'
                when role like 'probe-%' then 'probes'
                when role = 'outage check' then 'outages'
                else 'unfinished'
            end as purpose,
            case when is_generation then subject end as subject,
            case when is_generation then concat_ws(' on ', role, model) else model end as role,
            cost_usd,
            cost_usd is null or is_cost_partial as is_unpriced,
            input_tokens + output_tokens as tokens
        from calls left join counted using (attempt_id)
        where run_id = $run
    )
    select
        purpose, subject, role, grouping(role) = 1 as is_total, count(*) as calls, sum(tokens)::bigint as tokens,
        bool_or(is_unpriced) as is_cost_partial,
        case when bool_or(is_unpriced) then nullif(sum(cost_usd), 0) else sum(cost_usd) end as cost_usd
    from payments
    group by grouping sets ((purpose, subject), (purpose, subject, role))
    order by purpose, subject, is_total desc, cost_usd desc, tokens desc, role
"""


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


@dataclass(frozen=True)
class Overview:
    report: Report
    margin: float
    columns: list[str]
    """Those that the run can be sliced by."""
    judgings: list[Judging]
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
    return RunProgress(run_id, judging, **counts, spend=spend, standings=standings(monitor.awaited) if monitor else [])


def _outlays(store: Store, run_id: str, first_judging: str) -> list[Outlay]:
    """The most expensive first."""
    rows = store.rows(_OUTLAYS, run=run_id, first_judging=first_judging)
    outlays = []
    for _, (total, *roles) in groupby(rows, lambda row: (row["purpose"], row["subject"])):
        del total["role"], total["is_total"]
        outlays.append(
            Outlay(**total, parts=[(row["role"], row["cost_usd"], row["tokens"]) for row in roles if row["role"]])
        )
    return sorted(outlays, key=lambda outlay: (-(outlay.cost_usd or 0), -(outlay.tokens or 0)))
