"""The stored outputs that an audit looks at, and what the judge said of them."""

from dataclasses import dataclass

import polars as pl

from worthit.spec.task import Task
from worthit.stats.probes import Votes
from worthit.warehouse.backlog import StoredTrial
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
    select model, sum(cost_usd) / count(distinct trial_id) as usd
    from calls
    where run_id = $run and judging_id = $judging and kind = 'judge' and cost_usd is not null and error is null
    group by model
"""


@dataclass(frozen=True)
class Sampled:
    trial: StoredTrial
    task: Task
    score: float
    votes: Votes

    @property
    def output(self) -> str:
        return self.trial.output or ""

    @property
    def weights(self) -> dict[str, float]:
        return {criterion.key: criterion.weight for criterion in self.task.criteria if not criterion.check}


def read_sample(store: Store, run: StoredRun, size: int) -> list[Sampled]:
    chosen = store.frame(_SAMPLE, run=run.run_id, judging=run.judging_id, size=size).rows()
    scores = {id: score for id, score, _ in chosen}
    if not scores:
        return []
    rows = store.rows(_OUTPUTS, run=run.run_id, trials=list(scores))
    trials = {row["trial_id"]: StoredTrial.from_row(row) for row in rows}
    votes: dict[str, dict[tuple[str, str], bool]] = {id: {} for id in scores}
    for row in read_votes(store, run).filter(pl.col("trial_id").is_in(list(scores))).iter_rows(named=True):
        votes[row["trial_id"]][row["criterion"], row["judge_model"]] = row["met"]
    return [
        Sampled(trials[id], run.tasks[trials[id].task_id].as_asked(repetition), score, votes[id])
        for id, score, repetition in chosen
    ]


def read_votes(store: Store, run: StoredRun) -> pl.DataFrame:
    """Of judges, not of checks."""
    return store.frame(_VOTES, run=run.run_id, judging=run.judging_id)


def read_usd_per_verdict(store: Store, run: StoredRun) -> dict[str, float]:
    """By judge, where the judging's calls say."""
    return dict(store.frame(_PAID, run=run.run_id, judging=run.judging_id).iter_rows())


def read_lengths(store: Store, run: StoredRun) -> pl.DataFrame:
    return store.frame(_LENGTHS, run=run.run_id, judging=run.judging_id)
