"""The accepted reference of each name, and the nights that may be pooled with it."""

from dataclasses import dataclass

from worthit.warehouse.store import Store

FOLLOWERS = 7
"""Only this many unchanged runs after the accepted one are considered, so the reference can't follow a decline."""

_ACCEPTED = "select name, run_id from acceptances where is_current and ($name is null or name = $name) order by name"
_FOLLOWERS = """
    select run_id, outcome = 'passed' as has_passed
    from gates
    inner join judgings using (run_id, judging_id)
    inner join raw.runs using (run_id)
    where reference_run_id = $accepted and name = $name and is_unchanged and is_default and status = 'complete'
    order by runs.started_at
    limit $most
"""


@dataclass(frozen=True)
class Accepted:
    name: str
    run_id: str
    followers: dict[str, bool]
    """The first complete runs of the same set-up that were held against it, oldest first, and whether each passed."""


def accepted_references(store: Store, name: str | None = None) -> list[Accepted]:
    """One for each name that has one."""
    return [
        Accepted(own, run_id, dict(store.frame(_FOLLOWERS, accepted=run_id, name=own, most=FOLLOWERS).iter_rows()))
        for own, run_id in store.frame(_ACCEPTED, name=name).iter_rows()
    ]
