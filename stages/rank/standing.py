"""Which subjects are shown to be good enough, which are ruled out, and in which slices each is weak."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from worthit.spec.part import Part
from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.families import FIELD, WORST_CASE
from worthit.stats.levels import EQUAL_WITHIN
from worthit.stats.monitor import AGAINST


class Weakness(Part):
    """A slice in which a subject is shown to be worse than another."""

    subject: str
    reference: str
    slice: str
    mean: float | None
    reference_mean: float | None
    is_disqualifying: bool
    """It is worse by more than the margin, than the baseline or than a subject that could be used instead."""
    is_worst_case: bool
    """It is worse only if its missing scores there are 0."""


@dataclass(frozen=True)
class Standing:
    subject: str
    shortfalls: dict[str, float]
    """The most that it may be below each rival that it was compared with."""
    is_near_all: bool
    """Overall, it is shown to be no more than the margin below every rival."""
    is_promising: bool
    """It was within the margin of every rival on these tasks."""
    is_beaten: bool
    """Overall, it is shown to be worse than a rival, and was more than the margin below it."""
    is_unsafe: bool
    """It fails in a slice where the baseline does not. However well it does elsewhere, it is nobody's rival."""
    weaknesses: list[Weakness]
    """The largest first."""

    @property
    def fails_in_a_slice(self) -> bool:
        return any(weakness.is_disqualifying for weakness in self.weaknesses)

    @property
    def is_ruled_out(self) -> bool:
        return self.is_beaten or self.fails_in_a_slice

    @property
    def is_good_enough(self) -> bool:
        return self.is_near_all and not self.is_ruled_out


@dataclass(frozen=True)
class _View:
    """A comparison as one of its two sides sees it."""

    row: Comparison
    subject: str
    other: str
    is_worse: bool
    gap: float
    least_gap: float
    shortfall: float | None


def standings(
    subjects: Sequence[str], baseline: str | None, comparisons: Sequence[Comparison], margin: float
) -> dict[str, Standing]:
    views = [view for row in comparisons if row.family != AGAINST for view in _views(row)]
    all_tasks = max((len(view.row.sample.groups) for view in views), default=0)
    in_parts = [view for view in views if len(view.row.sample.groups) < all_tasks or view.row.family == FIELD]
    weak = [view for view in in_parts if view.is_worse]
    weak.sort(key=lambda view: (view.row.family == WORST_CASE, -view.least_gap))
    unsafe = {view.subject for view in weak if view.other == baseline and view.least_gap > margin}
    overall = [view for view in views if view.row.bucket == OVERALL and view.other not in unsafe]
    beaten = _beaten(overall, baseline, margin)
    weaknesses = [
        _weakness(view, is_disqualifying=view.least_gap > margin and view.other not in unsafe)
        for view in weak
        if view.other == baseline or view.other not in beaten
    ]
    found = {}
    for name in subjects:
        own = [view for view in overall if view.subject == name]
        shortfalls = {view.other: view.shortfall for view in own if view.shortfall is not None}
        found[name] = Standing(
            subject=name,
            shortfalls=shortfalls,
            is_near_all=all(shortfalls.get(other, 2) <= margin for other in {*subjects} - {name, *unsafe}),
            is_promising=all(view.gap <= margin + EQUAL_WITHIN for view in own),
            is_beaten=name in beaten,
            is_unsafe=name in unsafe,
            weaknesses=sorted((it for it in weaknesses if it.subject == name), key=lambda it: not it.is_disqualifying),
        )
    return found


def _beaten(overall: list[_View], baseline: str | None, margin: float) -> set[str]:
    beaten = {view.subject for view in overall if view.is_worse and view.gap > margin + EQUAL_WITHIN}
    if baseline not in beaten:
        return beaten
    # A sequential run compares subjects only with the baseline, so those that are no better than it fall with it.
    return beaten | {
        view.subject
        for view in overall
        if view.row.method == "sequential" and view.other == baseline
        if view.is_worse or view.row.verdict == "equivalent"
    }


def _views(row: Comparison) -> Iterator[_View]:
    delta, low, high = row.paired_delta or 0, row.ci_low or 0, row.ci_high or 0
    yield _View(row, row.subject, row.reference, row.verdict == "worse", -delta, -high, row.most_below)
    if row.family != WORST_CASE:
        yield _View(row, row.reference, row.subject, row.verdict == "better", delta, low, row.most_above)


def _weakness(view: _View, *, is_disqualifying: bool) -> Weakness:
    means = {view.row.subject: view.row.mean, view.row.reference: view.row.reference_mean}
    return Weakness(
        subject=view.subject,
        reference=view.other,
        slice=view.row.bucket,
        mean=means[view.subject],
        reference_mean=means[view.other],
        is_disqualifying=is_disqualifying,
        is_worst_case=view.row.family == WORST_CASE,
    )
