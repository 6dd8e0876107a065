"""What an audit reads of a judging: a sample of its outputs, its votes, and what they cost."""

import polars as pl

from worthit.warehouse.backlog import StoredTrial, read_reference_outputs
from worthit.warehouse.store import Store
from worthit.warehouse.stored_run import StoredRun

# Tasks take turns, so a small sample covers as many as it can. Each judging of a run gets the same outputs.
_SAMPLE = """
    select trial_id, score, repetition
    from ranked_trials
    semi join (
        from criterion_votes where run_id = $run and judging_id = $judging and judge_model is not null
    ) using (trial_id)
    semi join (from trials where run_id = $run and regexp_matches(output, '\\S')) using (trial_id)
    where run_id = $run and judging_id = $judging
    order by row_number() over (partition by task_id order by trial_id), trial_id
    limit $size
"""
_OUTPUTS = """
    select trial_id, attempt_id, task_id, status, output, details
    from trials
    where run_id = $run and trial_id in (select unnest($trials))
"""
_BASELINES = """
    select trial_id, baseline_trial_id
    from pairs
    semi join (
        from criterion_votes
        where run_id = $run and judging_id = $judging and criterion = 'p1' and judge_model is not null
    ) using (trial_id)
    where run_id = $run and judging_id = $judging and trial_id in (select unnest($trials))
"""
_VOTES = """
    select trial_id, task_id, criterion, text, judge_model, met, reason
    from criterion_votes
    inner join trials using (run_id, trial_id)
    inner join criteria using (run_id, judging_id, task_id, criterion)
    where run_id = $run and judging_id = $judging and judge_model is not null
    order by trial_id, criterion, judge_model
"""
_LENGTHS = """
    select ranked.subject, ranked.task_id, category, score, length(output) as characters
    from ranked_trials as ranked
    inner join trials using (run_id, trial_id)
    where run_id = $run and judging_id = $judging and trials.status = 'ok'
    order by trial_id
"""
_PAID = """
    select model, sum(cost_usd + coalesce(saved_usd, 0)) / count(distinct trial_id) as usd
    from calls
    where run_id = $run and judging_id = $judging and kind = 'judge' and cost_usd is not null and error is null
    group by model
"""


def choose_sample(store: Store, run: StoredRun, size: int) -> list[tuple[str, float, int]]:
    """The id, the score and the repetition of each trial."""
    return store.frame(_SAMPLE, run=run.run_id, judging=run.judging_id, size=size).rows()


def read_outputs(store: Store, run: StoredRun, trial_ids: list[str]) -> dict[str, StoredTrial]:
    rows = store.rows(_OUTPUTS, run=run.run_id, trials=trial_ids)
    return {row["trial_id"]: StoredTrial.from_row(row) for row in rows}


def read_rivals(store: Store, run: StoredRun, trial_ids: list[str]) -> dict[str, StoredTrial]:
    """By trial: the baseline's, or the reference run's where a judge saw only the gate's pair."""
    if not any(task.is_pairwise for task in run.tasks.values()):
        return {}
    ids = dict(store.frame(_BASELINES, run=run.run_id, judging=run.judging_id, trials=trial_ids).iter_rows())
    baselines = read_outputs(store, run, list(ids.values())) if ids else {}
    return read_reference_outputs(store, run.run_id, trial_ids) | {id: baselines[own] for id, own in ids.items()}


def read_votes(store: Store, run: StoredRun) -> pl.DataFrame:
    """Of judges, not of checks."""
    return store.frame(_VOTES, run=run.run_id, judging=run.judging_id)


def read_usd_per_verdict(store: Store, run: StoredRun) -> dict[str, float]:
    """By judge, where the judging's calls say. At ordinary prices, since an audit uses no batches."""
    return dict(store.frame(_PAID, run=run.run_id, judging=run.judging_id).iter_rows())


def read_lengths(store: Store, run: StoredRun) -> pl.DataFrame:
    return store.frame(_LENGTHS, run=run.run_id, judging=run.judging_id)
