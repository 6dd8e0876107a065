"""Re-judges many runs, under one ceiling."""

from worthit.flows.rejudge import Rejudging
from worthit.report.run.rejudged import RejudgedRuns
from worthit.runtime.progress import current_progress
from worthit.spec.errors import InputError, Interrupted


def rejudge_all(rejudgings: list[Rejudging], promote: bool) -> RejudgedRuns:
    """In turn. With batches, they go through their rounds side by side."""
    plan, trials = rejudgings[0].plan, sum(rejudging.trials for rejudging in rejudgings)
    is_side_by_side = plan.wants_batches and len(rejudgings) > 1

    def reports() -> RejudgedRuns:
        return RejudgedRuns(rejudging.report for rejudging in rejudgings if rejudging.report)

    def claimed_usd(rejudging: Rejudging) -> float:
        """Each may be resumed by itself, so while they wait side by side, their ceilings have to add up to one."""
        if rejudging.report:
            is_waiting = rejudging.report.judging_stop_reason == "waiting"
            return max(rejudging.spent_usd, rejudging.ceiling_usd if is_waiting else 0)
        return (plan.settings.max_cost_usd or 0) * rejudging.trials / trials if is_side_by_side else 0

    def go_on(chosen: list[Rejudging], *bearable: str, leaves_batches: bool = False) -> bool:
        """False once one has stopped for another reason than these."""
        for rejudging in chosen:
            others_usd = sum(claimed_usd(other) for other in rejudgings if other is not rejudging)
            report = rejudging.run(promote=promote, others_usd=others_usd, leaves_batches=leaves_batches)
            if report.judging_stop_reason not in (None, *bearable):
                return False
        return True

    def stopped_by(reason: str) -> list[Rejudging]:
        return [each for each in rejudgings if each.report and each.report.judging_stop_reason == reason]

    try:
        waiting = rejudgings if is_side_by_side else []
        while waiting and go_on(waiting, "waiting", "budget", leaves_batches=True) and plan.waits:
            if not (waiting := stopped_by("waiting")):
                go_on(stopped_by("budget"))  # Those whose share was too small get what the others have left.
        if not is_side_by_side:
            go_on(rejudgings)
    except Interrupted:
        raise Interrupted(reports()) from None
    except InputError:
        for report in (report for report in reports() if report.open_batches):
            current_progress().note(f"Run {report.run_id} has open batches. {report.next_steps[0].in_words()}")
        raise
    finally:
        if 0 < (done := len(reports())) < len(rejudgings):
            current_progress().note(f"Stopped at run {done} of {len(rejudgings)}; the older ones were not re-judged.")
    return reports()
