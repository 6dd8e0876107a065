"""How a run and its judgings have ended. A result is complete only if both its run and its judging are."""

from worthit.warehouse.facts import Ending, Judgings
from worthit.warehouse.store import Store

# The view `runs` has the run's own status too, but it also sums every call.
_OF_RUNS = """
    select run_id, status, stop_reason, message as stop_message, max_cost_usd
    from raw.events
    where generates
    qualify row_number() over (partition by run_id order by recorded_at desc) = 1
"""
DEFAULT_ENDINGS = f"""
    select run_id,
        case when runs.status <> 'running' and judgings.status <> 'complete' then judgings.status
            else coalesce(runs.status, 'running') end as status,
        case when runs.status <> 'running' and judgings.status <> 'complete' then judgings.stop_reason
            else runs.stop_reason end as stop_reason
    from (select run_id from raw.runs)
    left join ({_OF_RUNS}) as runs using (run_id)
    left join (from judgings where is_default) as judgings using (run_id)
"""
"""For each run, how it stands under its default judging. `Facts.ending` is the same for any one judging."""
GENERATING = "select judging_id from raw.events where generates"
"""The judgings that went along with generating. They share the run's ceiling, and what stopped the run stopped them."""
_JUDGINGS = f"""
    select judging_id, is_default, judging_id in ({GENERATING} and run_id = $run) as has_generated
    from judgings where run_id = $run order by started_at
"""
_JUDGE_COSTS = """
    select judging_id, coalesce(sum(cost_usd), 0) from spend where run_id = $run and kind = 'judge' group by judging_id
"""


def read_run_ending(store: Store, run_id: str) -> Ending:
    rows = store.rows(f"from ({_OF_RUNS}) where run_id = $run", run=run_id)
    return Ending.of(rows[0]) if rows else Ending()


def read_all_judgings(store: Store, run_id: str) -> Judgings:
    rows = store.rows(_JUDGINGS, run=run_id)
    return Judgings(
        ids=[row["judging_id"] for row in rows],
        default=next((row for row in rows if row["is_default"]), rows[0])["judging_id"],
        generating={row["judging_id"] for row in rows if row["has_generated"]},
        costs_usd=dict(store.frame(_JUDGE_COSTS, run=run_id).iter_rows()) if len(rows) > 1 else {},
    )
