"""Chooses trials to show, and reads all that is stored of them."""

import json
from typing import Any

import polars as pl

from worthit.warehouse.batch_facts import WAITING_ATTEMPTS
from worthit.warehouse.store import Store

# Trials are chosen apart from their texts, so that a few of a large run are quick to read.
_CHOSEN = """
    select trial_id, task_id, attempt_id, reused_from, coalesce(score < $first_below, false) as is_early
    from trials
    inner join tasks using (run_id, task_id)
    inner join subjects using (run_id, subject)
    left join (select trial_id, score from scores where run_id = $run and judging_id = $judging) using (trial_id)
    where run_id = $run and coalesce(task_id = $task, true) and coalesce(subject = $subject, true)
    order by tasks.position, count_if(is_early) over (partition by task_id, repetition) desc, repetition,
        is_early desc, subjects.position
"""
_INDEX = """
    select task_id, category, subject, repetition, status, score,
        score is not null and trial_id in (
            select trial_id from ranked_trials where run_id = $run and judging_id = $judging
        ) as is_counted,
        task_id in (select task_id from set_apart_tasks where run_id = $run and judging_id = $judging) as is_set_apart
    from trials
    inner join tasks using (run_id, task_id)
    inner join subjects using (run_id, subject)
    left join (select trial_id, score from scores where run_id = $run and judging_id = $judging) using (trial_id)
    where run_id = $run and coalesce(subject = $subject, true) and coalesce(category = $category, true)
    order by is_counted, is_set_apart, tasks.position, repetition, subjects.position
"""
_TRIALS = """
    select trials.*, category, prompt, system, expected, score, scores.error as score_error,
        case when list_has_any(json_keys(definition), ['shuffle_choices', 'history', 'user', 'images'])
            then definition end as rich_task,
        definition -> 'context' as task_context
    from trials
    inner join tasks using (run_id, task_id)
    left join (from scores where run_id = $run and judging_id = $judging) as scores using (trial_id)
    where trials.run_id = $run and trials.trial_id in (select unnest($trials))
"""
# A reused trial's calls stay with the run that paid for them, under the same attempt.
_CALLS = f"""
    select * exclude (replay), attempt_id in ({WAITING_ATTEMPTS}) as is_waiting
    from calls
    where run_id in (select unnest($runs)) and coalesce(judging_id, $judging) = $judging and kind <> 'audit'
        and (trial_id in (select unnest($trials)) or attempt_id in (select unnest($attempts)))
    order by started_at
"""
_VOTES = """
    select trial_id, criterion, judge_model, met, reason, is_readable, value, answer
    from criterion_votes
    where run_id = $run and judging_id = $judging and trial_id in (select unnest($trials))
    order by judge_model
"""
_CRITERIA = """
    select task_id, criterion, kind, field, text, weight, is_agreement
    from criteria
    where run_id = $run and judging_id = $judging and task_id in (select unnest($tasks))
    order by left(criterion, 1), string_split(criterion[2:], '.').list_transform(lambda n: try_cast(n as integer))
"""
_RIVALS = """
    select own.trial_id, 'baseline' as against, rival.subject, rival.status, rival.output, rival.error, rival.details
    from (from trials where run_id = $run and trial_id in (select unnest($trials))) as own
    inner join (from trials where run_id = $run) as rival using (task_id, repetition)
    where rival.subject in (select subject from subjects where run_id = $run and is_primary_baseline)
        and rival.subject <> own.subject
    union all
    select trial_id, 'reference', null, status, output, null, details
    from reference_outputs
    where run_id = $run and trial_id in (select unnest($trials))
    order by against
"""
_CHANGED = """
    select task_id, definition -> 'expected' as expected, definition -> 'context' as context
    from changed_tasks
    where run_id = $run and judging_id = $judging and task_id in (select unnest($tasks))
"""


def matching_trials(
    store: Store, run_id: str, judging_id: str, task: str | None, subject: str | None, *, first_below: float | None
) -> pl.DataFrame:
    """Their ids, task by task. Within a task, those that scored less than `first_below` lead."""
    return store.frame(_CHOSEN, run=run_id, judging=judging_id, task=task, subject=subject, first_below=first_below)


def trial_index(
    store: Store, run_id: str, judging_id: str, subject: str | None, category: str | None
) -> list[dict[str, Any]]:
    """Every stored trial, without its texts. Those that count in no mean lead."""
    return store.frame(_INDEX, run=run_id, judging=judging_id, subject=subject, category=category).to_dicts()


def trials_by_task(store: Store, run_id: str) -> dict[str, int]:
    """How many are stored, finished or not."""
    query = "select task_id, count(distinct trial_id) from raw.attempts where run_id = $run group by task_id"
    return dict(store.frame(query, run=run_id).iter_rows())


def trial_rows(store: Store, run_id: str, judging_id: str, trial_ids: list[str]) -> list[dict[str, Any]]:
    """Each with its task and its score, in no order."""
    return store.rows(_TRIALS, run=run_id, judging=judging_id, trials=trial_ids)


def call_rows(store: Store, run_id: str, judging_id: str, chosen: pl.DataFrame) -> list[dict[str, Any]]:
    """Oldest first. `chosen` has rows of `matching_trials`."""
    runs = [run_id, *chosen["reused_from"].drop_nulls().unique()]
    trials, attempts = chosen["trial_id"].to_list(), chosen["attempt_id"].to_list()
    return store.rows(_CALLS, run=run_id, runs=runs, judging=judging_id, trials=trials, attempts=attempts)


def vote_rows(store: Store, run_id: str, judging_id: str, trial_ids: list[str]) -> list[dict[str, Any]]:
    return store.rows(_VOTES, run=run_id, judging=judging_id, trials=trial_ids)


def rival_rows(store: Store, run_id: str, trial_ids: list[str]) -> list[dict[str, Any]]:
    """For each `trial_id`, the outputs that it is compared `against` in a pair: the baseline's, and the reference's."""
    return store.rows(_RIVALS, run=run_id, trials=trial_ids)


def changed_grading(store: Store, run_id: str, judging_id: str, task_ids: list[str]) -> dict[str, dict[str, Any]]:
    """The `expected` and `context` of those tasks that this judging grades differently from their run."""
    rows = store.rows(_CHANGED, run=run_id, judging=judging_id, tasks=task_ids)
    return {row["task_id"]: {key: json.loads(row[key] or "null") for key in ("expected", "context")} for row in rows}


def criterion_rows(store: Store, run_id: str, judging_id: str, task_ids: list[str]) -> list[dict[str, Any]]:
    return store.rows(_CRITERIA, run=run_id, judging=judging_id, tasks=task_ids)
