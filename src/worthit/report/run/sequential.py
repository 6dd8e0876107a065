"""What a run that stops when the answer is clear adds to its report: how far each comparison went, and the saving."""

import math
from collections.abc import Iterator

import numpy as np

from worthit.report.gate.data import Gate
from worthit.report.run.data import Checkpoint, Sequential, SequentialComparison
from worthit.runtime.standings import name_of
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.stages.rank import Ranked
from worthit.stats.monitor import AGAINST, SPOT_CHECK, Contest, Monitor
from worthit.warehouse.facts import Facts

_CHECKPOINTS, _FIRST_CHECKPOINT = 20, 10


def sequential_part(ranked: Ranked, monitor: Monitor, gate: Gate | None) -> Sequential:
    facts = ranked.facts
    comparisons = [_comparison(ranked, contest) for contest in monitor.awaited]
    # A search says itself how far it went, and what would settle it.
    spared, trials = {} if facts.search else _spared_trials(facts, monitor), facts.trials.height
    planned = facts.planned_blocks * (1 + len(monitor.contests) if facts.search else facts.subjects.height)
    saved_usd = None if facts.search else _cost_of(spared, facts)
    saving = [] if facts.search else [f"It ran {trials:,} of {counted(planned, 'trial')}."]
    if spared and not facts.is_waiting:
        money = f" and {figures.about_usd(saved_usd)}" if saved_usd else ""
        saving.append(f"Stopping early saved {counted(sum(spared.values()), 'trial')}{money}.")
    against = [row for row in comparisons if row.family == AGAINST]
    still_open = [row for row in comparisons if row.verdict == "inconclusive" and row.tasks and not facts.search]
    if facts.is_waiting:  # What is in so far is no basis for an estimate.
        still_open = []
    limits = [*_limits(facts, monitor, comparisons), *_unchecked_slices(ranked)]
    return Sequential(
        trials=trials,
        planned_trials=planned,
        order_seed=monitor.seed,
        saved_usd=saved_usd,
        against=against[0].reference if against else None,
        regression=bool(against and gate and gate.regression),
        comparisons=comparisons,
        sentence=" ".join([*saving, *(_estimate([row]) for row in still_open), *limits]),
        brief=" ".join([*saving, *([_estimate(still_open)] if still_open else []), *limits]),
    )


def _comparison(ranked: Ranked, contest: Contest) -> SequentialComparison:
    units = len(contest.read)
    sizes = np.geomspace(min(_FIRST_CHECKPOINT, units / 2 + 0.5), units, _CHECKPOINTS).tolist() if units else []
    intervals = {
        sum(map(len, contest.read[:size])): contest.bet.interval(size) for size in sorted({*map(round, sizes)})
    }
    return SequentialComparison(
        **ranked.overall(contest.family)[contest.subject].row(),
        more_tasks=contest.more_tasks(),
        checkpoints=[Checkpoint(tasks=size, ci_low=low, ci_high=high) for size, (low, high) in intervals.items()],
    )


def _spared_trials(facts: Facts, monitor: Monitor) -> dict[str, int]:
    """By subject. What an open comparison still lacks is no saving."""
    needed = {subject for comparison in monitor.awaited if comparison.is_open for subject in comparison.sides}
    left = {subject: facts.planned_blocks - row["trials"] for subject, row in facts.overall.items()}
    return {subject: count for subject, count in left.items() if count and subject not in needed}


def _cost_of(trials: dict[str, int], facts: Facts) -> float | None:
    """At each subject's mean cost so far, with judging."""
    rows = [facts.overall[subject] for subject in trials if subject in facts.paid_subjects]
    if any(row["cost_usd"] is None or row["is_cost_partial"] for row in rows):
        return None
    each_usd = facts.shared_usd / max(1, facts.trials.height)
    return round(float(sum(trials[row["subject"]] * (row["cost_usd"] / row["trials"] + each_usd) for row in rows)), 9)


def _estimate(rows: list[SequentialComparison]) -> str:
    """For several, the one that needs most."""
    most = max(row.more_tasks or math.inf for row in rows)
    more = "over a million tasks" if math.isinf(most) else f"about {counted(int(figures.roughly(most)), 'more task')}"
    what = name_of(rows[0]) if len(rows) == 1 else f"all {len(rows)} open comparisons"
    return f"Settling {what} would take {more}, if the results stay similar."


def _unchecked_slices(ranked: Ranked) -> Iterator[str]:
    """Those of which the subject to use did too few tasks for a failure there to show."""
    decision = ranked.decision
    sizes = {row.bucket: row for row in ranked.comparisons if row.subject == decision.subject}
    names = [
        part.name
        for part in ranked.parts
        if (sizes[part.name].tasks if part.name in sizes else 0) < min(SPOT_CHECK, part.rows.sum())
    ]
    if names and decision.action == "use":
        yield f"{decision.subject} did few tasks in {first_few(names, 3)}, so a failure there is not ruled out."


def _limits(facts: Facts, monitor: Monitor, comparisons: list[SequentialComparison]) -> Iterator[str]:
    if monitor.unfinished and facts.judging["status"] == "complete":
        names = figures.listed([name_of(comparison) for comparison in monitor.unfinished])
        yield f"The stored outputs can't settle {names}, since the run stopped generating outputs too early."
    if any(row.family == AGAINST and not row.tasks for row in comparisons) and not monitor.unfinished:
        yield "If the earlier run has a different judge, or no task has a score in both, nothing is compared."
