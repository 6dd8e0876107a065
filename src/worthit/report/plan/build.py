"""Works out a plan from a run's stored rows, and puts it in words."""

from collections.abc import Callable, Iterator, Mapping

from worthit.report.plan import Design, Plan, PlannedComparison, Settlement, chance
from worthit.spec import figures
from worthit.spec.errors import InputError
from worthit.spec.figures import counted
from worthit.stages.checklist.sweep import TASKS_FOR_ONE_RUN
from worthit.stages.rank import Ranked, rank
from worthit.stages.rank.planning import block_cost, planned_tests, tasks_to_settle
from worthit.stats.levels import EQUAL_WITHIN
from worthit.stats.power import FINEST_DIFFERENCE, PlannedTest, runs_needed, tasks_needed
from worthit.warehouse.read_facts import count_graded, read_facts
from worthit.warehouse.store import Store

_USUAL_RUNS = (1, 3, 5, 10)


def build_plan(store: Store, run_id: str, judging_id: str, detect: float, power: float) -> Plan:
    if not FINEST_DIFFERENCE <= detect < 1:
        raise InputError(
            f"detect is {detect:g}, but must be a difference in score from {FINEST_DIFFERENCE} to under 1."
        )
    if not 0 < power < 1:
        raise InputError(f"power is {power:g}, but must be a probability between 0 and 1, such as 0.8.")
    facts = read_facts(store, run_id, judging_id)
    if facts.monitor:
        raise InputError(
            f"Run {run_id} stops when its answer is clear, and a plan needs a run of a fixed size."
            f" `{facts.command('report')}` says how many more tasks each open comparison needs."
        )
    ranked = rank(facts)
    pairs, cost = planned_tests(ranked), block_cost(facts, count_graded(store, run_id, judging_id))
    comparisons = list(pairs.values())
    tasks = facts.trials["task_id"].n_unique()
    runs = max(1, round(facts.whole_blocks / tasks))

    def design(tasks: int, runs: int) -> Design:
        usd = None if cost.usd is None else round(cost.usd * tasks * runs, 9)
        return Design(tasks=tasks, runs=runs, trials=tasks * runs * facts.subjects.height, cost_usd=usd)

    # A sweep of one repetition fails its checklist on fewer tasks.
    for_one_run = 0 if facts.has_sides else TASKS_FOR_ONE_RUN
    is_split = all(comparison.noise.repetition_variance is not None for comparison in comparisons)
    designs = {
        count: design(max(tasks_needed(comparisons, detect, power, count), for_one_run * (count == 1)), count)
        for count in sorted({runs, *_USUAL_RUNS} if is_split else {runs})
    }
    enough_runs = runs_needed(comparisons, detect, power) if is_split else None
    same_tasks = design(tasks, max(enough_runs, 1 + (tasks < for_one_run))) if enough_runs else None
    is_futile = is_split and any(comparison.is_beyond_repetitions(detect, power) for comparison in comparisons)
    rows = [_row(*pair, comparison, detect, power, runs) for pair, comparison in pairs.items()]
    plan = Plan(
        run_id=run_id,
        judging_id=judging_id,
        name=facts.run["name"],
        detect=detect,
        power=power,
        tasks=tasks,
        groups=facts.tasks.join(facts.trials, on="task_id", how="semi")["group"].n_unique(),
        runs=runs,
        detectable=max((row.detectable for row in rows), key=lambda difference: difference or 1),
        is_enough=all(test.power(detect, test.noise.units, test.noise.runs) >= power for test in comparisons),
        needed=designs[runs],
        same_tasks=same_tasks,
        can_repetitions_help=True if same_tasks else False if is_futile else None,
        good_enough=_settlement(ranked, power, runs, design, cost.is_partial),
        designs=list(designs.values()),
        comparisons=rows,
        is_cost_partial=cost.is_partial,
        advice="",
        warnings=[*_warnings(ranked, pairs, detect), *store.notes],
    )
    return plan.model_copy(update={"advice": " ".join(_next_steps(plan, is_split))})


def _row(
    subject: str, reference: str, comparison: PlannedTest, detect: float, power: float, runs: int
) -> PlannedComparison:
    noise = comparison.noise
    return PlannedComparison(
        subject=subject,
        reference=reference,
        family_size=comparison.family_size,
        task_variance=noise.task_variance,
        repetition_variance=noise.repetition_variance,
        task_share=None if noise.task_variance is None or not noise.variance else noise.task_variance / noise.variance,
        detectable=comparison.detectable(power),
        tasks_needed=tasks_needed([comparison], detect, power, runs),
    )


