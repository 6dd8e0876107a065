"""All that the statistics, the checks and the report need to know of one judging."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from worthit.spec.command_line import command_line
from worthit.spec.logged import LOGGED
from worthit.spec.search import Search
from worthit.spec.task import OVERALL
from worthit.stats.monitor import Monitor

AGENT_KINDS = ("bench", "arena", "study")
OPEN = "open"
"""The status of a batch until its results are stored."""
ENDINGS_SHOWN = 3
"""How many outputs without a readable answer a report quotes."""


@dataclass(frozen=True)
class Ending:
    """How the last work on a run or a judging ended, if it has."""

    status: str = "running"
    stop_reason: str | None = None
    stop_message: str | None = None
    max_cost_usd: float | None = None

    @classmethod
    def of(cls, row: dict[str, Any]) -> Self:
        return cls(row["status"], row["stop_reason"], row["stop_message"], row["max_cost_usd"])

    @property
    def is_complete(self) -> bool:
        return self.status == "complete"


@dataclass(frozen=True)
class Judgings:
    """All of one run's, by id."""

    ids: list[str]
    """Oldest first."""
    default: str
    generating: set[str]
    costs_usd: dict[str, float]
    """Read only if there are several."""


@dataclass(frozen=True)
class Caveats:
    """What a report warns of. None of it moves a figure."""

    unpriced_models: list[str]
    unscored_error: str | None
    """The commonest cause of a missing score."""
    unscored_tasks: list[str]
    unscored_outputs: int
    """An imported sample that ended in an error has no output."""
    rejected: list[dict[str, Any]]
    """Trials that a provider kept rejecting, by its words."""
    reused: list[dict[str, Any]]
    set_aside: list[dict[str, Any]]
    agent_warnings: list[dict[str, Any]]
    unsupported_routes: list[dict[str, Any]]
    """The routes that agents asked for and the proxy does not serve."""
    params_left_out: list[dict[str, Any]]
    """By subject, the logged parameters that its model did not take."""
    storage_notes: list[str]


@dataclass(frozen=True)
class AgentTrials:
    """Empty for a run that is not of coding agents."""

    part_uses: list[dict[str, Any]]
    """For each subject and each part of its configuration, in how many trials it was loaded and used."""
    attempts: list[dict[str, Any]]
    """Which leaks each was checked for, and what was found."""


@dataclass(frozen=True)
class Answers:
    """Empty for a judging without such checks. Each row says whether its task is graded by agreement."""

    labels: pl.DataFrame
    """For each trial, the `expected_labels` and the `answer`."""
    fields: list[dict[str, Any]]
    """For each subject and field, the `share` that is right. The row without a field counts inventions in `met`."""
    field_scores: pl.DataFrame
    """The `field_score` of each `trial_id` in each `field` that has a weight."""


@dataclass(frozen=True)
class AgreementFacts:
    tasks: int
    """All that are graded by agreement with a logged answer, ranked or not."""
    means: dict[str, float]
    """By subject, without the logged one."""


@dataclass(frozen=True)
class Pairs:
    trials: pl.DataFrame
    """Of the view `pairs`."""
    orders: pl.DataFrame
    """For each `trial_id`, `is_of_gate` and judge: the vote's value with the trial's output `first` and `second`."""
    against_reference: pl.DataFrame
    """For each `trial_id` that the gate compares in a pair, its `reference_repetition` and its `reference_score`."""


@dataclass(frozen=True)
class PeopleFacts:
    records: int
    """How many labels were ever given or undone. Stored conclusions keep it, which shows when they are stale."""
    labels: pl.DataFrame
    questions: pl.DataFrame
    votes: pl.DataFrame
    """Of `read_labelled_votes`."""
    criteria: pl.DataFrame
    """For the trials of labelled tasks: each `criterion`, its `weight`, and how far it was `met`."""


@dataclass(frozen=True)
class SearchFacts:
    tasks: pl.DataFrame
    """Those that a search has begun, with the columns of `Facts.tasks`."""
    subjects: list[str]
    trials: pl.DataFrame
    """Of those subjects, the ones that have ended, with their `output` and `score`."""


