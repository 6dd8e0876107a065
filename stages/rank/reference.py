"""What a run is held against: the trials of an earlier run, and of the unchanged runs that are pooled with it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from worthit.spec import figures
from worthit.spec.digest import digest
from worthit.spec.logged import LOGGED
from worthit.spec.pairs import TIE
from worthit.stages.rank.costs import Unit, costs_of
from worthit.stages.rank.table import score_table
from worthit.stats.levels import Array
from worthit.stats.permutation import p_higher
from worthit.stats.sample import Mask, Sample, Side
from worthit.warehouse.accepted import unfit_as_reference
from worthit.warehouse.facts import Facts
from worthit.warehouse.judge_identity import has_same_judge, judge_of, judge_of_reference
from worthit.warehouse.setup import (
    Difference,
    Setup,
    differences,
    is_unchanged,
    replacement,
    shared_tasks,
    without_controls,
)

DECLINE = 0.0001
"""Later nights that are this clearly below the accepted run are a decline. So strict a level rarely blames its luck."""
_NO_TASK = "they have no task in common"
_NOT_IN_PAIRS = (
    "each run's scores are wins over its own baseline, and no judge has compared their outputs. Run the benchmark with"
    " --against and the earlier run. With --reuse and the later run, only the judge is paid"
)


class Follower(NamedTuple):
    """A later run of the accepted set-up."""

    setup: Setup
    has_passed: bool


class Trials(BaseModel):
    """One subject's, by task. None is a trial that was tried and has no score."""

    subject: str
    """Its name in the earlier run."""
    scores: dict[str, list[float | None]]
    costs: dict[Unit, dict[str, list[float]]]
    latencies: dict[str, list[float]]
    """These two are of the accepted run alone. Pooled, tolerated rises would add up."""

    def tied_on(self, task_ids: Sequence[str]) -> "Trials":
        ties = {id: [TIE] * len(self.scores[id]) for id in task_ids if id in self.scores}
        return self.model_copy(update={"scores": self.scores | ties})

    def side(self, task_ids: Sequence[str], unit: Unit) -> Side:
        def rows(values: Mapping[str, Sequence[float | None]]) -> Array:
            cells = np.full((len(task_ids), max(map(len, values.values()), default=1)), np.nan)
            for row, task_id in enumerate(task_ids):
                own = values.get(task_id, [])
                cells[row, : len(own)] = np.array(own, float)
            return cells

        scores = rows(self.scores)
        tried = np.arange(scores.shape[1]) < np.array([len(self.scores.get(id, [])) for id in task_ids])[:, None]
        return replace(Side.of_scores(scores, tried), costs=rows(self.costs[unit]), latencies=rows(self.latencies))


class Reference(BaseModel):
    """It is stored with a run that is held against it, so that the gate's answer outlasts the earlier run."""

    run_id: str | None = None
    """None if it could not be read."""
    pooled_run_ids: list[str] = Field(default_factory=list)
    judges: list[str] = Field(default_factory=list)
    judging_kind: str = "checks"
    judge_instructions: str | None = None
    is_pairwise: bool = False
    paired_tasks: list[str] = Field(default_factory=list)
    """Those on which a judge compares the later run's outputs with this one's, which therefore scores a tie."""
    is_all_in_pairs: bool = False
    later_pairs: str | None = None
    """A fingerprint of the tasks that the later run judged in pairs."""
    is_accepted: bool = False
    is_sequential: bool = False
    order_seed: int = 0
    scores: dict[str, dict[str, float]] = Field(default_factory=dict)
    """By the subject's name in the later run, and by task: the mean that the sequential test reads."""
    trials: dict[str, Trials] = Field(default_factory=dict)
    """By the same names. Version 0.2.0 stored only the means."""
    obstacle: str | None = None
    """Why the runs can't be compared, or not all of their subjects."""
    is_unchanged: bool = False
    changes: list[Difference] | None = None
    warnings: list[str] = Field(default_factory=list)

    @property
    def has_spent(self) -> bool:
        return any(any(costs) for trials in self.trials.values() for costs in trials.costs["cost"].values())

    def knows(self, unit: Unit) -> bool:
        return any(trials.costs[unit] for trials in self.trials.values())

    def has_the_judge_of(self, judging: dict[str, Any]) -> bool:
        return not self.run_id or has_same_judge(vars(self), judging)

    def fits(self, later: Facts) -> bool:
        """Whether that judging's scores are on this one's scale."""
        return self.has_the_judge_of(later.judging) and self.later_pairs in (None, digest(later.paired_tasks))

    def obstacle_for(self, later: Facts) -> str | None:
        """The later run may be judged again, so its judge is not settled when this is stored."""
        judging = later.judging
        if self.fits(later) or self.obstacle == _NO_TASK:
            return self.obstacle
        if self.has_the_judge_of(judging):
            return "this judging has other tasks in pairs than the run had when it was held against its reference"
        judges = f"{judge_of_reference(vars(self))} and {judge_of(judging)}"
        return f"they have different judges ({judges}). Re-judge one, with --promote"


