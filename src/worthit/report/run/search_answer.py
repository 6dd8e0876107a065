"""The decision of a search in words, and the figures that go with it."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from worthit.report.run import agreement
from worthit.report.run.answer import by_people, failure_in_slices
from worthit.report.run.lost_labels import lost_labels
from worthit.report.run.pairs import pair_score
from worthit.report.run.search import ConsideredSetup, Saving, SearchReport
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.logged import LOGGED
from worthit.spec.search import Search, Setup
from worthit.spec.task import OVERALL
from worthit.stages.rank import Ranked
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.rankings import escalated_shares
from worthit.stages.rank.search import levelled, p95_latency_ms
from worthit.stats.ratios import cost_ratio
from worthit.warehouse.facts import Facts


def search_part(ranked: Ranked, search: Search) -> SearchReport:
    decision, setups = ranked.decision, {setup.name: _considered(ranked, search, setup) for setup in search.setups}
    nearest, row = setups.get(decision.challenger or ""), _tested(ranked).get(decision.challenger or "")
    more_tasks = _more_tasks(ranked, search) if decision.action == "keep" else None
    more_usd = more_tasks * _usd_per_task(ranked.facts, search, nearest) if more_tasks and nearest else None
    is_confirmed = decision.action == "use"
    if is_confirmed:
        finding = _confirmation(ranked, str(decision.subject))
    else:
        finding = " ".join(_why_not(ranked, search, nearest, more_tasks, more_usd))
    return SearchReport(
        searched_tasks=len(search.begun_tasks),
        max_latency_s=search.max_latency_s,
        setups=sorted(setups.values(), key=lambda it: (it.outcome != "baseline", it.cost_ratio is None, it.cost_ratio)),
        unavailable=search.unavailable,
        saving=_saving(row) if row and is_confirmed else None,
        more_tasks=more_tasks,
        more_usd=more_usd,
        finding=finding,
        caveat=(lost_labels(ranked) if is_confirmed else None) or by_people(ranked) or agreement.caveat(ranked),
        sentence=" ".join(_extent(ranked, search, list(setups.values()))),
    )


def search_choice(ranked: Ranked, search: Search, part: SearchReport) -> str:
    chosen = next((it for it in part.setups if it.outcome == "confirmed"), None)
    if not (chosen and chosen.second):
        return f"Use {chosen.name}." if chosen else f"Keep {search.baseline}."
    share = f" ({figures.percent(chosen.escalated_share)} of tasks)" * (chosen.escalated_share is not None)
    return f"Use {_members(search, chosen)}, and ask {_fallback(ranked.facts, search)} when they disagree{share}."


def _tested(ranked: Ranked) -> dict[str, Comparison]:
    return {name: row for name, row in ranked.overall().items() if row.tasks}


def _considered(ranked: Ranked, search: Search, setup: Setup) -> ConsideredSetup:
    if not (row := _tested(ranked).get(setup.name)):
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
    judging_usd = float(facts.spend.filter(pl.col("kind").is_in(["judge", "user"]))["cost_usd"].sum()) / trials
    return sum((it.cost_usd or 0) * (facts.kinds.get(it.name) != LOGGED) + judging_usd for it in (setup, baseline))


def _confirmation(ranked: Ranked, name: str) -> str:
    row = ranked.overall()[name]
    return f"On {counted(row.tasks, 'task')} that played no part in the search, it is shown to be {_near(ranked)}."


def _why_not(
    ranked: Ranked, search: Search, nearest: ConsideredSetup | None, more_tasks: int | None, more_usd: float | None
) -> Iterator[str]:
    decision, is_whole = ranked.decision, ranked.facts.judging["status"] == "complete"
    if search.is_searching:
        yield "The run stopped during the search, so no cheaper set-up has been tested yet."
        return
    if not nearest:
        is_unknown = all(it.outcome == "unknown-cost" for it in search.setups[1:])
        yield "No saving can be shown, since the costs are not known." if is_unknown else "No candidate is cheaper."
        return
    yield f"No cheaper set-up {'is' if is_whole else 'has yet been'} shown to be {_near(ranked)}."
    tasks = f"{nearest.tasks:,} {'fresh tasks' if nearest.outcome == 'not-confirmed' else 'tasks of the search'}"
    less = (
        f", for {figures.percent(1 - nearest.cost_ratio)} less" if nearest.cost_ratio and nearest.cost_ratio < 1 else ""
    )
    scored = f"{'is estimated at' if nearest.is_estimated else 'scored'} {figures.signed(nearest.paired_delta)}"
    opening = f"The nearest is {_description(ranked.facts, search, nearest)}, which {scored} on {tasks}{less}"
    if decision.reason == "weak-slice":
        yield f"{opening}, but {failure_in_slices(decision.weaknesses).partition(': ')[2]}."
    elif nearest.outcome == "weak-slice":
        yield f"{opening}, but it is weak in {nearest.weak_slice}."
    elif decision.reason == "too-slow" or (decision.reason == "no-finalist" and _is_over_the_limit(search, nearest)):
        yield f"{opening}, but its 95th percentile of latency is {figures.duration(nearest.p95_latency_ms)}."
    elif decision.reason == "not-cheaper":
        yield f"{opening}, but that saving may be chance."
    elif decision.reason == "length":
        own = pair_score(ranked, nearest.name)
        yield f"{opening}, but its outputs are {own and own.length_in_words}."
    elif more_tasks and more_usd is not None:
        more = counted(int(float(f"{more_tasks:.2g}")), "more task")
        yield f"{opening}; about {more} and {figures.about_usd(more_usd).removeprefix('about ')} would settle it."
    elif decision.reason == "no-gain" or search.more_tasks == 0:
        yield f"{opening}, and is shown to be further below than that."
    elif not is_whole:
        yield f"{opening}, and its test has not ended."
    else:
        yield f"{opening}; that is so near the margin that a million tasks would not settle it."


def _is_over_the_limit(search: Search, setup: Setup) -> bool:
    return search.max_latency_s is not None and (setup.p95_latency_ms or 0) > 1000 * search.max_latency_s


def _near(ranked: Ranked) -> str:
    baseline = str(ranked.facts.baseline)
    reference = "the logged answers" if ranked.facts.kinds[baseline] == LOGGED else baseline
    return f"no more than {ranked.facts.run['margin']:g} below {reference}"


def _members(search: Search, cascade: Setup) -> str:
    is_twice = search.cascades and search.cascades.resamples.get(cascade.first) == cascade.second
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
    if _tested(ranked):
        yield "The verdicts rest on other tasks."
    if setups and _is_over_the_limit(search, setups[0]):
        slow = figures.duration(setups[0].p95_latency_ms)
        yield f"With a 95th percentile of {slow}, {search.baseline} itself is over --max-latency."
    if ranked.facts.is_rejudging:
        yield "The search's own figures, and its choice of finalists, are from the scores that it had then."
