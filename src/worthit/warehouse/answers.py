"""What the `label` and `fields` checks read in a judging's ranked trials."""

import polars as pl

from worthit.warehouse.facts import Answers
from worthit.warehouse.store import Store

_KINDS = "select distinct kind from criteria where run_id = $run and judging_id = $judging"
# A failed trial has a score and no votes, and counts as wrong. Only one that could not be graded is left out.
_GRADED = """
    with agreement as (
        select task_id, bool_or(is_agreement) as is_agreement
        from criteria where run_id = $run and judging_id = $judging group by task_id
    ), graded as (
        select subject, task_id, trial_id, is_agreement, expected_labels, field, weight, answer, met,
            coalesce(value, 0) as value
        from (from ranked_trials where run_id = $run and judging_id = $judging)
        inner join (
            select task_id, criterion, expected_labels, field, weight
            from criteria where run_id = $run and judging_id = $judging and kind = $kind
        ) using (task_id)
        inner join agreement using (task_id)
        left join (from criterion_votes where run_id = $run and judging_id = $judging) using (trial_id, criterion)
        where score is not null or met is not null
    )
"""
_LABELS = f"{_GRADED} select subject, task_id, is_agreement, expected_labels, answer from graded"
_FIELDS = f"""{_GRADED}
    select subject, is_agreement, field, round(avg(value), 12) as share, count(*) as count, count_if(met)::bigint as met
    from graded group by all order by field
"""
_FIELD_SCORES = f"""{_GRADED}
    select trial_id, field, avg(value) as field_score
    from graded where field is not null and weight > 0 group by all order by field
"""
_WRONG_IN_FIELD = f"""{_GRADED}
    select distinct task_id
    from graded where subject = $subject and field = $field and is_agreement = $is_agreement and value < 1
"""


def read_answers(store: Store, run_id: str, judging_id: str) -> Answers:
    ids = {"run": run_id, "judging": judging_id}
    kinds = store.frame(_KINDS, **ids)["kind"].to_list()
    return Answers(
        labels=store.frame(_LABELS, **ids, kind="label") if "label" in kinds else pl.DataFrame(),
        fields=store.rows(_FIELDS, **ids, kind="fields") if "fields" in kinds else [],
        field_scores=store.frame(_FIELD_SCORES, **ids, kind="fields") if "fields" in kinds else pl.DataFrame(),
    )


def tasks_wrong_in(
    store: Store, run_id: str, judging_id: str, subject: str, field: str, *, is_agreement: bool
) -> set[str]:
    chosen = {"run": run_id, "judging": judging_id, "kind": "fields", "subject": subject, "field": field}
    return set(store.frame(_WRONG_IN_FIELD, **chosen, is_agreement=is_agreement)["task_id"])
