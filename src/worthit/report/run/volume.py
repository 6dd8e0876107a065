"""A report's costs, stated for a number of tasks."""

from typing import Any

from worthit.report.run.data import ReportData, Stat
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.task import OVERALL
from worthit.spec.volume import as_volume
from worthit.stages.rank.decision import Decision


def volume_fields(report: ReportData, volume: int) -> dict[str, Any]:
    """The fields of the report that change. One task is one trial, and judging is left out."""
    volume = as_volume(volume)
    stats = [stat.model_copy(update={"volume_cost_usd": _cost(stat, volume)}) for stat in report.stats]
    if report.search:  # Its headline has the saving, and nothing else is shown to save anything.
        headline = report.search.headline(volume) if report.search.saving else report.headline
        return {"volume": volume, "stats": stats, "headline": headline}
    overall = {stat.subject: stat for stat in stats if stat.category == OVERALL}
    return {"volume": volume, "stats": stats, "volume_sentence": _sentence(report, overall, volume)}


def _cost(stat: Stat, volume: int) -> float | None:
    return None if stat.cost_usd is None else round(stat.cost_usd / stat.trials * volume, 9)


def _sentence(report: ReportData, stats: dict[str, Stat], volume: int) -> str | None:
    """About the subjects that the decision names, or else the one with the highest score."""
    decision = report.decision
    ranked = [row.subject for row in report.rankings[OVERALL] if row.subject in stats]
    hopeful = decision.challenger if decision.reason == "may-be-good-enough" else None
    named = [name for name in (decision.subject or decision.challenger, hopeful) if name and name in stats]
    rivals = [name for name in (report.primary_baseline, decision.challenger, *ranked) if name and name in stats]
    sentences = []
    for subject in dict.fromkeys(named or ranked[:1]):
        other = next((name for name in rivals if name != subject), subject)
        sentences.append(_compared(stats[subject], stats[other], volume, decision))
    return " ".join(sentences) or None


def _compared(mine: Stat, theirs: Stat, volume: int, decision: Decision) -> str:
    subject, per = mine.subject, f"per {counted(volume, 'task')}"
    if mine.volume_cost_usd is None or mine.is_cost_partial:
        return f"The cost of {subject} {per} is {figures.usd(mine.volume_cost_usd or None, is_partial=True)}."
    own = figures.about_usd(mine.volume_cost_usd)
    if theirs.volume_cost_usd in (None, mine.volume_cost_usd) or theirs.is_cost_partial:
        return f"{subject} costs {own} {per}."
    saving = (theirs.volume_cost_usd or 0) - mine.volume_cost_usd
    if saving < 0:
        return f"{subject} costs {own} {per}, which is {figures.about_usd(-saving)} more than {theirs.subject}."
    if subject in decision.ruled_out and subject != decision.subject:
        return f"{subject} costs {own} {per}."
    saves = f"{subject} saves" if subject == decision.subject else f"If it proves good enough, {subject} would save"
    return f"{saves} {figures.about_usd(saving)} {per} compared with {theirs.subject}. It costs {own}."
