"""Reads how far a run's subjects agree with the answers of the log that its tasks came from."""

from collections.abc import Collection

from worthit.warehouse.facts import AgreementFacts
from worthit.warehouse.store import Store

_CRITERIA = """
    from criteria
    where run_id = $run and judging_id = $judging and is_agreement
        and task_id not in (select unnest($without::varchar[]))
"""
# Only the criteria that compare with the logged answer count. A trial that failed has no votes, and agrees in nothing.
_MEANS = f"""
    with by_agreement as (select task_id, criterion, weight {_CRITERIA}),
    by_trial as (
        select subject, greatest(0, sum(weight * coalesce(met, 0)) / sum(weight) filter (where weight > 0)) as agreement
        from (from scores where run_id = $run and judging_id = $judging and score is not null)
        inner join trials using (run_id, trial_id)
        inner join by_agreement using (task_id)
        left join criterion_scores using (run_id, judging_id, trial_id, criterion)
        group by subject, trial_id
    )
    select subject, round(avg(agreement), 12) as mean
    from by_trial inner join (from subjects where run_id = $run) using (subject)
    where kind <> 'logged'
    group by subject, position
    order by position
"""
_TASKS = f"select count(distinct task_id) as tasks {_CRITERIA}"


def read_agreement(store: Store, run_id: str, judging_id: str, without: Collection[str] = ()) -> AgreementFacts | None:
    """`without` are tasks that count for nothing."""
    chosen = {"run": run_id, "judging": judging_id, "without": list(without)}
    if not (tasks := store.row(_TASKS, **chosen)["tasks"]):
        return None
    return AgreementFacts(tasks, dict(store.frame(_MEANS, **chosen).drop_nulls().iter_rows()))
