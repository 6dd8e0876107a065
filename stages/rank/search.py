"""One round of a search: scores every set-up from stored trials, and says which are worth paying for further.

Nothing here is a finding, since the best of many set-ups is partly lucky. Only the confirmation shows anything.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from worthit.spec.search import MOST_FINALISTS, MOST_IN_CASCADES, Cascades, Search, SearchOutcome, Setup, unused_name
from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Comparison, Pair, compare, with_tasks
from worthit.stages.rank.searched import Searched
from worthit.stages.rank.slices import Slice
from worthit.stats.betting import units_to_confirm
from worthit.stats.fixed import fixed_test
from worthit.stats.levels import ALPHA, EQUAL_WITHIN
from worthit.stats.sample import Side

_PLAINLY_SLOW_SHARE, _PLAINLY_SLOW_TRIALS = 0.15, 5
_ENOUGH_TO_TELL = 50
"""With fewer tasks, two candidates may never disagree by chance, and the baseline may score next to nothing."""
_FEWEST_LOST = 5
"""A slice in which fewer tasks are lost is not worth a test."""


@dataclass(frozen=True)
class _Estimate:
    setup: Setup
    row: Comparison


def after_a_round(search: Search, found: Searched, margin: float, *, is_last: bool) -> Search:
    """Begins the next round with the candidates that some set-up still needs, or else chooses the finalists."""
    estimates = _estimates(search, found, margin)
    needed_ratio = _most_needed(search, estimates, margin)
    outcomes = {it.setup.name: _early_outcome(search, it, margin, needed_ratio) for it in estimates}
    still_open = [it for it in estimates if outcomes[it.setup.name] == "open"]
    scores = found.baseline.means[~np.isnan(found.baseline.means)]
    changes: dict[str, object]
    if (is_last or len(scores) >= _ENOUGH_TO_TELL) and scores.sum() <= margin * len(scores):
        outcomes |= {it.setup.name: "runner-up" for it in still_open}
        changes = {"candidates": [], "ending": "low-baseline"}
    elif still_open and not is_last:
        candidates = [name for name in search.candidates if any(name in it.setup.members for it in still_open)]
        changes = {"candidates": candidates, "rounds_begun": search.rounds_begun + 1}
    else:
        outcomes |= {it.setup.name: _outcome(search, it, margin) for it in still_open}
        finalists = _shortlist([it for it in still_open if outcomes[it.setup.name] == "runner-up"], margin)
        outcomes |= dict.fromkeys(finalists, "finalist")
        changes = {"candidates": [], "finalists": finalists, "finalists_begun": min(1, len(finalists))}
        changes |= {} if finalists else _nearest(search, estimates, margin)
    setups = [it.setup.model_copy(update={"outcome": outcomes[it.setup.name]}) for it in estimates]
    return search.next_step(changes | {"setups": _with_earlier(search, found.baseline, setups)})


def p95_latency_ms(side: Side) -> float | None:
    known = side.latencies[~np.isnan(side.latencies)]
    return round(float(np.quantile(known, 0.95, method="inverted_cdf")), 3) if len(known) else None


def _estimates(search: Search, found: Searched, margin: float) -> list[_Estimate]:
    def estimate(name: str, first: str, second: str | None = None) -> Iterator[_Estimate]:
        pair = Pair("search", OVERALL, name, search.baseline, found.sample(first, second))
        for row in compare(with_tasks([pair]), fixed_test, margin):
            setup = Setup(
                name=name,
                first=first,
                second=second,
                outcome="open",
                tasks=row.tasks,
                paired_delta=row.paired_delta,
                cost_ratio=row.cost_ratio,
                p95_latency_ms=p95_latency_ms(row.sample.mine),
                escalated_share=round(1 - float(found.agree(first, second).mean()), 12) if second else None,
                weak_slice=_weak_slice(row, found.slices, margin),
            )
            yield _Estimate(setup, row)

    estimates = [it for name in search.own_candidates for it in estimate(name, name)]
    names = {setup.members: setup.name for setup in search.setups}
    for first, second in _pairs(search, search.cascades, estimates) if search.cascades else ():
        if (members := frozenset([first, second])) not in names:
            names[members] = _new_name(search, first, second, {*found.table.sides, *names.values()})
        estimates += estimate(names[members], first, second)
    return estimates


def _pairs(search: Search, cascades: Cascades, singles: list[_Estimate]) -> list[tuple[str, str]]:
    """The better of two comes first, since its reply is the one that is used. A pair keeps its order."""
    cheap = [it.row for it in singles if it.row.subject in cascades.members and (it.row.cost_ratio or 0) < 1]
    best = [row.subject for row in sorted(cheap, key=lambda row: -(row.paired_delta or 0))]
    twice = [(name, cascades.resamples[name]) for name in best if cascades.resamples.get(name) in search.candidates]
    pairs = {frozenset(pair): pair for pair in [*itertools.combinations(best[:MOST_IN_CASCADES], 2), *twice]}
    earlier = [it for it in search.setups if it.second and it.members <= set(search.candidates)]
    return list((pairs | {it.members: (it.first, str(it.second)) for it in earlier}).values())


def _new_name(search: Search, first: str, second: str, taken: set[str]) -> str:
    is_twice = search.is_sampled_twice(first, second)
    return unused_name(f"cascade-{first}-twice" if is_twice else f"cascade-{first}+{second}", taken)


def _weak_slice(row: Comparison, slices: Sequence[Slice], margin: float) -> str | None:
    """Set-ups with the same cheap model often share one, and would take the place of all that have none."""
    losses = np.nan_to_num(-row.sample.differences)
    if losses.mean() > 2 * margin:  # It is low everywhere.
        return None
    suspect = [it for it in slices if losses[it.rows].sum() >= max(_FEWEST_LOST, margin * it.rows.sum())]
    pairs = [Pair("search", it.name, row.subject, row.reference, row.sample.on(it.rows)) for it in suspect]
    tested = compare(pairs, fixed_test, margin)
    return next(
        (it.bucket for it in tested if (it.p_value or 0) * len(slices) < ALPHA and (it.ci_high or 0) < -margin), None
    )


def _most_needed(search: Search, estimates: list[_Estimate], margin: float) -> float:
    """A multiple of the baseline's cost. Above it, enough cheaper set-ups are plainly good enough to fill the final."""
    sure = [
        it.row.cost_ratio_high or it.row.cost_ratio
        for it in estimates
        if it.row.cost_ratio is not None and (it.row.ci_low or 0) >= -margin
        if not (it.setup.weak_slice or it.setup.escalated_share == 0 or search.is_too_slow(it.setup.p95_latency_ms))
    ]
    return min([1.0, *sorted(sure)[MOST_FINALISTS - 1 :]])


