"""The decision of a search in words, and the figures that go with it."""

from collections.abc import Iterator

import numpy as np

from worthit.report.run import agreement
from worthit.report.run.answer import by_people, failure_in_slices
from worthit.report.run.lost_labels import lost_labels
from worthit.report.run.pairs import pair_score
from worthit.report.run.search import ConsideredSetup, Saving, SearchReport, saved_percent
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.spec.logged import LOGGED
from worthit.spec.search import Search, Setup
from worthit.spec.task import OVERALL
from worthit.stages.rank import Ranked
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.rankings import escalated_shares
from worthit.stages.rank.search import levelled, p95_latency_ms
from worthit.stages.rank.searched import POOLED_SLICE
from worthit.stats.ratios import cost_ratio
from worthit.warehouse.facts import Facts

_LARGE_GAP, _FEWEST_TASKS = 0.5, 3


def search_part(ranked: Ranked, search: Search) -> SearchReport:
    decision, tested = ranked.decision, {name: row for name, row in ranked.overall().items() if row.tasks}
    setups = {setup.name: _considered(ranked, search, setup, tested.get(setup.name)) for setup in search.setups}
    nearest, row = setups.get(decision.challenger or ""), tested.get(decision.challenger or "")
    more_tasks = _more_tasks(ranked, search) if decision.action == "keep" else None
    more_usd = more_tasks * _usd_per_task(ranked.facts, search, nearest) if more_tasks and nearest else None
    is_confirmed = decision.action == "use"
    if is_confirmed:
        finding = _confirmation(ranked, str(decision.subject))
    elif decision.reason == "waiting":
        finding = "The search goes on when its batches are collected."
    elif not nearest:
        finding = _why_none_was_tested(search) if search.setups else ""
    elif flaw := _flaw(ranked, search, nearest):
        finding = f"{_how_near(ranked, search, nearest)}, but {flaw}."
    else:
        finding = f"{_how_near(ranked, search, nearest)}. {_to_settle(ranked, nearest, more_tasks, more_usd)}"
    return SearchReport(
        searched_tasks=len(search.begun_tasks),
        max_latency_s=search.max_latency_s,
        setups=sorted(setups.values(), key=lambda it: (it.outcome != "baseline", it.cost_ratio is None, it.cost_ratio)),
        unavailable=search.unavailable,
        saving=_saving(row) if row and is_confirmed else None,
        more_tasks=more_tasks,
        more_usd=more_usd,
        finding=finding,
        caveat=" ".join(filter(None, _caveats(ranked, search))) or None,
        sentence=" ".join(_extent(ranked, search, list(setups.values()))),
    )


def search_choice(ranked: Ranked, search: Search, part: SearchReport) -> str:
    chosen = next((it for it in part.setups if it.outcome == "confirmed"), None)
    if not (chosen and chosen.second):
        return f"Use {chosen.name}." if chosen else f"Keep {search.baseline}."
    share = f" ({figures.percent(chosen.escalated_share)} of tasks)" * (chosen.escalated_share is not None)
    return f"Use {_members(search, chosen)}, and ask {_fallback(ranked.facts, search)} when they disagree{share}."


def _considered(ranked: Ranked, search: Search, setup: Setup, row: Comparison | None) -> ConsideredSetup:
    """`row` is its test on fresh tasks."""
    if not row:
        return ConsideredSetup(**dict(setup), is_estimated=bool(setup.second))
    measured = {key: getattr(row, key) for key in ("tasks", "paired_delta", "cost_ratio")}
    measured["p95_latency_ms"] = p95_latency_ms(row.sample.mine)
    measured["escalated_share"] = escalated_shares(ranked.facts.trials).get((OVERALL, setup.name))
    is_chosen = ranked.decision.action == "use" and ranked.decision.subject == setup.name
    own = dict(levelled(setup.model_copy(update=measured), search.setups[0]))
    return ConsideredSetup(**own | {"outcome": "confirmed" if is_chosen else "not-confirmed"}, is_estimated=False)


