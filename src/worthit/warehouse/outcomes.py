"""Which runs are accepted references, and how each night ended."""

from typing import Any

from worthit.warehouse.endings import DEFAULT_ENDINGS
from worthit.warehouse.store import Store

# A night that did not finish may have no gate's result, so it is known by its tag or by its reference.
# One that waits for batches has no outcome yet.
_OUTCOMES = f"""
    select
        run_id,
        run_id in (select run_id from acceptances where is_current) as is_accepted,
        case
            when outcome = 'regression' then outcome
            when stop_reason = 'waiting' then null
            when status in ('stopped', 'crashed')
                and (outcome is not null or 'nightly' in tags or (origin -> '$.against.run_id') is not null)
                then status
            else outcome
        end as outcome,
        headline,
        reference_run_id
    from raw.runs
    inner join ({DEFAULT_ENDINGS}) using (run_id)
    left join (from gates semi join (from judgings where is_default) using (run_id, judging_id)) using (run_id)
    where $name is null or name = $name
"""


def run_outcomes(store: Store, name: str | None) -> dict[str, dict[str, Any]]:
    """By run, under its default judging. `outcome` is None for a run that was neither gated nor an unfinished night."""
    return {row["run_id"]: row for row in store.rows(_OUTCOMES, name=name)}
