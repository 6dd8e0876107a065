"""The runs of one name over time, and where their set-up changed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from worthit.report.history.outcome import GateOutcome, gate_outcome
from worthit.spec.task import OVERALL
from worthit.warehouse.facts import AGENT_KINDS
from worthit.warehouse.history import history_points, run_series, run_versions, series_labels
from worthit.warehouse.outcomes import run_outcomes
from worthit.warehouse.setup import INCIDENTAL, PROMPTS, Difference, Outline, Row, differences, replacement
from worthit.warehouse.store import Store
from worthit.warehouse.suites import Suite, read_suites

MARKS = ("model", "judge", "prompt", "configuration", "suite")
"""The kinds of change. A chart shows each by its first letter."""
_MARK_OF = {"model": "model", "judge": "judge", "rubrics": "suite", "tasks": "suite"} | dict.fromkeys(PROMPTS, "prompt")
_TELLING = ("model", "judge", "limits", "rubrics", "tasks", "subjects")
"""Their words say what changed without this name."""


@dataclass(frozen=True)
class Night:
    run_id: str
    judging_id: str
    started_at: datetime
    status: str
    baseline: str | None
    is_sequential: bool
    is_pairwise: bool
    means: dict[str, float | None]
    costs_usd: dict[str, float | None]
    changes: dict[str, str]
    """By each of `MARKS`, how the set-up differs from that of the run before."""
    is_accepted: bool
    gate: GateOutcome | None

    @property
    def has_failed(self) -> bool:
        return bool(self.gate and self.gate.has_failed)


@dataclass(frozen=True)
class Trend:
    name: str
    bucket: str
    categories: list[str]
    subjects: list[str]
    nights: list[Night]
    """Oldest first."""


class Points:
    """The rows of `history`, kept while a run stays as it is: reading a year of them again takes over a second."""

    def __init__(self) -> None:
        self._versions: dict[str, str | None] = {}
        self._rows: dict[str, list[dict[str, Any]]] = {}
        self._suites: dict[str, Suite] = {}

    def refresh(self, store: Store) -> None:
        versions = run_versions(store)
        fresh: dict[str, list[dict[str, Any]]] = {
            run: [] for run, version in versions.items() if not version or version != self._versions.get(run)
        }
        for row in history_points(store, list(fresh)) if fresh else ():
            fresh[row["run_id"]].append(row)
        self._rows, self._versions = self._rows | fresh, versions

    def suites(self, store: Store, runs: list[Row]) -> dict[str, Suite]:
        """By `suite_key`. Each is read once, however many runs have it."""
        known = self._suites
        if wanted := {run["suite_key"]: run["judging_id"] for run in runs if run["suite_key"] not in known}:
            found = read_suites(store, list(wanted.values()))
            self._suites = known = known | {key: found[judging_id] for key, judging_id in wanted.items()}
        return known

    def of(self, run_id: str, bucket: str, column: str) -> dict[str, float | None]:
        return {row["subject"]: row[column] for row in self._rows[run_id] if row["bucket"] == bucket}


def read_trend(store: Store, points: Points, name: str, bucket: str) -> Trend:
    """A bucket that these runs lack means the overall one."""
    points.refresh(store)
    categories, subjects = series_labels(store, name)
    bucket = bucket if bucket in categories else OVERALL
    runs, outcomes = run_series(store, name), run_outcomes(store, name)
    nights = [
        Night(
            **{key: run[key] for key in ("run_id", "judging_id", "started_at", "status", "baseline", "is_sequential")},
            is_pairwise=bool(run["judging"]["is_pairwise"]),
            means=points.of(run["run_id"], bucket, "mean"),
            costs_usd=points.of(run["run_id"], bucket, "cost_usd"),
            changes=changes,
            is_accepted=outcomes[run["run_id"]]["is_accepted"],
            gate=gate_outcome(outcomes[run["run_id"]]),
        )
        for run, changes in zip(runs, _changes(runs, points.suites(store, runs)), strict=True)
    ]
    return Trend(name, bucket, categories, subjects, nights)


def _changes(runs: list[Row], suites: dict[str, Suite]) -> Iterator[dict[str, str]]:
    """For each run, what `diff` lists since the run before. A subject that skipped it is held against its last."""
    before = earlier = None
    for run in runs:
        outline = Outline.of(run, run["judging"], run["subjects"], suites[run["suite_key"]])
        yield _marks(differences(before, outline, _replaced(before, outline), earlier), run["kind"]) if before else {}
        known = earlier or outline
        earlier = replace(outline, subjects=known.subjects | outline.subjects, models=known.models | outline.models)
        before = outline


def _replaced(before: Outline, after: Outline) -> dict[str, str]:
    removed = [name for name in before.subjects if name not in after.subjects and name not in before.controls]
    added = [name for name in after.subjects if name not in before.subjects and name not in after.controls]
    return replacement(removed, added)


def _marks(found: Iterable[Difference], kind: str) -> dict[str, str]:
    words = defaultdict(list)
    for what, how in found:
        summary = how.partition("\n")[0]
        if what == "commit" and kind in AGENT_KINDS:
            words["suite"].append("the repository's revision changed")
        elif what not in INCIDENTAL:
            words[_MARK_OF.get(what, "configuration")].append(summary if what in _TELLING else f"{what} of {summary}")
    return {mark: "; ".join(words[mark]) for mark in MARKS if mark in words}
