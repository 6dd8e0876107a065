"""Reads what is left to do of a run, and what it has spent so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import polars as pl

from worthit.spec.errors import STOPPED
from worthit.spec.search import Search
from worthit.spec.secrets import MASK
from worthit.stats.monitor import Monitor
from worthit.warehouse.details import Details
from worthit.warehouse.endings import GENERATING
from worthit.warehouse.history import is_sequential, read_run
from worthit.warehouse.records import Block, Vote
from worthit.warehouse.search import read_search
from worthit.warehouse.sequential import read_monitor
from worthit.warehouse.store import Store

_FINISHED = """
    select subject, task_id, repetition, score is not null as is_scored, scores.trial_id is not null as was_judged,
        reused_from is null as was_paid
    from trials
    left join (from scores where run_id = $run and judging_id = $judging) as scores using (trial_id)
    where trials.run_id = $run and status <> 'incomplete'
"""
_FAILING = """
    select task_id, limiter = 'rejected' as is_rejected
    from trials
    where run_id = $run and status = 'incomplete' and error is distinct from $stopped
"""
_SPAN = """
    select min(recorded_at) as first, max(recorded_at) as last
    from trials where run_id = $run and trial_id in (select unnest($trials))
"""
# The span of time lets DuckDB skip the outputs of most other trials unread.
_OUTPUTS = """
    select trial_id, attempt_id, task_id, status, output, details, cost_usd, is_cost_partial, duration_ms
    from trials
    where run_id = $run and recorded_at between $first and $last and trial_id in (select unnest($trials))
"""
_REFERENCE_OUTPUTS = """
    select trial_id, '' as attempt_id, '' as task_id, status, output, details
    from reference_outputs
    where run_id = $run and trial_id in (select unnest($trials))
"""
# Those that can't always be decided again: by the user's code, or on an output whose credentials are now masked.
_KEPT_VOTES = f"""
    select trial_id, criteria.text, criteria.kind, scores.recorded_at as judged_at,
        struct_pack(criterion, judge_model, met, reason, is_readable, value, answer) as vote
    from criterion_votes
    inner join scores using (run_id, judging_id, trial_id)
    inner join trials using (run_id, trial_id)
    inner join criteria using (run_id, judging_id, task_id, criterion)
    where run_id = $run and (criteria.kind = 'python' or judge_model is null and contains(output, '{MASK}'))
"""


class TrialKey(NamedTuple):
    subject: str
    block: Block


@dataclass(frozen=True)
class StoredTrial:
    """It names no subject or model, so judging is blind by construction."""

    trial_id: str
    attempt_id: str
    task_id: str
    status: str
    output: str | None
    details: Details = field(default_factory=Details)
    cost_usd: float | None = None
    is_cost_partial: bool = False
    duration_ms: float | None = None
    kept_votes: dict[str, Vote] = field(default_factory=dict)
    """From other judgings, by the criterion's text. With them, this one needs no code or credential of the user's."""
    baseline: "StoredTrial | None" = None
    reference: "StoredTrial | None" = None
    """These two are its rivals in a pair. The judge stage fills them in."""

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {**row, "details": Details.from_stored(row["details"])}
        return cls(**fields)


@dataclass(frozen=True)
class Backlog:
    blocks: list[Block]
    """Those with work left."""
    finished: Mapping[TrialKey, bool] = field(default_factory=dict)
    """Whether each finished trial has a score."""
    done_blocks: int = 0
    paid_blocks: int = 0
    """How many blocks the earlier spend bought."""
    begun_blocks: frozenset[Block] = frozenset()
    """Those with work left, in which this run has paid for a trial."""
    unscored_blocks: frozenset[Block] = frozenset()
    """Those that only lack a score which this judge, though it has given others, could not give."""
    retried_blocks: frozenset[Block] = frozenset()
    """Those that were rejected or left unscored before, in a run whose order can't put them last."""
    monitor: Monitor | None = None
    """Given if it decides which subjects go on."""
    search: Search | None = None
    """It decides that on its own tasks."""
    is_ragged: bool = False
    """Subjects stop at different tasks, so a block is whole with whichever trials it has."""

    def subjects_for(self, block: Block, subjects: list[str]) -> list[str]:
        """Those of `subjects` that take part in what is left of this block."""
        if not self.is_ragged:
            return subjects
        is_searched = self.search and block.task_id in self.search.task_ids
        decider = self.search if is_searched else self.monitor
        wanted = decider.subjects_for(block.task_id) if decider else ()
        states = {subject: self.finished.get(TrialKey(subject, block)) for subject in subjects}
        return [name for name, is_scored in states.items() if is_scored is False or (not is_scored and name in wanted)]


