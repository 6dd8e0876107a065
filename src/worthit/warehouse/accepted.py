"""The accepted reference of each name, and the nights that may be pooled with it."""

from dataclasses import dataclass

from worthit.spec.command_line import command_line
from worthit.warehouse.endings import DEFAULT_ENDINGS
from worthit.warehouse.facts import Facts
from worthit.warehouse.store import Store

FOLLOWERS = 7
"""Only this many unchanged runs after the accepted one are considered, so the reference can't follow a decline."""

_ACCEPTED = "select name, run_id from acceptances where is_current and ($name is null or name = $name) order by name"
_FOLLOWERS = f"""
    select run_id, outcome = 'passed' and shows_a_decline is not true as has_passed
    from gates
    semi join (from judgings where is_default) using (run_id, judging_id)
    inner join ({DEFAULT_ENDINGS}) using (run_id)
    inner join raw.runs using (run_id)
    where reference_run_id = $accepted and name = $name and is_unchanged and status = 'complete'
    order by runs.started_at
    limit $most
"""


@dataclass(frozen=True)
class Accepted:
    name: str
    run_id: str
    followers: dict[str, bool]
    """The first complete runs of the same set-up after it, oldest first, and whether each passed with no decline."""


def accepted_references(store: Store, name: str | None = None) -> list[Accepted]:
    """One for each name that has one."""
    return [
        Accepted(own, run_id, dict(store.frame(_FOLLOWERS, accepted=run_id, name=own, most=FOLLOWERS).iter_rows()))
        for own, run_id in store.frame(_ACCEPTED, name=name).iter_rows()
    ]


def unfit_as_reference(facts: Facts) -> str | None:
    """Later runs are compared only where the reference has scores, so it has to have tried every task."""
    if not facts.ending.is_complete:
        return f"it is not complete. Finish it with `{command_line('resume', facts.run['run_id'], home=facts.home)}`"
    if facts.monitor and facts.trials.height < facts.planned_blocks * facts.subjects.height:
        return "it stopped when its answer was clear, and lacks the other tasks. Run the benchmark with --fixed-size"
    if unscored := [name for name in facts.kinds if name not in facts.overall]:
        return f"it has no score for {', '.join(unscored)}"
    return None
