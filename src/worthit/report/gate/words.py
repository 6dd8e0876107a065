"""The gate's answer in words."""

from collections.abc import Iterator

from worthit.report.gate.data import expense
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.gate import NO_LIMIT
from worthit.spec.listing import first_few
from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.diff import Change, Gated, why_unscored
from worthit.stages.rank.gate import GateTest
from worthit.stats.levels import EQUAL_WITHIN

_NAMED = 3
_STRIKING = 0.01


def headline(gated: Gated) -> str:
    if (unknown := without_latency(gated)) and not gated.obstacle:
        return f"{_finding(gated)} The limit on latency was not checked for {first_few(unknown, _NAMED)}."
    return _finding(gated)


def without_latency(gated: Gated) -> list[str]:
    """The subjects that a limit on latency could not be applied to."""
    if gated.limits.max_latency_rise == NO_LIMIT or not gated.tests:
        return []
    checked = {test.subject for test in gated.tests if test.measure == "latency"}
    return [name for name in gated.samples if name not in checked]


def _finding(gated: Gated) -> str:
    if failed := failures(gated):
        return " ".join([*_regression(gated, failed), *_scale(gated)])
    if gated.facts.is_waiting:
        return f"The gate has no result yet: run {gated.facts.run['run_id']} is waiting for its batches."
    if gated.obstacle:
        return f"{'These runs' if gated.reference else 'The configurations'} can't be compared: {gated.obstacle}."
    rows = [change.comparison for change in gated.changes]
    gains = figures.listed([row.subject for row in rows if row.verdict == "better"])
    doubts = _doubts(gated)
    if drops := _open_drops(gated):
        falls = figures.listed([_fall(gated, drop.comparison) for drop in drops])
        more = [sentence(gated, test) for test in doubts[:1] if (test.measure, test.bucket) != ("score", OVERALL)]
        more += [f"{gains} got better."] if gains else []
        return " ".join([f"{falls}, but this is not yet shown to be a regression.", *more, *_scale(gated)])
    if doubts:
        return f"No regression is shown yet, but {sentence(gated, doubts[0])} That can still be chance."
    if tolerated := [test for test in gated.tests if test.is_shown and test.measure in ("score", "missing")]:
        return f"No regression beyond the limit of {gated.limits.max_score_drop:g}: {sentence(gated, tolerated[0])}"
    if gains:
        return f"No regression is shown, and {gains} got better."
    if gated.reference and all(row.verdict == "equivalent" for row in rows):
        return "No regression: every subject is equivalent to its earlier result."
    return "No regression is shown, though this much data can't rule one out."


def advice(gated: Gated) -> str | None:
    drops = [] if gated.obstacle else _open_drops(gated)
    if not drops:
        return None
    row, needed = drops[0].comparison, drops[0].tasks_needed
    among = f" when {row.family_size} subjects are compared" if row.family_size > 1 else ""
    more = f"More repetitions, or about {counted(needed, 'task')}," if needed else "More repetitions or tasks"
    return (
        f"The drop of {row.subject} on {counted(row.tasks, 'task')} can be chance{among}. {more} should show it if it"
        " is real."
    )


def failures(gated: Gated) -> list[GateTest]:
    """Scores first, and of those the biggest drop."""
    failed = [test for test in gated.tests if test.has_failed]
    return sorted(failed, key=lambda test: round(test.after - test.before, 9) if test.measure == "score" else 0)


def sentence(gated: Gated, test: GateTest) -> str:
    """What one test measured, whether or not it failed."""
    match test.measure:
        case "score":
            where = "overall" if test.bucket == OVERALL else f"in {test.bucket}"
            if gated.is_in_pairs:
                return f"{test.subject} has {_win_rate(test.after)} {where}, on {counted(test.tasks, 'task')}."
            return f"{test.subject} went from {_scores(test, 'to')} {where}, on {counted(test.tasks, 'task')}."
        case "missing":
            return _missing(gated, test)
        case "cost":
            amounts = [expense(amount, gated.cost_unit) for amount in (test.before, test.after)]
            unit = "a trial" if gated.cost_unit == "cost" else "tokens a trial"
            return f"{test.subject} went from {' to '.join(amounts)} {unit}{_rise(test, gated.limits.max_cost_rise)}."
        case "latency":
            times = " to ".join(map(figures.duration, (test.before, test.after)))
            return f"{test.subject} went from {times} a trial{_rise(test, gated.limits.max_latency_rise)}."


