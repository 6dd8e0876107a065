"""The stored outputs that an audit looks at, and what the judge said of them."""

from dataclasses import dataclass

import polars as pl

from worthit.spec.task import Task
from worthit.stats.probes import Votes
from worthit.warehouse.audit import choose_sample, read_outputs, read_rivals, read_votes
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.store import Store
from worthit.warehouse.stored_run import StoredRun


@dataclass(frozen=True)
class Sampled:
    trial: StoredTrial
    task: Task
    score: float
    votes: Votes
    rival: StoredTrial | None = None
    """What it was compared with, if it was judged in a pair."""

    @property
    def output(self) -> str:
        return self.trial.output or ""

    @property
    def weights(self) -> dict[str, float]:
        return {criterion.key: criterion.weight for criterion in self.task.criteria if not criterion.check}


def read_sample(store: Store, run: StoredRun, size: int) -> list[Sampled]:
    chosen = choose_sample(store, run, size)
    scores = {id: score for id, score, _ in chosen}
    if not scores:
        return []
    trials, rivals = read_outputs(store, run, list(scores)), read_rivals(store, run, list(scores))
    votes: dict[str, dict[tuple[str, str], bool]] = {id: {} for id in scores}
    for row in read_votes(store, run).filter(pl.col("trial_id").is_in(list(scores))).iter_rows(named=True):
        votes[row["trial_id"]][row["criterion"], row["judge_model"]] = row["met"]
    return [
        Sampled(trials[id], run.tasks[trials[id].task_id].as_asked(repetition), score, votes[id], rivals.get(id))
        for id, score, repetition in chosen
    ]