@dataclass(frozen=True)
class Facts:
    run: dict[str, Any]
    judging: dict[str, Any]
    run_ending: Ending
    """Of the work on the run's trials, whichever judging went along with it."""
    judgings: Judgings
    subjects: pl.DataFrame
    tasks: pl.DataFrame
    """In order, with `task_id`, `category`, `group`, `is_agreement`, `is_pairwise`, `labels`, and other `columns`."""
    planned_blocks: int
    stored_trials: int
    """With those that are unfinished, or in no whole block."""
    trials: pl.DataFrame
    """Of `ranked_trials`: only those in whole blocks, with `is_escalated`. An agent's also hold what it reported."""
    partial_blocks: pl.DataFrame
    """The trials of blocks that some subject will not finish, as a provider rejected it or an import lacks it."""
    stats: pl.DataFrame
    screens: pl.DataFrame
    """`credible` for each pair of subjects, from the view `comparisons`."""
    controls: pl.DataFrame
    spend: pl.DataFrame
    """On generating and on this judging."""
    run_spend: list[dict[str, Any]]
    """On the whole run, with every judging and whatever came later."""
    panel_votes: pl.DataFrame
    readings: pl.DataFrame
    """The trials in which a check looked for an answer, and whether it found one. The first few also hold an ending."""
    answers: Answers
    validations: list[dict[str, Any]]
    audits: list[dict[str, Any]]
    baseline: str | None
    timings: list[dict[str, Any]]
    subject_calls: list[dict[str, Any]]
    """Their number, and their cost at ordinary prices, by subject, model and role."""
    batches: list[dict[str, Any]]
    """Of all the run's judgings, oldest first."""
    caveats: Caveats
    agent_trials: AgentTrials
    home: Path | None
    has_outdated_verdicts: bool
    """Whether SQL still shows those that an earlier release made."""
    agreement: AgreementFacts | None = None
    pairs: Pairs | None = None
    people: PeopleFacts | None = None
    """None for a run that nobody has labelled."""
    monitor: Monitor | None = None
    """Given if the run stops when the answer is clear. `trials` then has all that were judged, in any block."""
    search: Search | None = None
    """Given for a run of `optimize`. `tasks` and `trials` are then those of the confirmation."""
    searched: SearchFacts | None = None
    """For the candidates that its tested finalists are made of."""

    @cached_property
    def task_ids(self) -> list[str]:
        return self.tasks["task_id"].to_list()

    @cached_property
    def categories(self) -> list[str]:
        return self.tasks["category"].unique(maintain_order=True).to_list()

    @cached_property
    def groups(self) -> dict[str, str]:
        return dict(self.tasks.select("task_id", "group").iter_rows())

    @property
    def ending(self) -> Ending:
        """How the result stands. A judging that has scored all there is of an unfinished run is as that run."""
        own = Ending.of(self.judging)
        return self.run_ending if own.is_complete else own

    @property
    def is_rejudging(self) -> bool:
        return bool(self.judging["judging_id"] != self.judgings.ids[0])

    @property
    def is_of_agents(self) -> bool:
        return self.run["kind"] in AGENT_KINDS

    @property
    def is_only_gated(self) -> bool:
        """Its one subject is there to be held against a reference, or to become the first."""
        return len(self.kinds) == 1 and bool(json.loads(self.run["origin"]).keys() & {"against", "is_first"})

    @property
    def has_sides(self) -> bool:
        """One configuration, or an arena of two. These have a checklist and a report of their own."""
        return self.run["kind"] in ("bench", "arena")

    @cached_property
    def settings(self) -> dict[str, Any]:
        return dict(json.loads(self.run["settings"]))

    @cached_property
    def overall(self) -> dict[str, dict[str, Any]]:
        """Each scored subject's overall statistics, best first."""
        rows = self.stats.filter(pl.col("bucket") == OVERALL, pl.col("mean").is_not_null())
        return {row["subject"]: row for row in rows.to_dicts()}

    @cached_property
    def kinds(self) -> dict[str, str]:
        return dict(self.subjects.select("subject", "kind").iter_rows())

    @property
    def primary_baseline(self) -> str | None:
        """The run's own, whichever subject `baseline` names."""
        return next(iter(self.subjects.filter("is_primary_baseline")["subject"]), None)

    @property
    def paired_tasks(self) -> list[str]:
        return self.tasks.filter("is_pairwise")["task_id"].to_list()

    @property
    def paid_subjects(self) -> list[str]:
        """Those whose trials a run has to pay for. A logged one has a cost, but production paid that."""
        return [name for name, kind in self.kinds.items() if kind != LOGGED]

    @property
    def shared_usd(self) -> float:
        """What the judge and the simulated users cost at ordinary prices, which is no subject's own cost."""
        shared = self.spend.filter(pl.col("kind").is_in(["judge", "user"]))
        return float(shared["cost_usd"].sum()) + float(shared["saved_usd"].sum())

    @property
    def has_open_batches(self) -> bool:
        return any(row["status"] == OPEN and row["judging_id"] == self.judging["judging_id"] for row in self.batches)

    @property
    def is_waiting(self) -> bool:
        """Its process has ended, and its results are yet to come from batches."""
        has_ended_early = self.judging["status"] in ("stopped", "crashed")
        return self.ending.stop_reason == "waiting" or (has_ended_early and self.has_open_batches)

    @property
    def can_judge_again(self) -> bool:
        """Whether resuming may fill a missing score."""
        is_hopeless = self.judging["kind"] == "import" or self.judging["stop_reason"] == "judge"
        return self.caveats.unscored_outputs > 0 and not is_hopeless

    def command(self, name: str, *arguments: str, judging_id: str | None = None) -> str:
        """A command on this run, and on this judging unless another is given, ready to paste."""
        judging = ["--judging", judging_id or self.judging["judging_id"]] if self.judgings.ids[1:] else []
        return command_line(name, self.run["run_id"], *arguments, *judging, home=self.home)

    def task_means(self, subject: str, task_ids: Iterable[str]) -> dict[str, float]:
        """The subject's scores on those of these tasks that another run may be compared with."""
        if self.monitor:
            means = self.monitor.means_of(subject)
        else:
            scored = self.trials.filter(subject=subject).drop_nulls("score")
            means = dict(scored.group_by("task_id").agg(pl.col("score").mean()).iter_rows())
        return {task_id: round(means[task_id], 12) for task_id in task_ids if task_id in means}

    @property
    def whole_blocks(self) -> int:
        return self.trials.height // max(1, self.subjects.height)
