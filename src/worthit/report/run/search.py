"""What a search for a cheaper set-up adds to a report: every set-up that it considered, and the saving."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pydantic import Field

from worthit.report.document import Block, Heading, Paragraph, Table, Verbatim
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.part import Part
from worthit.spec.search import SearchOutcome, Setup

LEGEND = (
    "A set-up that is marked as estimated was scored from its candidates' stored outputs, and never run. One that was"
    " tested has its figures from the fresh tasks, and all others from the search's. Each score and cost is the"
    " baseline's, moved by the difference on the tasks that both did."
)
_CHART_COLUMNS, _CHART_ROWS = 60, 12
_MARKS = {"estimated": "○", "run": "●", "baseline": "■", "confirmed": "★"}
"""Where two fall on one place, the later one shows."""
_OUTCOMES = {
    "open": "still in the search",
    "finalist": "finalist, not tested",
    "too-low": "scores too low",
    "too-expensive": "costs too much",
    "too-slow": "too slow",
    "never-escalates": "never escalates",
    "unknown-cost": "cost unknown",
    "not-confirmed": "not confirmed",
}


class ConsideredSetup(Setup):
    outcome: SearchOutcome | Literal["confirmed", "not-confirmed"]  # type: ignore[assignment]
    is_estimated: bool

    @property
    def outcome_in_words(self) -> str:
        if self.outcome == "weak-slice":
            return f"weak in {self.weak_slice}"
        return _OUTCOMES.get(self.outcome, self.outcome)

    def cells(self, volume: int | None) -> list[str]:
        return [
            f"{self.tasks:,}",
            figures.score(self.score),
            figures.usd(self.cost_usd and self.cost_usd * (volume or 1)),
            figures.ratio(self.cost_ratio),
            figures.percent(self.escalated_share),
            figures.duration(self.p95_latency_ms),
        ]


class Point(NamedTuple):
    setup: ConsideredSetup
    cost: float
    """A multiple of the baseline's. What is free stands at half of the least, since the scale is logarithmic."""
    score: float

    @property
    def mark(self) -> str:
        return _MARKS.get(self.setup.outcome) or _MARKS["estimated" if self.setup.is_estimated else "run"]


class Saving(Part):
    """On the tasks that played no part in the search. Judging is left out."""

    share: float
    share_low: float | None
    share_high: float | None
    usd_per_task: float

    def in_words(self, volume: int | None) -> str:
        ends = [saved_percent(end) for end in (self.share_low, self.share_high) if end is not None]
        interval = f" (95% interval {' to '.join(ends)})" if len(set(ends)) > 1 else ""
        if not volume:
            return f"It costs {saved_percent(self.share)} less{interval}."
        money = figures.about_usd(self.usd_per_task * volume)
        return (
            f"It costs {saved_percent(self.share)} less{interval}, which saves {money} per {counted(volume, 'task')}."
        )


def saved_percent(share: float) -> str:
    """What costs something is never said to cost 100% less."""
    return f"{int(share * 1000) / 10}%" if 0.99 < share < 1 else figures.percent(share)


class SearchReport(Part):
    searched_tasks: int
    max_latency_s: float | None
    setups: list[ConsideredSetup]
    """The baseline, and then the cheapest first."""
    unavailable: dict[str, str]
    saving: Saving | None
    more_tasks: int | None
    more_usd: float | None
    """If nothing is confirmed: what it would take to settle the nearest set-up."""
    finding: str = Field(exclude=True)
    caveat: str | None = Field(exclude=True)
    sentence: str

    @property
    def points(self) -> list[Point]:
        """For a chart."""
        least = min(filter(None, (it.cost_ratio for it in self.setups)), default=1)
        known = [it for it in self.setups if it.cost_ratio is not None]
        return [Point(it, it.cost_ratio or least / 2, it.score) for it in known if it.score is not None]

    def headline(self, volume: int | None = None) -> str:
        saving = self.saving.in_words(volume) if self.saving else None
        return " ".join(filter(None, [self.finding, saving, self.caveat]))

    def _document(self, volume: int | None) -> Iterator[Block]:
        if not self.setups:
            return
        rows = [
            [setup.name + " (estimated)" * setup.is_estimated, *setup.cells(volume), setup.outcome_in_words]
            for setup in self.setups
        ]
        cost = f"cost/{f'{volume:,}' if volume else 'task'}"
        yield Heading("Every set-up that was considered")
        if len(points := self.points) > 1:
            marks = ", ".join(f"{mark} {word}" for word, mark in _MARKS.items())
            yield Verbatim(_chart(points), f"Score against cost ({marks})")
        columns = ["set-up", "tasks", "score", cost, "cost ×", "escalated", "p95", "outcome"]
        yield Table(columns, rows, prose=("set-up", "outcome"))
        yield Paragraph(LEGEND)


def _chart(points: list[Point]) -> str:
    def place(value: float, values: list[float], cells: int) -> int:
        return round((value - min(values)) / (max(values) - min(values) or 1) * (cells - 1))

    costs, scores = [it.cost for it in points], [it.score for it in points]
    logarithms, lines = list(map(math.log, costs)), [[" "] * _CHART_COLUMNS for _ in range(_CHART_ROWS)]
    for it in sorted(points, key=lambda it: list(_MARKS.values()).index(it.mark)):
        lines[-1 - place(it.score, scores, _CHART_ROWS)][place(math.log(it.cost), logarithms, _CHART_COLUMNS)] = it.mark
    ends = [figures.score(max(scores)), *[""] * (_CHART_ROWS - 2), figures.score(min(scores))]
    least, most = figures.ratio(min(costs)), figures.ratio(max(costs))
    title = "the baseline's cost (log scale)".center(_CHART_COLUMNS - len(least) - len(most))
    plot = [f"{end:>4} │{''.join(line)}".rstrip() for end, line in zip(ends, lines, strict=True)]
    return "\n".join([*plot, f"     └{'─' * _CHART_COLUMNS}", f"      {least}{title}{most}"])