def _regression(gated: Gated, failed: list[GateTest]) -> Iterator[str]:
    scores = [test for test in failed if test.measure == "score"]
    if subjects := list(dict.fromkeys(test.subject for test in scores)):
        worse = "got worse" if gated.reference else f"did worse than {gated.facts.baseline}"
        falls = [
            f"{name} {worse} {_places(gated, [test for test in scores if test.subject == name])}" for name in subjects
        ]
        yield f"A regression: {first_few(falls, _NAMED, separator='; ')}."
    for measure, lead in (("missing", ""), ("cost", " in cost"), ("latency", " in latency")):
        if own := [test for test in failed if test.measure == measure]:
            others = first_few([test.subject for test in own[1:]], _NAMED)
            yield f"A regression{lead}: {sentence(gated, own[0])}{f' It also hit {others}.' if others else ''}"


def _places(gated: Gated, tests: list[GateTest]) -> str:
    """A slice is named only if it fell further than the whole."""

    def change(test: GateTest) -> str:
        return _win_rate(test.after) if gated.is_in_pairs else _scores(test)

    whole = next((test for test in tests if test.bucket == OVERALL), None)
    least = whole.before - whole.after + EQUAL_WITHIN if whole else 0
    parts = [f"{test.bucket} ({change(test)})" for test in tests if test.before - test.after > least]
    places = [f"in {first_few(parts, _NAMED)}"] if parts else []
    return " and ".join([*places, f"overall ({change(whole)})"] if whole else places)


def _scores(test: GateTest, link: str = "→") -> str:
    """With as many decimals as it takes to show a difference."""
    decimals = next((n for n in (2, 3, 4) if round(test.before, n) != round(test.after, n)), 2)
    return f"{test.before:.{decimals}f} {link} {test.after:.{decimals}f}"


def _scale(gated: Gated) -> Iterator[str]:
    if gated.reference and gated.reference.paired_tasks and not gated.is_in_pairs:
        yield "On tasks in pairs, the reference counts as 0.50, and this run by its win rate against the reference."


def _win_rate(score: float | None) -> str:
    return f"a win rate of {figures.percent(score)} against its earlier outputs"


def _rise(test: GateTest, limit: str) -> str:
    ratio = f", which is {figures.multiple(test.after / test.before, 2)} as much" if test.before else ""
    return f"{ratio}, and the limit is a rise of {limit}"


def _missing(gated: Gated, test: GateTest) -> str:
    sample = gated.samples[test.subject]
    shared = sample.mine.tried.any(axis=1) & sample.theirs.tried.any(axis=1)
    tasks = int((sample.mine.unscored.any(axis=1) & shared).sum())
    shares = f"{figures.percent(test.after)} of its trials, against {figures.percent(test.before)} in the reference"
    lacks = f"{test.subject} lacks scores on {tasks:,} of {counted(test.tasks, 'task')} ({shares})."
    return " ".join(filter(None, [lacks, why_unscored(gated.facts)]))


def _doubts(gated: Gated) -> list[GateTest]:
    """What is beyond its limit and not shown, but too striking to leave unsaid. The least likely by chance is first."""
    doubts = [
        test
        for test in gated.tests
        if test.is_beyond_limit
        and not test.is_shown
        and (test.measure in ("cost", "latency") or test.claim.p_value < _STRIKING)
    ]
    return sorted(doubts, key=lambda test: test.claim.p_value)


def _open_drops(gated: Gated) -> list[Change]:
    """Those beyond the margin and the limit that may be chance, biggest first."""
    shown = {test.subject for test in gated.tests if test.is_shown and test.measure == "score"}
    least = max(gated.facts.run["margin"], gated.limits.max_score_drop)
    return [
        change
        for change in sorted(gated.changes, key=lambda change: change.comparison.paired_delta or 0)
        if (row := change.comparison).subject not in shown
        and ((row.paired_delta or 0) < -least or row.verdict == "worse")
    ]


def _fall(gated: Gated, row: Comparison) -> str:
    fall = f"fell from {figures.score(row.reference_mean)} to {figures.score(row.mean)}"
    if gated.is_in_pairs:
        fall = f"has {_win_rate(row.mean)}"
    return f"{row.subject} {fall} (lower on {(row.sample.differences < 0).sum():,} of {counted(row.tasks, 'task')})"