def read_backlog(
    store: Store, run_id: str, judging_id: str, blocks: Sequence[Block], subjects: int, *, generates: bool
) -> Backlog:
    """What is left of `blocks`. Without generating, only blocks that all subjects finished are worth judging."""
    is_ragged = is_sequential(read_run(store, run_id))
    finished = store.frame(_FINISHED, run=run_id, judging=judging_id)
    counts = finished.group_by("task_id", "repetition").agg(
        trials=pl.len(),
        scored=pl.col("is_scored").sum(),
        judged=pl.col("was_judged").sum(),
        paid=pl.col("was_paid").any(),
    )
    state = {Block(row["task_id"], row["repetition"]): row for row in counts.iter_rows(named=True)}
    whole = {block for block, row in state.items() if is_ragged or row["trials"] == subjects}
    judged = {block for block in whole if state[block]["judged"] == state[block]["trials"]}
    unscored = {block for block in judged if state[block]["scored"] < state[block]["trials"]}
    trials = finished.select("subject", "is_scored", "task_id", "repetition").iter_rows()
    left = [block for block in blocks if block in unscored or (block not in judged and (generates or block in whole))]
    failing = store.frame(_FAILING, run=run_id, stopped=STOPPED)
    rejected, suspect = set(failing.filter("is_rejected")["task_id"]), set(failing["task_id"])
    backlog = Backlog(
        # What went wrong before comes last, so that a few tasks which no model takes never block the rest.
        blocks=sorted(left, key=lambda block: block in unscored or block.task_id in suspect),
        finished={TrialKey(subject, Block(*block)): is_scored for subject, is_scored, *block in trials},
        done_blocks=len(judged - unscored),
        paid_blocks=sum(state[block]["paid"] or not generates for block in judged),
        begun_blocks=frozenset(block for block in left if generates and block in state and state[block]["paid"]),
        unscored_blocks=frozenset(unscored if finished["is_scored"].any() else ()),
        is_ragged=is_ragged,
    )
    if not (is_ragged and generates):
        return backlog
    retried = frozenset(block for block in blocks if block in unscored or block.task_id in rejected)
    monitor = read_monitor(store, run_id, judging_id, retried=retried)
    return replace(
        backlog, blocks=list(blocks), retried_blocks=retried, monitor=monitor, search=read_search(store, run_id)
    )


def read_stored_trials(store: Store, run_id: str, trial_ids: list[str]) -> dict[str, StoredTrial]:
    chosen = {"run": run_id, "trials": trial_ids}
    rows = store.rows(_OUTPUTS, **chosen, **store.row(_SPAN, **chosen))
    trials = {row["trial_id"]: StoredTrial.from_row(row) for row in rows}
    # The newest comes last, and stands.
    for row in store.rows(f"{_KEPT_VOTES} and trial_id in (select unnest($trials)) order by judged_at", **chosen):
        trials[row["trial_id"]].kept_votes[row["text"]] = Vote(**row["vote"])
    return trials


def read_reference_outputs(store: Store, run_id: str, trial_ids: list[str]) -> dict[str, StoredTrial]:
    """By the id of the trial that the gate compares each with."""
    rows = store.rows(_REFERENCE_OUTPUTS, run=run_id, trials=trial_ids)
    return {row["trial_id"]: StoredTrial.from_row(row) for row in rows}


def decided_python_checks(store: Store, run_id: str) -> set[str]:
    """The texts of those that some judging has run."""
    return set(store.frame(f"select distinct text from ({_KEPT_VOTES}) where kind = 'python'", run=run_id)["text"])


def read_spend(store: Store, run_id: str, judging_id: str, *, generates: bool) -> float:
    """What counts against the ceiling.

    Judgings that went along with generating share the run's ceiling. Any other has one of its own.
    """
    shared = store.frame(f"{GENERATING} and run_id = $run", run=run_id)
    is_shared = generates or judging_id in shared["judging_id"]
    query = """
        select coalesce(sum(cost_usd), 0) + coalesce(sum(estimated_cost_usd), 0) as usd
        from spend
        where run_id = $run and kind not in ('audit', 'explain')
            and coalesce(list_contains($judgings, judging_id), $is_shared)
    """
    judgings = [judging_id, *(shared["judging_id"] if is_shared else ())]
    return float(store.row(query, run=run_id, judgings=judgings, is_shared=is_shared)["usd"])
