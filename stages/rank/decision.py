"""What to use. It is made once, as data, and every sentence that advises the user is rendered from it."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import Field

from worthit.spec.part import Part
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.costs import LIKE_COST
from worthit.stages.rank.standing import Standing, Weakness, standings
from worthit.stats.levels import EQUAL_WITHIN
from worthit.stats.monitor import AGAINST

ToSwitch = Literal["better", "cheaper", "better-in-a-slice", "good-enough"]
NotToSwitch = Literal[
    "length",
    "weak-slice",
    "not-above-control",
    "higher-on-these-tasks",
    "may-be-good-enough",
    "small-gain",
    "unclear",
    "too-slow",
    "not-cheaper",
    "unknown-cost",
    "no-gain",
    "no-finalist",
]
"""In the order in which they matter to the user. Only a search has `too-slow` to `unknown-cost`, and `no-finalist`."""
Withheld = Literal["running", "waiting", "no-scores", "failed-check", "one-subject", "regression-gate", "no-baseline"]


class Candidate(Part):
    subject: str
    rival: str | None
    """The subject that it may be furthest below. None if all others fail in a slice."""
    shortfall: float
    """The most that it may be below its rival."""


class Decision(Part):
    action: Literal["use", "keep", "undecided"]
    subject: str | None = None
    """What to use or to keep."""
    reference: str | None
    """The baseline."""
    reason: ToSwitch | NotToSwitch | Withheld
    challenger: str | None = None
    """The subject that the reason is about: the one to use, or else the one that came nearest to being used."""
    weak_slices: list[str] = Field(default_factory=list)
    """The names of the slices in `weaknesses`."""
    weaknesses: list[Weakness] = Field(default_factory=list)
    """Those of `challenger` and of `subject`."""
    better_slices: list[str] = Field(default_factory=list)
    """Those in which the subject to use is shown to be better than the baseline."""
    tasks_needed: int | None = None
    """How many would show whether a lead on these tasks, of either side, holds for others."""
    good_enough: list[str] = Field(default_factory=list)
    ruled_out: list[str] = Field(default_factory=list)
    cheapest_good_enough: Candidate | None = None
    """`subject`, if it is shown to be good enough and no unknown cost hides a cheaper one."""
    still_open: list[Candidate] = Field(default_factory=list)
    """Neither shown to be good enough nor ruled out, and possibly cheaper. Cheapest first."""
    settle_first: Candidate | None = None


def withheld(reason: Withheld, reference: str | None) -> Decision:
    return Decision(action="undecided", reason=reason, reference=reference)


@dataclass(frozen=True)
class _Field:
    """The subjects, and what is known of each."""

    baseline: str
    margin: float
    standings: dict[str, Standing]
    """Cheapest first. An unknown cost may be the lowest."""
    costs: Mapping[str, float]
    against_baseline: dict[str, Comparison]
    unproven: set[str]
    """Patterns whose win may come from their extra calls alone."""


def decide(
    subjects: Sequence[str],
    baseline: str | None,
    comparisons: Sequence[Comparison],
    costs: Mapping[str, float],
    margin: float,
    by_length: Collection[str] = (),
) -> Decision:
    """`subjects` are those with a score, best first, which decides between equal costs.

    The scores of those in `by_length` may come from a judge's taste for length. None is used, or rules out another.
    """
    decision = _among(subjects, baseline, comparisons, costs, margin)
    doubted = [name for name in by_length if name != baseline]
    if not doubted or not decision.challenger:
        return decision
    others = [row for row in comparisons if row.subject not in doubted and row.reference not in doubted]
    without = _among([name for name in subjects if name not in doubted], baseline, others, costs, margin)
    if without.action == "use":
        return without
    if decision.action == "use" and decision.subject in doubted:
        return Decision(action="undecided", reference=baseline, reason="length", challenger=decision.subject)
    if decision.reason == "no-gain" and decision.challenger in by_length:
        ruled_out = [name for name in decision.ruled_out if name != decision.challenger]
        return decision.model_copy(update={"reason": "length", "ruled_out": ruled_out})
    return decision


def _among(
    subjects: Sequence[str],
    baseline: str | None,
    comparisons: Sequence[Comparison],
    costs: Mapping[str, float],
    margin: float,
) -> Decision:
    if any(row.family == AGAINST for row in comparisons) and subjects:
        return withheld("regression-gate", baseline)
    if len(subjects) < 2:
        return withheld("one-subject" if subjects else "no-scores", baseline)
    found = standings(sorted(subjects, key=lambda name: costs.get(name, -1)), baseline, comparisons, margin)
    against_baseline = {row.subject: row for row in comparisons if row.family == "overall" and row.subject in found}
    if baseline is None or baseline not in found or not against_baseline:
        return _with_standings(_without_baseline(found, costs), found, costs)
    unproven = {row.subject for row in comparisons if row.family == "control" and _is_unproven(row, found)}
    field = _Field(baseline, margin, found, costs, against_baseline, unproven)
    return _with_standings(_switch(field) or _stay(field), found, costs)


def _is_unproven(row: Comparison, found: dict[str, Standing]) -> bool:
    """A pattern that is good enough for much less than its control costs need not beat it."""
    is_bargain = row.is_cheaper and (row.cost_ratio or 0) < LIKE_COST[0]
    return row.verdict != "better" and not (is_bargain and found[row.subject].is_good_enough)


def _without_baseline(found: dict[str, Standing], costs: Mapping[str, float]) -> Decision:
    good = [name for name, standing in found.items() if standing.is_good_enough]
    if good and (len(good) == 1 or good[0] in costs):
        return Decision(action="use", subject=good[0], reference=None, reason="good-enough", challenger=good[0])
    return withheld("no-baseline", None)


def _switch(field: _Field) -> Decision | None:
    """To the cheapest subject that is good enough, or else to the cheapest of those that improve most on today's."""
    reasons = {name: reason for name in field.against_baseline if (reason := _reason_to_switch(field, name))}
    if not reasons:
        return None
    # One that is weaker than another subject in a slice still improves on the baseline, if nothing else does.
    sound = [name for name in reasons if not field.standings[name].fails_in_a_slice] or list(reasons)
    gains = {name: field.against_baseline[name].paired_delta or 0 for name in sound}
    good = [name for name in sound if field.standings[name].is_good_enough]
    leading = [name for name in sound if gains[name] >= max(gains.values()) - field.margin - EQUAL_WITHIN]
    # A subject of unknown cost is not picked for being cheap.
    name = min(good or leading, key=lambda name: (field.costs.get(name, math.inf), -gains[name]))
    return Decision(action="use", subject=name, reference=field.baseline, reason=reasons[name], challenger=name)