def _early_outcome(search: Search, estimate: _Estimate, margin: float, needed_ratio: float) -> SearchOutcome:
    """It stays open unless the matter is plain, whatever the later rounds may show."""
    row, latencies = estimate.row, estimate.row.sample.mine.latencies
    if row.cost_ratio is None:
        return "unknown-cost"
    if (row.ci_high or 0) < -margin:
        return "too-low"
    if estimate.setup.weak_slice:
        return "weak-slice"
    if (row.cost_ratio_low or 0) > needed_ratio - EQUAL_WITHIN and row.cost_ratio > needed_ratio + EQUAL_WITHIN:
        return "too-expensive"
    if estimate.setup.escalated_share == 0 and row.tasks >= _ENOUGH_TO_TELL:
        return "never-escalates"
    slow = (latencies > 1000 * (search.max_latency_s or np.inf)).sum()
    return "too-slow" if slow >= max(_PLAINLY_SLOW_TRIALS, _PLAINLY_SLOW_SHARE * len(latencies)) else "open"


def _outcome(search: Search, estimate: _Estimate, margin: float) -> SearchOutcome:
    row = estimate.row
    if estimate.setup.escalated_share == 0:  # Its first candidate alone would have given the same for less.
        return "never-escalates"
    if not row.is_cheaper:
        return "too-expensive"
    if row.paired_delta is None or row.paired_delta <= -margin + EQUAL_WITHIN:
        return "too-low"
    return "too-slow" if search.is_too_slow(estimate.setup.p95_latency_ms) else "runner-up"


def _shortlist(estimates: list[_Estimate], margin: float) -> list[str]:
    """One that is nearer to the margin needs many tasks and may well fail, so it only fills a free place."""

    def order(row: Comparison) -> tuple[float, float]:
        return max(margin / 2, -(row.paired_delta or 0)), row.cost_ratio or 0

    return [row.subject for row in sorted((it.row for it in estimates), key=order)[:MOST_FINALISTS]]


def _nearest(search: Search, estimates: list[_Estimate], margin: float) -> dict[str, object]:
    cheaper = [it for it in estimates if it.row.is_cheaper and it.row.tasks and it.setup.escalated_share != 0]
    if not cheaper:
        return {}
    nearest = max(cheaper, key=lambda it: it.row.paired_delta or 0)
    row = nearest.row
    if nearest.setup.weak_slice or search.is_too_slow(nearest.setup.p95_latency_ms):  # Tasks won't mend that.
        return {"nearest": row.subject}
    units = 0 if (row.ci_high or 0) < -margin else units_to_confirm(row.sample, margin, MOST_FINALISTS)
    return {"nearest": row.subject, "more_tasks": units and round(units * row.tasks / row.groups)}


def _with_earlier(search: Search, side: Side, setups: list[Setup]) -> list[Setup]:
    """The baseline comes first. A set-up that was dropped keeps the figures that it had then."""
    score, cost = (pl.Series(values.ravel(), nan_to_null=True).mean() for values in (side.scores, side.costs))
    baseline = Setup(
        name=search.baseline,
        first=search.baseline,
        outcome="baseline",
        tasks=int((~np.isnan(side.means)).sum()),
        paired_delta=0,
        cost_ratio=1,
        p95_latency_ms=p95_latency_ms(side),
    ).model_copy(update={"score": score, "cost_usd": cost})
    by_name = {setup.name: setup for setup in [baseline, *search.setups[1:], *setups]}
    return [levelled(setup, baseline) for setup in by_name.values()]


def levelled(setup: Setup, baseline: Setup) -> Setup:
    score = cost_usd = None
    if baseline.score is not None and setup.paired_delta is not None:
        score = round(min(1, max(0, baseline.score + setup.paired_delta)), 12)
    if baseline.cost_usd is not None and setup.cost_ratio is not None:
        cost_usd = round(baseline.cost_usd * setup.cost_ratio, 12)
    return setup.model_copy(update={"score": score, "cost_usd": cost_usd})