def _saving(row: Comparison) -> Saving:
    ratio = cost_ratio(row.sample)
    return Saving(
        share=round(1 - (ratio.value or 0), 9),
        share_low=ratio.high and round(1 - ratio.high, 9),
        share_high=ratio.low and round(1 - ratio.low, 9),
        usd_per_task=round(float(np.nanmean(row.sample.theirs.costs - row.sample.mine.costs)), 12),
    )


def _more_tasks(ranked: Ranked, search: Search) -> int | None:
    decision, monitor = ranked.decision, ranked.facts.monitor
    if decision.reason == "no-finalist":
        return search.more_tasks or None
    own = (it for it in (monitor.contests if monitor else ()) if it.subject == decision.challenger)
    return next(own).more_tasks() if decision.reason == "may-be-good-enough" else None


def _usd_per_task(facts: Facts, search: Search, setup: Setup) -> float:
    """Of testing it against the baseline, with judging."""
    baseline = search.setups[0]
    trials = facts.trials.height + sum(it.tasks for it in search.setups if not it.second)
    judging_usd = facts.shared_usd / trials
    return sum((it.cost_usd or 0) * (facts.kinds.get(it.name) != LOGGED) + judging_usd for it in (setup, baseline))


def _confirmation(ranked: Ranked, name: str) -> str:
    row = ranked.overall()[name]
    return f"On {counted(row.tasks, 'task')} that played no part in the search, it is shown to be {_near(ranked)}."


def _why_none_was_tested(search: Search) -> str:
    baseline = search.setups[0]
    if search.is_searching:
        return "The run stopped during the search, so no cheaper set-up has been tested yet."
    if search.ending == "low-baseline":
        return (
            f"It scored {figures.score(baseline.score)} on {counted(baseline.tasks, 'task')}, so any set-up would be"
            " within the margin, and none was tested. Check the expected answers, the checks and the outputs."
        )
    suspects = [baseline] if baseline.cost_usd is None else search.setups
    if unknown := [it.name for it in suspects if it.cost_usd is None and not it.second]:
        return f"No saving can be shown, since the cost of {first_few(unknown)} is unknown."
    return "No candidate is shown to be cheaper."


def _how_near(ranked: Ranked, search: Search, nearest: ConsideredSetup) -> str:
    yet = " yet" * (not ranked.facts.ending.is_complete)
    scored = f"{'is estimated at' if nearest.is_estimated else 'scored'} {figures.signed(nearest.paired_delta)}"
    tasks = "fresh tasks" if nearest.outcome == "not-confirmed" else "tasks of the search"
    ratio = nearest.cost_ratio
    less = f", for {saved_percent(1 - ratio)} less" if ratio is not None and ratio < 1 else ""
    return (
        f"No cheaper set-up is confirmed{yet}. The nearest is {_description(ranked.facts, search, nearest)}, which"
        f" {scored} on {nearest.tasks:,} {tasks}{less}"
    )


def _flaw(ranked: Ranked, search: Search, nearest: ConsideredSetup) -> str | None:
    """One that further tasks would not mend."""
    decision = ranked.decision
    if decision.reason == "weak-slice":
        return failure_in_slices(decision.weaknesses)
    if nearest.outcome == "weak-slice":
        return f"it is weak in {nearest.weak_slice}"
    if search.is_too_slow(nearest.p95_latency_ms):
        return f"its 95th percentile of latency is {figures.duration(nearest.p95_latency_ms)}"
    if decision.reason == "length":
        pairs = pair_score(ranked, nearest.name)
        return f"its outputs are {pairs and pairs.length_in_words}"
    if decision.reason == "no-gain" or search.more_tasks == 0:
        return "that is plainly too low"
    return {"not-cheaper": "that saving may be chance", "unknown-cost": "too many of its costs are unknown"}.get(
        decision.reason
    )


