"""A search's candidates, and bounds on its calls and cost, worked out without calling anything."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from worthit.flows.batch_estimate import WAVES, waves_for
from worthit.flows.dry_run import estimate
from worthit.flows.estimator import Estimator, total
from worthit.flows.log_preview import recipients
from worthit.flows.optimize.plan import SearchPlan
from worthit.patterns import default_registry
from worthit.report.run.batch_estimate import BatchEstimate, Route
from worthit.report.run.bounds import Bounds, Spender
from worthit.report.run.dry_run import DryRun
from worthit.runtime.subjects import PythonSubject, resolve
from worthit.spec.figures import counted, listed
from worthit.spec.search import MOST_FINALISTS

_FINALISTS = "the finalists"
_KINDS = ("subjects", "simulated_users", "judges")


def estimate_search(planned: SearchPlan, remote: str | None) -> DryRun:
    """At the least, the first round drops every candidate. At the most, none is dropped and each finalist does all."""
    plan, search = planned.run, planned.search
    baseline, fresh = planned.subject(search.baseline), plan.tasks.keys() - search.task_ids
    finalist = dataclasses.replace(_most_expensive(planned), name=_FINALISTS)
    settings = plan.settings.model_copy(update={"until_clear": False})

    def part(task_ids: Collection[str], subjects: Sequence[PythonSubject], *, has_pilot: bool = True) -> DryRun:
        tasks = {task_id: plan.tasks[task_id] for task_id in task_ids}
        own = dataclasses.replace(plan, settings=settings, tasks=tasks, subjects=subjects)
        return estimate(own, with_doubts=False, has_pilot=has_pilot)

    least, searching = (part(task_ids, plan.python_subjects) for task_ids in (search.rounds[0], search.task_ids))
    # A proposed candidate is first tried on a task or two.
    probing = (
        part(search.rounds[0][:2], [baseline, *map(planned.subject, search.proposed)]) if search.proposed else None
    )
    confirming = part(fresh, [baseline, *[finalist] * MOST_FINALISTS], has_pilot=False)
    most = [searching, confirming, *filter(None, [probing])]
    spenders = {
        kind: list(_between(getattr(least, kind), [it for run in most for it in getattr(run, kind)])) for kind in _KINDS
    }
    return searching.model_copy(
        update=spenders
        | dict(total(itertools.chain(*spenders.values())))
        | {
            "tasks": len(plan.tasks),
            "categories": Counter(task.category for task in plan.tasks.values()),
            "trials": searching.trials + confirming.trials,
            "search": " ".join(_in_words(planned)),
            "batches": _with_batches(planned, least, searching, confirming, probing),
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


def _with_batches(
    planned: SearchPlan, least: DryRun, searching: DryRun, confirming: DryRun, probing: DryRun | None
) -> BatchEstimate | None:
    first, search = least.batches, searching.batches
    if not (first and search):
        return None
    routes = []
    for kind in _KINDS:
        batched = [*_routes(searching, kind), *_routes(confirming, kind)]
        probes = getattr(probing, kind) if probing else []  # They go the ordinary way.
        for spender in _between(_routes(least, kind), [*batched, *probes]):
            own = [it for it in batched if it.name == spender.name and spender.model in (it.model, None)]
            most = {"max_rounds": max(it.max_rounds for it in own), "is_batched": any(it.is_batched for it in own)}
            routes.append(own[0].model_copy(update=dict(spender) | most))
    # The finalists are tested one after the other, and any candidate may be one.
    steps = max(search.max_rounds, confirming.batches.max_rounds if confirming.batches else 0)
    rounds, waves = len(planned.search.rounds), waves_for(confirming.tasks)
    note = (
        f"The search has up to {counted(rounds, 'part')}. Then each finalist is tested in up to"
        f" {counted(waves, 'wave')}. Each part and each wave takes the rounds of its steps. {WAVES}"
    )
    return BatchEstimate(
        **dict(total(routes)),
        routes=routes,
        min_rounds=first.min_rounds,
        max_rounds=rounds * search.max_rounds + MOST_FINALISTS * waves * steps,
        notes=[note, *search.notes] if steps else [],
    )


def _routes(part: DryRun, kind: str) -> list[Route]:
    """Those of one kind of spender."""
    if not part.batches:
        ordinary = {"is_batched": False, "reason": None, "min_rounds": 0, "max_rounds": 0}
        return [Route(**dict(spender) | ordinary) for spender in getattr(part, kind)]
    kinds = [own for own in _KINDS for _ in getattr(part, own)]
    return [route for own, route in zip(kinds, part.batches.routes, strict=True) if own == kind]


def _between(least: Sequence[Spender], most: Sequence[Spender]) -> Iterator[Spender]:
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
