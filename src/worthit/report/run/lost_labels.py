"""Labels that the subject to use has missed every time, but on too few tasks for a verdict."""

from worthit.spec.listing import first_few
from worthit.stages.rank import Ranked
from worthit.stages.rank.slices import LABEL
from worthit.stats.levels import PASS_MARK

FEWEST_TASKS = 2


def lost_labels(ranked: Ranked) -> str | None:
    decision = ranked.decision
    rows = [row for row in ranked.comparisons if (row.family, row.subject) == (LABEL, decision.subject)]
    lost = [row for row in rows if row.mean == 0 and (row.reference_mean or 0) > PASS_MARK]
    lost = sorted((row for row in lost if row.tasks >= FEWEST_TASKS), key=lambda row: -row.tasks)
    if decision.action != "use" or not lost:
        return None
    names = first_few([f"{row.bucket} ({row.tasks:,} tasks)" for row in lost], 3)
    return f"But unlike {decision.reference}, it missed every task of {names}, so test more of those first."
