"""The decision of a search: the first finalist that the usual rule would use, on tasks that the search never saw."""

from collections.abc import Collection, Mapping, Sequence
from typing import get_args

from worthit.spec.search import Search
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.decision import Decision, NotToSwitch, decide, withheld
from worthit.stages.rank.search import p95_latency_ms
from worthit.stats.levels import EQUAL_WITHIN
from worthit.stats.monitor import Monitor
from worthit.stats.ratios import cost_ratio

_NEAREST_FIRST: tuple[NotToSwitch, ...] = ("may-be-good-enough", *get_args(NotToSwitch))


def confirm(
    search: Search,
    monitor: Monitor,
    comparisons: Sequence[Comparison],
    costs: Mapping[str, float],
    margin: float,
    by_length: Collection[str] = (),
) -> Decision:
    """If none is confirmed, the baseline is kept, and `challenger` is the set-up that came nearest."""
    if not search.setups:
        return withheld("no-scores", search.baseline)
    rows = {row.subject: row for row in comparisons if row.family == "overall" and row.tasks}
    kept = []
    for contest in (contest for contest in monitor.awaited if contest.subject in rows):
        name = contest.subject
        own = [row for row in comparisons if row.subject == name]
        usual = decide([search.baseline, name], search.baseline, own, costs, margin, by_length)
        # Many tasks make even a harmless gap in a slice certain, so one counts only if it is beyond the margin.
        weak = [
            it
            for it in usual.weaknesses
            if it.subject == name
            and (it.is_worst_case or (it.reference_mean or 0) - (it.mean or 0) > margin + EQUAL_WITHIN)
        ]
        if rows[name].verdict != "non-inferior":  # A slice is then to blame only if it has plainly failed.
            weak = [it for it in weak if it.is_disqualifying]
        reason = _reason_to_keep(search, rows[name], usual, is_weak=bool(weak))
        if not reason and monitor.has_spot_checks_left(contest):
            reason = "may-be-good-enough"
        if not reason:
            # It was compared with the baseline alone, so nothing is known of the other candidates.
            return usual.model_copy(update={"still_open": [], "settle_first": None, "ruled_out": []})
        slices = list(dict.fromkeys(it.slice for it in weak))
        kept.append(_keep(search, reason, name).model_copy(update={"weaknesses": weak, "weak_slices": slices}))
    if kept:
        return min(
            kept, key=lambda it: (_NEAREST_FIRST.index(it.reason), -(rows[str(it.challenger)].paired_delta or 0))
        )
    if search.finalists:
        return _keep(search, "may-be-good-enough", search.finalists[0])
    return _keep(search, "no-finalist", search.nearest)


def next_turn(search: Search, decision: Decision) -> Search | None:
    """Once the finalists so far are tested. A later one costs more, so it is run only if those have failed."""
    if decision.action == "use" or search.finalists_begun == len(search.finalists):
        return None
    return search.next_step({"finalists_begun": search.finalists_begun + 1})


def _reason_to_keep(search: Search, row: Comparison, usual: Decision, *, is_weak: bool) -> NotToSwitch | None:
    saving = cost_ratio(row.sample)
    if row.verdict == "worse":
        return "no-gain"
    if is_weak:
        return "weak-slice"
    if search.is_too_slow(p95_latency_ms(row.sample.mine)):
        return "too-slow"
    if row.verdict != "non-inferior":
        return "may-be-good-enough"
    if usual.reason == "length":
        return "length"
    if saving.value is None:
        return "unknown-cost"
    return None if usual.action == "use" and (saving.high or saving.value or 0) < 1 else "not-cheaper"


def _keep(search: Search, reason: NotToSwitch, nearest: str | None) -> Decision:
    baseline = search.baseline
    return Decision(action="keep", subject=baseline, reference=baseline, reason=reason, challenger=nearest)
