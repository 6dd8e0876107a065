"""The check of the judge's verdicts against people's labels."""

from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.stages.checklist.finding import Finding
from worthit.stages.rank import Ranked
from worthit.stages.rank.people import Corrected
from worthit.stats.correction import Correction


def people(ranked: Ranked) -> Finding | None:
    if not (found := ranked.people) or not found.overall:
        return None
    if overruled := contradiction(ranked):
        choosing = ranked.facts.command("audit", "--agreement")
        return Finding(
            "fail", overruled, f"Judge the run again with a better judge or rubric. `{choosing}` shows where it errs."
        )
    labels = f"People's labels on {counted(found.labelled_tasks, 'random task')}"
    doubted = [row for row in found.overall if row.judged.verdict != "inconclusive" and row.more_labels != 0]
    if doubted:
        names = figures.listed([row.judged.subject for row in doubted])
        can_label = any(row.more_labels for row in doubted) or found.skipped_tasks
        remedy = "Label more tasks." if can_label else "Add tasks, and label some of those."
        return Finding("warn", f"{labels} neither confirm nor rule out the verdict on {names}.", remedy)
    return Finding("pass", f"{labels} rule out none of the judge's verdicts.")


def contradiction(ranked: Ranked) -> str | None:
    """One sentence, on the subject that matters most: the one that the judge put highest."""
    overruled = [row for row in ranked.people.overall if row.is_ruled_out] if ranked.people else []
    if not overruled:
        return None
    row = max(overruled, key=lambda row: row.judged.paired_delta or 0)
    judged, own = row.judged, row.correction
    others = f", and they contradict it on {counted(len(overruled) - 1, 'other subject')} too" if overruled[1:] else ""
    finding = f"The judge finds {judged.subject} {_claim(row)} {judged.reference}"
    return f"{finding} ({figures.signed(judged.paired_delta)}), but people would score it {as_scored(own)}{others}."


def as_scored(own: Correction) -> str:
    return f"{figures.signed(own.delta)} (95% interval {figures.interval(own.low, own.high)})"


def _claim(row: Corrected) -> str:
    if row.judged.verdict in ("better", "worse"):
        return f"{row.judged.verdict} than"
    return "as good as" if row.correction.delta < 0 else "no better than"