def _to_settle(ranked: Ranked, nearest: ConsideredSetup, more_tasks: int | None, more_usd: float | None) -> str:
    if not more_tasks or more_usd is None:
        is_whole = ranked.facts.ending.is_complete
        return "A million more tasks would not settle it." if is_whole else "Its test has not ended."
    more = counted(int(figures.roughly(more_tasks)), "more task")
    money = figures.about_usd(more_usd).removeprefix("about ")
    leaning = ", and it probably is not" * (-(nearest.paired_delta or 0) > ranked.facts.run["margin"])
    return f"About {more} and {money} would settle whether it is {_near(ranked)}{leaning}."


def _caveats(ranked: Ranked, search: Search) -> Iterator[str | None]:
    if ranked.decision.action == "use":
        yield _unsettled_slice(ranked) or lost_labels(ranked)
        chosen = ranked.overall()[str(ranked.decision.subject)]
        if search.max_latency_s and p95_latency_ms(chosen.sample.mine) is None:
            yield "Its latency is unknown, so --max-latency was not checked."
    elif search.ending == "ceiling":
        yield "The ceiling cut the search short, so a new one with a higher --max-cost may find more."
    yield by_people(ranked) or agreement.caveat(ranked)


def _unsettled_slice(ranked: Ranked) -> str | None:
    """One that looks like a failure, and is too small to be shown as one."""
    own = [row for row in ranked.comparisons if (row.family, row.subject) == (POOLED_SLICE, ranked.decision.subject)]
    suspect = [row for row in own if (row.paired_delta or 0) <= -_LARGE_GAP and row.tasks >= _FEWEST_TASKS]
    if not (row := min(suspect, key=lambda row: (row.paired_delta or 0) * row.tasks, default=None)):
        return None
    return (
        f"But it scored {figures.score(row.mean)} in {row.bucket}, where {row.reference} scored"
        f" {figures.score(row.reference_mean)}, on too few tasks ({row.tasks}) to tell whether that is chance."
    )


def _near(ranked: Ranked) -> str:
    baseline = str(ranked.facts.baseline)
    reference = "the logged answers" if ranked.facts.kinds[baseline] == LOGGED else baseline
    return f"no more than {ranked.facts.run['margin']:g} below {reference}"


def _members(search: Search, cascade: Setup) -> str:
    is_twice = search.is_sampled_twice(cascade.first, cascade.second)
    return f"two samples of {cascade.first}" if is_twice else f"{cascade.first} and {cascade.second}"


def _fallback(facts: Facts, search: Search) -> str:
    is_logged = search.cascades and facts.kinds[search.baseline] == LOGGED
    return search.cascades.escalation_model.rpartition("/")[2] if search.cascades and is_logged else search.baseline


def _description(facts: Facts, search: Search, setup: Setup) -> str:
    if not setup.second:
        return setup.name
    return f"a cascade from {_members(search, setup)} to {_fallback(facts, search)}"


def _extent(ranked: Ranked, search: Search, setups: list[ConsideredSetup]) -> Iterator[str]:
    if len(setups) > 1:
        estimated = sum(setup.is_estimated for setup in setups)
        only = f", of which {estimated:,} {'was' if estimated == 1 else 'were'} only estimated" * bool(estimated)
        considered = counted(len(setups) - 1, "set-up")
        yield f"The search considered {considered} on up to {counted(len(search.begun_tasks), 'task')}{only}."
    if search.ending == "ceiling" and ranked.decision.action == "use":
        yield "It ended early to leave money for the confirmation."
    if any(setup.outcome in ("confirmed", "not-confirmed") for setup in setups):
        yield "The verdicts rest on other tasks."
    if setups and search.is_too_slow(setups[0].p95_latency_ms):
        slow = figures.duration(setups[0].p95_latency_ms)
        yield f"With a 95th percentile of {slow}, {search.baseline} itself is over --max-latency."
    if ranked.facts.is_rejudging:
        yield "The search's own figures, and its choice of finalists, are from the scores that it had then."