def _is_small_gain(field: _Field, name: str) -> bool:
    """Whether it costs more, and is shown to gain no more than the margin. A free baseline gives no ratio to test."""
    row = field.against_baseline[name]
    if field.standings[field.baseline].shortfalls.get(name, 2) > field.margin:
        return False
    is_higher = field.costs.get(name, 0) > field.costs.get(field.baseline, math.inf)
    return is_higher and (row.cost_differs or row.cost_ratio is None)


def _reason_to_switch(field: _Field, name: str) -> ToSwitch | None:
    row, standing = field.against_baseline[name], field.standings[name]
    if standing.is_unsafe or standing.is_beaten:
        return None
    if row.verdict == "better" and (name not in field.unproven or row.is_cheaper) and not _is_small_gain(field, name):
        return "better"
    if standing.shortfalls.get(field.baseline, 2) > field.margin:
        return None
    if row.is_cheaper:
        return "cheaper"
    weaknesses = field.standings[field.baseline].weaknesses
    is_needed = any(weak.is_disqualifying and weak.reference == name for weak in weaknesses)
    return "better-in-a-slice" if is_needed and name not in field.unproven else None


def _stay(field: _Field) -> Decision:
    """Keeps the baseline if nothing that is still open could replace it, or if it is shown to be good enough."""
    reasons = {name: _reason_to_stay(field, name) for name in field.against_baseline}

    def interest(name: str) -> tuple[int, bool, bool, float]:
        row, place = field.against_baseline[name], get_args(NotToSwitch).index(reasons[name])
        return place, row.verdict != "better", not row.is_cheaper, -(row.paired_delta or 0)

    name, baseline = min(reasons, key=interest), field.standings[field.baseline]
    is_settled = baseline.is_good_enough or set(reasons.values()) <= {"no-gain", "small-gain", "weak-slice"}
    # A large gain against a failure in one slice is for the user to weigh.
    row = field.against_baseline[name]
    is_trade = row.verdict == "better" and (row.paired_delta or 0) > field.margin
    is_kept = is_settled and not (baseline.is_beaten or is_trade)
    is_open_lead = row.on_these_tasks is not None and row.verdict == "inconclusive"
    return Decision(
        action="keep" if is_kept else "undecided",
        subject=field.baseline if is_kept else None,
        reference=field.baseline,
        reason=reasons[name],
        challenger=name,
        tasks_needed=row.tasks_for_a_verdict() if is_open_lead else None,
    )


