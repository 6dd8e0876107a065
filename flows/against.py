"""Takes an earlier run's scores as what each subject of a new run is compared with."""

from typing import Any

from worthit.runtime.definition import plan_briefs
from worthit.runtime.plan import RunPlan
from worthit.runtime.progress import current_progress
from worthit.spec.errors import InputError
from worthit.warehouse.setup import Setup, shared_tasks


class Incomparable(InputError):
    """Nothing has been spent."""


def earlier_scores(plan: RunPlan, earlier: Setup) -> dict[str, Any]:
    """They are stored with the new run, so that its verdicts outlast the earlier one."""
    run_id, judges = earlier.facts.run["run_id"], sorted(plan.judges)
    if earlier.judge != (judge := ", ".join(judges) or "checks"):
        raise Incomparable(
            f"Run {run_id} was judged by {earlier.judge}, but this benchmark uses {judge}, so their scores can't be"
            " compared. Re-judge it with --promote, or name another run."
        )
    shared = shared_tasks(earlier.briefs, plan_briefs(plan))
    found = {subject.name: earlier.facts.task_means(subject.name, shared) for subject in plan.subjects}
    if not (scores := {subject: means for subject, means in found.items() if means}):
        raise Incomparable(f"Run {run_id} has no score for any of these subjects on these tasks. Name another run.")
    if new := [subject for subject in found if subject not in scores]:
        current_progress().note(
            f"Run {run_id} has no scores for {', '.join(new)}, so a regression can't be detected for them."
        )
    return {"run_id": run_id, "judges": judges, "scores": scores}
