"""A search's candidates, and bounds on its calls and cost, worked out without calling anything."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from worthit.flows.dry_run import estimate
from worthit.flows.estimator import Estimator, total
from worthit.flows.log_preview import recipients
from worthit.flows.optimize.plan import SearchPlan
from worthit.patterns import default_registry
from worthit.report.run.dry_run import Bounds, DryRun, Spender
from worthit.runtime.subjects import PythonSubject, resolve
from worthit.spec.figures import counted, listed
from worthit.spec.search import MOST_FINALISTS

_FINALISTS = "the finalists"


def estimate_search(planned: SearchPlan, remote: str | None) -> DryRun:
    """At the least, the first round drops every candidate. At the most, none is dropped and each finalist does all."""
    plan, search = planned.run, planned.search
    baseline, fresh = planned.subject(search.baseline), plan.tasks.keys() - search.task_ids
    finalist = dataclasses.replace(_most_expensive(planned), name=_FINALISTS)
    settings = plan.settings.model_copy(update={"until_clear": False})

    def part(task_ids: Collection[str], subjects: Sequence[PythonSubject]) -> DryRun:
        tasks = {task_id: plan.tasks[task_id] for task_id in task_ids}
        return estimate(dataclasses.replace(plan, settings=settings, tasks=tasks, subjects=subjects), with_doubts=False)

    least, searching = (part(task_ids, plan.python_subjects) for task_ids in (search.rounds[0], search.task_ids))
    # A proposed candidate is first tried on a task or two.
    probing = (
        part(search.rounds[0][:2], [baseline, *map(planned.subject, search.proposed)]) if search.proposed else None
    )
    confirming = part(fresh, [baseline, *[finalist] * MOST_FINALISTS])
    most = [searching, confirming, *filter(None, [probing])]
    spenders = {
        kind: list(_between(getattr(least, kind), [it for run in most for it in getattr(run, kind)]))
        for kind in ("subjects", "simulated_users", "judges")
    }
    return searching.model_copy(
        update=spenders
        | dict(total(itertools.chain(*spenders.values())))
        | {
            "tasks": len(plan.tasks),
            "categories": Counter(task.category for task in plan.tasks.values()),
            "trials": searching.trials + confirming.trials,
            "search": " ".join(_in_words(planned)),
            "recipients": recipients(dataclasses.replace(plan, subjects=[*plan.subjects, finalist]), remote),
            "assumptions": [*planned.doubts, *searching.assumptions],
            "problems": [*planned.problems, *searching.problems],
        }
    )


def _most_expensive(planned: SearchPlan) -> PythonSubject:
    """Of the set-ups that could become a finalist."""
    search, estimator = planned.search, Estimator(planned.run.settings)
    task = planned.run.tasks[search.rounds[0][0]]

    def most_usd(subject: PythonSubject) -> float:
        bound = estimator.solving(subject, task).max_cost_usd
        return float("inf") if bound is None else bound

    setups = list(map(planned.subject, search.candidates))
    if search.cascades:
        member = max(map(planned.subject, search.cascades.members), key=most_usd).spec
        cascade = search.cascades.subject(_FINALISTS, member, member, planned.subject(search.baseline).spec)
        setups.append(resolve(cascade, default_registry()))
    return max(setups, key=most_usd)


def _between(least: list[Spender], most: list[Spender]) -> Iterator[Spender]:
    nothing = Bounds(min_calls=0, max_calls=0, min_cost_usd=0, max_cost_usd=0)
    for name, model in dict.fromkeys((it.name, it.model) for it in most):
        low = next((it for it in least if (it.name, it.model) == (name, model)), nothing)
        high = total(it for it in most if (it.name, it.model) == (name, model))
        bounds = dict(high) | {"min_calls": low.min_calls, "min_cost_usd": low.min_cost_usd}
        yield Spender(name=name, model=None if name == _FINALISTS else model, **bounds)


def _in_words(planned: SearchPlan) -> Iterator[str]:
    search = planned.search
    source = ", which come from the price list" * bool(search.proposed)
    yield f"The baseline is {search.baseline}. The candidates are {listed(search.own_candidates)}{source}."
    if search.cascades:
        twice = ', and a name that ends in "again" is a second sample for those' * bool(search.cascades.resamples)
        yield f"Cascades are scored from their outputs{twice}."
    else:
        yield str(planned.without_cascades)
    fresh = len(planned.run.tasks) - len(search.task_ids)
    yield (
        f"The search uses up to {counted(len(search.task_ids), 'task')}. Then up to {MOST_FINALISTS} finalists are"
        f" tested on the other {fresh:,}. Each stops when its answer is clear, usually far below the upper bound."
    )