def _settlement(
    ranked: Ranked, power: float, runs: int, design: Callable[[int, int], Design], is_partial: bool
) -> Settlement | None:
    facts = ranked.facts
    if facts.is_of_agents or not (hopeful := ranked.decision.settle_first):
        return None
    subject = hopeful.subject
    tasks, is_as_good = tasks_to_settle(ranked.comparisons, subject, facts.run["margin"], power, runs)
    if tasks is None:
        sentence = f"{subject} is too close to the margin for any practical run to show whether it is good enough."
        return Settlement(subject=subject, needed=None, sentence=sentence)
    needed = design(max(tasks, TASKS_FOR_ONE_RUN * (runs == 1)), runs)
    supposing = "it is truly as good as the best" if is_as_good else "its gap to the best stays as it is"
    sentence = (
        f"Settling whether {subject} is good enough takes {counted(needed.tasks, 'task')} with"
        f" {counted(runs, 'repetition')}, {_price(needed, is_partial)}, if {supposing}."
    )
    return Settlement(subject=subject, needed=needed, sentence=sentence)


def _price(design: Design, is_partial: bool) -> str:
    if design.cost_usd is None:
        return "at an unknown cost"
    if not design.cost_usd:
        return "at no cost"
    return f"for {'at least' if is_partial else 'about'} {figures.usd(design.cost_usd)}"


def _next_steps(plan: Plan, is_split: bool) -> Iterator[str]:
    reach = "no difference" if plan.detectable is None else f"a difference of {plan.detectable:.3f}"
    size = f"{counted(plan.runs, 'repetition')} of {counted(plan.tasks, 'task')}"
    yield f"With {size}, this run could have detected {reach} with {chance(plan.power)} power."
    if plan.is_enough:
        yield f"That is enough for {plan.detect:g}."
        return
    needed = f"{counted(plan.needed.tasks, 'task')} with {counted(plan.runs, 'repetition')}"
    yield f"Detecting {plan.detect:g} takes {needed}, {_price(plan.needed, plan.is_cost_partial)}."
    if plan.same_tasks:
        price = _price(plan.same_tasks, plan.is_cost_partial)
        yield f"Or keep these tasks and give them {counted(plan.same_tasks.runs, 'repetition')}, {price}."
    elif plan.can_repetitions_help is False:
        yield "More repetitions can't help: there are too few tasks."
    elif is_split:
        yield "More repetitions alone may not be enough: there are too few tasks to tell."
    else:
        yield (
            "Whether repetitions would help is unknown: at least 2 repetitions are needed to separate their"
            " variance from the variance between tasks."
        )


def _warnings(ranked: Ranked, pairs: Mapping[tuple[str, str], PlannedTest], detect: float) -> Iterator[str]:
    facts = ranked.facts
    if (groups := facts.tasks["group"].n_unique()) < facts.tasks.height:
        yield (
            f"The {facts.tasks.height:,} tasks form {counted(groups, 'group')}, and the plan is for new groups of the"
            " same size. More tasks in the same groups would help much less."
        )
    is_saving = any(row.is_cheaper for row in ranked.overall().values())
    if len(facts.overall) == 1:
        yield (
            "There is only one subject, so the plan is for comparing it with a rerun of itself. Comparing it with a"
            " different subject will need more data."
        )
    elif facts.baseline not in facts.overall:
        yield "There is no baseline, so the plan is for comparing each subject with the best one."
    elif (score := facts.overall[facts.baseline]["mean"]) + detect > 1 + EQUAL_WITHIN and not is_saving:
        yield f"The baseline scores {figures.score(score)}, so nothing can gain {detect:g} on it. Use harder tasks."
    if flat := list(dict.fromkeys(subject for (subject, _), test in pairs.items() if test.noise.never_varied)):
        yield (
            f"The difference never varied for {figures.listed(flat)}, so its variance can't be estimated. The plan"
            " assumes that a difference would come from whole tasks turning from fail to pass."
        )
    if facts.whole_blocks < facts.planned_blocks:
        yield (
            f"Only {facts.whole_blocks:,} of {facts.planned_blocks:,} blocks are complete, and the plan is based on"
            " those."
        )
