"""A report's costs, stated for a number of tasks."""

from typing import Any

from worthit.analysis.checklist import counted
from worthit.report import figures
from worthit.report.data import ReportData, Stat
from worthit.spec.errors import InputError
from worthit.spec.task import OVERALL

MOST_VOLUME = 10**15


def volume_fields(report: ReportData, volume: int) -> dict[str, Any]:
    """The fields of the report that change. One task is one trial, and judging is left out."""
    if isinstance(volume, bool) or not isinstance(volume, int) or not 1 <= volume <= MOST_VOLUME:
        raise InputError(f"volume is {volume!r}, but must be a whole number of tasks from 1 to {MOST_VOLUME:,}.")
    stats = [stat.model_copy(update={"volume_cost_usd": _cost(stat, volume)}) for stat in report.stats]
    overall = {stat.subject: stat for stat in stats if stat.category == OVERALL}
    return {"volume": volume, "stats": stats, "volume_sentence": _sentence(report, overall, volume)}


def _cost(stat: Stat, volume: int) -> float | None:
    return None if stat.cost_usd is None else round(stat.cost_usd / stat.trials * volume, 9)


def _sentence(report: ReportData, stats: dict[str, Stat], volume: int) -> str | None:
    """About the subjects that the advice names, or else the one with the highest score."""
    ranked = [row.subject for row in report.rankings[OVERALL] if row.subject in stats]
    chosen, hopeful = (named and named.subject for named in (report.cheapest_good_enough, report.settle_first))
    sentences = []
    for subject in [name for name in (chosen, hopeful) if name in stats] or ranked[:1]:
        others = [stats[name] for name in (report.primary_baseline, *ranked) if name in stats and name != subject]
        sentences.append(_compared(stats[subject], others[0] if others else stats[subject], volume, subject == chosen))
    return " ".join(sentences) or None


def _compared(mine: Stat, theirs: Stat, volume: int, is_chosen: bool) -> str:
    subject, per = mine.subject, f"per {counted(volume, 'task')}"
    if mine.volume_cost_usd is None or mine.is_cost_partial:
        return f"The cost of {subject} {per} is {figures.usd(mine.volume_cost_usd or None, is_partial=True)}."
    own = figures.about_usd(mine.volume_cost_usd)
    if theirs.volume_cost_usd in (None, mine.volume_cost_usd) or theirs.is_cost_partial:
        return f"{subject} costs {own} {per}."
    saving = (theirs.volume_cost_usd or 0) - mine.volume_cost_usd
    if saving < 0:
        return f"{subject} costs {own} {per}, which is {figures.about_usd(-saving)} more than {theirs.subject}."
    saves = f"{subject} saves" if is_chosen else f"If it proves good enough, {subject} would save"
    return f"{saves} {figures.about_usd(saving)} {per} compared with {theirs.subject}. It costs {own}."