def _reason_to_stay(field: _Field, name: str) -> NotToSwitch:
    row, standing = field.against_baseline[name], field.standings[name]
    is_enough = field.standings[field.baseline].is_good_enough
    if standing.is_unsafe and (row.is_cheaper or not standing.is_beaten):
        return "weak-slice"
    if row.verdict == "better":
        if name in field.unproven:
            return "not-above-control"
        return "small-gain" if _is_small_gain(field, name) else "unclear"
    if standing.is_beaten:
        return "no-gain"
    if row.on_these_tasks == "higher" and row.verdict == "inconclusive" and not is_enough:
        return "higher-on-these-tasks"
    if row.is_cheaper:
        return "may-be-good-enough"
    is_unclear = row.verdict == "inconclusive" and row.on_these_tasks != "lower" and not is_enough
    return "unclear" if is_unclear else "no-gain"


def _with_standings(decision: Decision, found: dict[str, Standing], costs: Mapping[str, float]) -> Decision:
    chosen = found.get(decision.subject or "")
    good = [name for name, standing in found.items() if standing.is_good_enough]
    is_safe = chosen is not None and chosen.is_good_enough
    most = costs.get(decision.subject or "", math.inf) if is_safe or decision.action == "keep" else math.inf
    still_open = [
        standing
        for name, standing in found.items()
        if standing.shortfalls and standing is not chosen and costs.get(name, -1) < most
        if not (standing.is_good_enough or standing.is_ruled_out)
    ]
    first = next(iter([standing for standing in still_open if standing.is_promising] or still_open), None)
    is_cheapest = is_safe and (len(good) == 1 or costs.keys() >= set(good))
    named = dict.fromkeys(filter(None, [decision.challenger, decision.subject]))
    weaknesses = [weakness for name in named for weakness in found[name].weaknesses]
    replaced = found[decision.reference].weaknesses if decision.reference and decision.action == "use" else []
    return decision.model_copy(
        update={
            "weak_slices": list(dict.fromkeys(weakness.slice for weakness in weaknesses)),
            "weaknesses": weaknesses,
            "better_slices": list(dict.fromkeys(it.slice for it in replaced if it.reference == decision.subject)),
            "good_enough": good,
            "ruled_out": [name for name, standing in found.items() if standing.is_ruled_out and standing is not chosen],
            "cheapest_good_enough": _candidate(chosen) if chosen and is_cheapest else None,
            "still_open": [_candidate(standing) for standing in still_open],
            "settle_first": _candidate(first) if first else None,
        }
    )


def _candidate(standing: Standing) -> Candidate:
    rival = max(sorted(standing.shortfalls), key=standing.shortfalls.__getitem__, default=None)
    return Candidate(subject=standing.subject, rival=rival, shortfall=max(0.0, standing.shortfalls.get(rival or "", 0)))
