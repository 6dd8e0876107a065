"""The runs of one name over time, and where their set-up changed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from worthit.spec.task import OVERALL
from worthit.warehouse.facts import AGENT_KINDS
from worthit.warehouse.history import history_points, run_series, run_versions, series_labels
from worthit.warehouse.setup import SUBJECT_SETTINGS, Row, changed_settings, settings_of
from worthit.warehouse.store import Store


@dataclass(frozen=True)
class Night:
    run_id: str
    started_at: datetime
    status: str
    baseline: str | None
    is_sequential: bool
    means: dict[str, float | None]
    costs_usd: dict[str, float | None]
    changes: dict[str, str]
    """How the model, the judge or the suite differs from the run before."""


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

    def refresh(self, store: Store) -> None:
        versions = run_versions(store)
        fresh: dict[str, list[dict[str, Any]]] = {
            run: [] for run, version in versions.items() if not version or version != self._versions.get(run)
        }
        for row in history_points(store, list(fresh)) if fresh else ():
            fresh[row["run_id"]].append(row)
        self._rows, self._versions = self._rows | fresh, versions

    def of(self, run_id: str, bucket: str, column: str) -> dict[str, float | None]:
        return {row["subject"]: row[column] for row in self._rows[run_id] if row["bucket"] == bucket}


def read_trend(store: Store, points: Points, name: str, bucket: str) -> Trend:
    """A bucket that these runs lack means the overall one."""
    points.refresh(store)
    categories, subjects = series_labels(store, name)
    bucket = bucket if bucket in categories else OVERALL
    runs = run_series(store, name)
    nights = [
        Night(
            **{key: run[key] for key in ("run_id", "started_at", "status", "baseline", "is_sequential")},
            means=points.of(run["run_id"], bucket, "mean"),
            costs_usd=points.of(run["run_id"], bucket, "cost_usd"),
            changes=_marks(before, run),
        )
        for before, run in zip(runs[:1] + runs, runs, strict=False)
    ]
    return Trend(name, bucket, categories, subjects, nights)


def _marks(before: Row, after: Row) -> dict[str, str]:
    """Of the changes that `diff` lists, those that break a line of scores."""
    old, new = (settings_of(run, run["judging"], run["subjects"], stored={}) for run in (before, after))
    changes = list(changed_settings(old, new))
    marks = {mark: "; ".join(how for what, how in changes if what == mark) for mark in ("model", "judge")}
    marks["configuration"] = "; ".join(f"{what} of {how}" for what, how in changes if what in SUBJECT_SETTINGS)
    if before["suite_hash"] != after["suite_hash"]:
        marks["suite"] = "its tasks changed"
    elif after["kind"] in AGENT_KINDS and "commit" in dict(changes):
        marks["suite"] = "the repository's revision changed"
    return {mark: how for mark, how in marks.items() if how}