def stored_reference(facts: Facts) -> Reference | None:
    origin = json.loads(facts.run["origin"])
    # Otherwise every night would pass as the first.
    if origin.get("is_first") and facts.ending.is_complete and (problem := unfit_as_reference(facts)):
        return Reference(obstacle=f"there is no reference yet, and this run can't be it, since {problem}")
    return Reference(**origin["against"]) if origin.get("against") else None


def reference_for(
    later: Setup,
    earlier: Setup,
    followers: Sequence[Follower] = (),
    match: Mapping[str, str] | None = None,
    *,
    has_outputs: bool = False,
) -> Reference:
    """`has_outputs` says that a judge compares the later run's outputs with the earlier one's."""
    shared = shared_tasks(earlier.briefs, later.briefs)
    names, unpaired = _pairs(earlier.facts, later.facts, match or {})
    paired = sorted({*shared} & {*later.facts.paired_tasks}) if has_outputs else []
    is_all_in_pairs = 0 < len(paired) == len(shared)
    off_scale = _off_scale(earlier.facts, later.facts).intersection(shared).difference(paired)
    pooled = [] if is_all_in_pairs else _pool(earlier, followers)
    trials = _trials([setup.facts for setup in (earlier, *pooled)], names, [it for it in shared if it not in off_scale])
    trials = {name: own.tied_on(paired) for name, own in trials.items()}
    scores = {name: means for name, own in trials.items() if (means := _means(earlier.facts, own))}
    obstacle = unpaired
    if not shared:
        obstacle = _NO_TASK
    elif not off_scale.isdisjoint(later.facts.paired_tasks):
        obstacle = _NOT_IN_PAIRS
    elif not scores and not unpaired:
        obstacle = "no subject has scores on the same task in both"
    new = [name for name in _compared(later.facts) if name not in scores]
    warnings = [f"The reference has no scores for {figures.listed(new)}, so the gate leaves that out."] * bool(new)
    fewest = min(map(len, scores.values()), default=0)
    if left_out := len(later.briefs) - fewest:
        share = f"{left_out:,} of the {len(later.briefs):,} tasks"
        warnings.append(f"The reference has no score on {share}, so the gate leaves those out.")
    return Reference(
        run_id=earlier.facts.run["run_id"],
        pooled_run_ids=[setup.facts.run["run_id"] for setup in pooled],
        judges=sorted(earlier.facts.judging["judge_models"]),
        judging_kind=earlier.facts.judging["kind"],
        judge_instructions=earlier.facts.judging["judge_instructions"],
        is_pairwise=earlier.facts.judging["is_pairwise"],
        paired_tasks=paired,
        is_all_in_pairs=is_all_in_pairs,
        later_pairs=digest(later.facts.paired_tasks) if later.facts.pairs else None,
        is_sequential=bool(earlier.facts.monitor),
        order_seed=earlier.facts.monitor.seed if earlier.facts.monitor else 0,
        scores=scores,
        trials={name: trials[name] for name in scores},
        obstacle=obstacle,
        is_unchanged=is_unchanged(earlier, later),
        changes=list(differences(without_controls(earlier), without_controls(later), names)),
        warnings=[] if obstacle else warnings,
    )


