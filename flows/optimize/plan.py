"""Turns a benchmark into the plan of a search, and says before any spending what would make it pointless."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

from worthit.flows import readiness
from worthit.flows.log_preview import unknown_costs
from worthit.flows.optimize.cascades import NoCascades, cascades_of
from worthit.flows.optimize.proposals import propose
from worthit.flows.optimize.rounds import split
from worthit.flows.sweep import plan_sweep
from worthit.models.logged_cost import LoggedCosts
from worthit.models.price_list import provider_of
from worthit.models.pricing import Prices
from worthit.patterns import default_registry
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PythonSubject, resolve
from worthit.spec.benchmark import Benchmark
from worthit.spec.errors import InputError
from worthit.spec.groups import groups_of
from worthit.spec.logged import as_named
from worthit.spec.search import Search
from worthit.spec.subject import SINGLE_GENERATOR
from worthit.stages.rank.costs import MOST_UNKNOWN
from worthit.stats.monitor import seeded_order


@dataclass(frozen=True)
class SearchPlan:
    run: RunPlan
    search: Search
    doubts: list[str]
    """What doesn't keep it from running."""
    without_cascades: str | None
    """Why it considers none."""
    problems: list[str]
    """What keeps it from running, beside what would keep any sweep from it."""

    def subject(self, name: str) -> PythonSubject:
        return next(subject for subject in self.run.python_subjects if subject.name == name)


def plan_search(benchmark: Benchmark, max_latency_s: float | None, *, allow_unsandboxed: bool = False) -> SearchPlan:
    # A new task tells more than a repetition does, and a control costs as much as its pattern.
    benchmark = benchmark.changed("The options", until_clear=True, runs=1).model_copy(update={"equal_cost": None})
    whole, proposed = _with_candidates(benchmark)
    plan = _with_a_named_baseline(plan_sweep(whole, allow_unsandboxed=allow_unsandboxed).with_order())
    baseline = next(subject for subject in plan.python_subjects if subject.name == plan.baseline)
    order = seeded_order(groups_of(list(plan.tasks.values())), plan.settings.order_seed)
    rounds, doubt = split(order, plan.settings.margin)
    untimed = readiness.latency_problems(plan, "--max-latency") if max_latency_s else []
    if problems := [*_cost_problems(plan, baseline), *untimed]:
        raise InputError("\n".join(problems))
    try:
        cascades, without_cascades = cascades_of(plan, baseline), None
    except NoCascades as cause:
        cascades, without_cascades = None, f"No cascade is considered, because {cause}."
    by_name = {subject.name: subject for subject in plan.python_subjects}
    again = [_renamed(by_name[name], new) for name, new in (cascades.resamples if cascades else {}).items()]
    subjects = [*plan.subjects, *(dataclasses.replace(subject, kind="resample") for subject in again)]
    search = Search(
        baseline=baseline.name,
        rounds=rounds,
        max_latency_s=max_latency_s,
        proposed=proposed,
        cascades=cascades,
        candidates=[subject.name for subject in subjects if subject is not baseline],
    )
    doubts = [*readiness.doubts(plan), *filter(None, [doubt])]
    run = dataclasses.replace(plan, subjects=subjects, search_patterns=default_registry())
    return SearchPlan(
        run, search, doubts, without_cascades, list(_unnamed_provider(benchmark, baseline)) if proposed else []
    )


def _with_candidates(benchmark: Benchmark) -> tuple[Benchmark, list[str]]:
    """Also returns the names of those that it has proposed."""
    subjects = benchmark.all_subjects()
    is_default = benchmark.baseline is True and not (
        benchmark.has_logged_answers or "model" in benchmark.model_fields_set
    )
    if is_default or not any(subject.is_baseline for subject in subjects):
        raise InputError(
            "The benchmark doesn't say what you run today. Set `model` to that model, or `baseline` to the name of that"
            " subject."
        )
    if len(subjects) > 1:
        return benchmark, []
    proposals = propose(subjects[0], benchmark.briefed_tasks(), benchmark)
    added = {"subjects": [*benchmark.subjects, *proposals.subjects], "models": proposals.models | benchmark.models}
    return benchmark.model_copy(update=added), [subject.label for subject in proposals.subjects]


def _unnamed_provider(benchmark: Benchmark, baseline: PythonSubject) -> Iterator[str]:
    """Most logs give only a model's name. A cloud or a gateway may have served it, so its maker never had the data."""
    named = [*benchmark.models, *benchmark.judge_model, *[benchmark.model] * ("model" in benchmark.model_fields_set)]
    model = as_named(str(baseline.model), named)
    if baseline.spec.is_logged and (provider := provider_of(model)) not in map(provider_of, named):
        yield (
            f"The proposed candidates would send the logged calls to {provider}, which the benchmark doesn't name. To"
            f" allow that, add `model: {model}` to it. If another provider served the calls, list its models."
        )


def _with_a_named_baseline(plan: RunPlan) -> RunPlan:
    """The answer says which model to ask, so a plain call goes by its model's name."""
    if plan.baseline != SINGLE_GENERATOR:
        return plan
    baseline = next(subject for subject in plan.python_subjects if subject.name == SINGLE_GENERATOR)
    if (name := str(baseline.model).rpartition("/")[2]) in {subject.name for subject in plan.subjects}:
        return plan
    subjects = [_renamed(baseline, name, is_baseline=True) if it is baseline else it for it in plan.subjects]
    return dataclasses.replace(plan, subjects=subjects, settings=plan.settings.model_copy(update={"baseline": name}))


def _renamed(subject: PythonSubject, name: str, *, is_baseline: bool = False) -> PythonSubject:
    return resolve(subject.spec.model_copy(update={"name": name, "is_baseline": is_baseline}), default_registry())


def _cost_problems(plan: RunPlan, baseline: PythonSubject) -> Iterator[str]:
    prices = Prices(plan.settings.models)
    for model in dict.fromkeys(model for subject in plan.python_subjects for model, _ in subject.models):
        if not prices[model].is_known:
            yield f"{model} has no known price, so its cost can't be compared. {_how_to_price(model)}"
    if baseline.models and all(prices[model].is_free for model, _ in baseline.models):
        yield f"{baseline.name} costs nothing, so nothing is cheaper. {_how_to_price(baseline.models[0][0])}"
    if baseline.spec.is_logged:
        costs, calls = LoggedCosts(plan.settings.models), [task.logged for task in plan.tasks.values() if task.logged]
        if sum(costs.usd(call) is None for call in calls) > MOST_UNKNOWN * len(calls):
            yield from unknown_costs(calls, plan)


def _how_to_price(model: str) -> str:
    return f"Give the price in USD per million tokens, as `--price {model}=INPUT,OUTPUT`."