def _off_scale(earlier: Facts, later: Facts) -> set[str]:
    """The tasks whose scores say nothing across the runs. Wins over a log's own answers do, since those are fixed."""
    before, after = set(earlier.paired_tasks), set(later.paired_tasks)
    return before ^ after if earlier.primary_baseline == later.primary_baseline == LOGGED else before | after


def has_declined(accepted: Side, followers: Sequence[Side], groups: NDArray[np.int64]) -> bool:
    """Together they show a drop more surely than each does, so a night that passed by chance is not pooled."""
    return p_higher(Sample(accepted, Side.pooled(followers), groups).scored()) < DECLINE


def _pool(accepted: Setup, followers: Sequence[Follower]) -> list[Setup]:
    # One of them may have been judged again since.
    same = [follower for follower in followers if is_unchanged(accepted, follower.setup)]
    if not (passed := [setup for setup, has_passed in same if has_passed]):
        return []
    runs = [accepted.facts, *(setup.facts for setup, _ in same)]
    own, *later = (score_table(run, costs_of(run), accepted.facts.task_ids) for run in runs)
    for name in _compared(accepted.facts):
        if has_declined(own.sides[name], [table.sides[name] for table in later], own.groups):
            return []
    return passed


def _compared(facts: Facts) -> list[str]:
    """A control is sized anew in each run, so it is no earlier self of anything."""
    return [name for name, kind in facts.kinds.items() if kind != "control"]


def _pairs(earlier: Facts, later: Facts, match: Mapping[str, str]) -> tuple[dict[str, str], str | None]:
    """From each subject's name in the later run to its name in the earlier one, and why some have no partner."""
    before, after = _compared(earlier), _compared(later)
    names = {name: name for name in after if name in before}
    for old, new in match.items():
        if old in before and new in after:
            names[new] = old
        elif new not in names:  # Otherwise the file's entry dates from before the new name was accepted.
            known = f"The earlier run has {figures.listed(before)}, and the later one has {figures.listed(after)}"
            return names, f"there are no subjects to match as {old}={new}. {known}"
    removed = [name for name in before if name not in names.values()]
    added = [name for name in after if name not in names]
    if replaced := replacement(removed, added):
        names |= replaced
    elif removed and added:
        gone, new = figures.listed(removed), figures.listed(added)
        example = f'--match "{removed[0]}={added[0]}", or `match` under `gate`'
        return names, f"{gone} gave way to {new}, and it is not clear which replaces which. Say so with {example}"
    return {name: names[name] for name in after if name in names}, None


def _trials(runs: Sequence[Facts], names: Mapping[str, str], task_ids: list[str]) -> dict[str, Trials]:
    tables = [score_table(run, costs_of(run, "cost"), task_ids) for run in runs]
    in_tokens = score_table(runs[0], costs_of(runs[0], "tokens"), task_ids)

    def by_task(values: Array, is_kept: Mask | None = None) -> dict[str, list[Any]]:
        rows = zip(task_ids, values, ~np.isnan(values) if is_kept is None else is_kept, strict=True)
        return {id: [None if np.isnan(it) else it for it in row[kept].tolist()] for id, row, kept in rows if kept.any()}

    def of(name: str) -> Trials:
        first, pooled = tables[0].sides[name], Side.pooled([table.sides[name] for table in tables])
        return Trials(
            subject=name,
            scores=by_task(pooled.scores, pooled.tried & ~pooled.unjudged),
            costs={"cost": by_task(first.costs), "tokens": by_task(in_tokens.sides[name].costs)},
            latencies=by_task(first.latencies.round(1)),
        )

    return {new: of(old) for new, old in names.items()}


def _means(earlier: Facts, trials: Trials) -> dict[str, float]:
    """Of a run that stopped early, only on the tasks that its own test could read."""
    readable = earlier.task_means(trials.subject, trials.scores) if earlier.monitor else trials.scores
    known = {task_id: [score for score in trials.scores[task_id] if score is not None] for task_id in readable}
    return {task_id: round(fmean(scores), 12) for task_id, scores in known.items() if scores}
