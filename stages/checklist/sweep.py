"""The checks of a sweep."""

from collections.abc import Callable

import polars as pl

from worthit.spec import figures
from worthit.spec.agent_subject import WAYS_IN
from worthit.spec.figures import counted
from worthit.spec.logged import LOGGED
from worthit.spec.model_settings import LOCAL_PREFIX
from worthit.stages.checklist.finding import Finding, how_to_finish
from worthit.stages.checklist.readable import readable
from worthit.stages.rank.costs import LIKE_COST, control_ratio, costs_of
from worthit.stats.levels import EQUAL_WITHIN, Status
from worthit.stats.monitor import Monitor
from worthit.stats.probes import by_position, goes_by_position
from worthit.warehouse.facts import Facts
from worthit.warehouse.setup import models_of

TASKS_FOR_ONE_RUN = 30
TOLERATED_SHARE = 0.05
CEILING_SCORE, FLOOR_SCORE = 0.95, 0.05

_LIMITER_WORDS = {
    "cut_off": "cut off at the token limit",
    "too_large": "past the size limit for an output",
    "filtered": "filtered",
    "empty": "empty",
    "timeout": "past the time limit",
    "calls": "past the call limit",
    "budget": "past the budget",
    "turns": "past the turn cap",
}
_LIMITER_REMEDIES = {
    "cut_off": "Raise `max_tokens` in the model's `params`.",
    "too_large": "Have the agent give only its answer. A command can print its log to stderr.",
    "timeout": "Raise the time limit.",
    "calls": "Raise `max_calls`.",
    "budget": "Raise --budget.",
    "turns": "Raise the agent's limit on turns.",
}


def repetitions(facts: Facts) -> Finding:
    """Counts the repetitions that were finished, not those that were asked for."""
    if facts.monitor:
        return Finding(
            "pass", f"{counted(facts.run['repetitions'], 'repetition')} of each task. A sequential test needs no more."
        )
    tasks = facts.trials["task_id"].n_unique()
    runs, wanted = facts.whole_blocks // max(1, tasks), facts.run["min_runs"]
    done = f"{counted(runs, 'repetition')} of {counted(tasks, 'task')}"
    more = "Import results with more repetitions." if facts.run["kind"] == "import" else f"Use --runs {max(2, wanted)}."
    if facts.agreement and facts.agreement.tasks > facts.tasks["is_agreement"].sum():
        more = "Label more calls, or leave out `labels` to decide by agreement."
    if facts.whole_blocks < facts.planned_blocks:
        planned_enough = facts.run["repetitions"] >= wanted
        more = (_how_to_complete(facts) if planned_enough else how_to_finish(facts)) or more
    if runs <= 1 and tasks < TASKS_FOR_ONE_RUN:
        return Finding("fail", f"{done} is not enough to tell a real difference from chance.", more)
    return Finding("warn", f"{done}, fewer than {wanted}.", more) if runs < wanted else Finding("pass", f"{done}.")


def _how_to_complete(facts: Facts) -> str | None:
    if facts.run["kind"] == "import":
        return None
    return how_to_finish(facts) or "Resume the run to try the rest again."


def complete(facts: Facts) -> Finding:
    remedy = _how_to_complete(facts) or "Import results in which every subject has the same tasks."
    if facts.search and facts.monitor:  # Whatever is unfinished, to keep the baseline is safe.
        if facts.search.is_searching or facts.monitor.unfinished:
            return Finding("warn", "The search, or the test of a finalist, has not ended.", remedy)
        return Finding("pass", "The search has ended, and so has the test of each finalist that was needed.")
    if facts.monitor:
        return _settled(facts.monitor, bool(facts.overall), remedy)
    whole, planned = facts.whole_blocks, facts.planned_blocks
    if not whole:
        return Finding("fail", "No task was finished and judged for all subjects.", remedy)
    if whole < planned:
        return Finding(
            "warn",
            f"Only {whole:,} of {planned:,} blocks are complete (a block is one repetition of a task by all subjects)."
            " The means leave out the rest.",
            remedy,
        )
    return Finding("pass", f"{whole:,} of {planned:,} blocks are complete.")


def _settled(monitor: Monitor, has_scores: bool, remedy: str) -> Finding:
    if not (has_scores and any(contest.read for contest in monitor.contests)):
        return Finding("fail", "No task was finished and judged for both sides of a comparison.", remedy)
    comparisons = counted(len(monitor.awaited), "comparison")
    if monitor.unfinished:
        return Finding(
            "warn",
            f"{len(monitor.unfinished):,} of {comparisons} ended without a clear verdict before all tasks were run.",
            remedy,
        )
    return Finding("pass", "Every comparison continued until it had a clear verdict or ran out of tasks.")


def judged(facts: Facts) -> Finding:
    if unscored := facts.trials["score"].null_count():
        is_lost = facts.run["kind"] == "import" and not facts.can_judge_again
        remedy = "Fix them in the tool that made the results." if is_lost else "Resume the run to judge them again."
        return _by_share(unscored, facts, "got no valid verdict", how_to_finish(facts) or remedy)
    return Finding("pass", "Every trial has a score.")


def limiter(facts: Facts) -> Finding:
    hits = facts.trials["limiter"].drop_nulls().value_counts().sort("limiter")
    if hits.is_empty():
        return Finding("pass", "No trial was cut off, filtered, empty or past a limit.")
    kinds = ", ".join(f"{count:,} {_LIMITER_WORDS.get(kind, kind)}" for kind, count in hits.iter_rows())
    remedy = _LIMITER_REMEDIES.get(hits.sort("count")["limiter"][-1], "Read those outputs to find the cause.")
    found = _by_share(int(hits["count"].sum()), facts, f"hit a limit: {kinds}", remedy)
    # A limit that only a finalist hits counts against it, and would be deployed with it.
    of_baseline = facts.trials.filter(subject=facts.baseline or "")["limiter"]
    is_harmless = facts.search and of_baseline.count() <= TOLERATED_SHARE * len(of_baseline)
    return found._replace(status="warn") if is_harmless else found


def errors(facts: Facts) -> Finding:
    raised = facts.trials.filter(pl.col("status") == "failed", pl.col("limiter").is_null())["subject"]
    if raised.is_empty():
        return Finding("pass", "No subject raised an error.")
    counts = raised.value_counts().sort("subject").iter_rows()
    where = ", ".join(f"{subject} in {counted(count, 'trial')}" for subject, count in counts)
    return Finding("warn", f"Errors were scored 0: {where}.", "Fix the errors, and run the benchmark again.")


def baseline(facts: Facts) -> Finding:
    if facts.baseline:
        return Finding("pass", f"Deltas are against {facts.baseline}.")
    return Finding("warn", "There is no baseline, so there are no verdicts.", "Name one with --baseline.")


def distinct_judge(facts: Facts) -> Finding:
    if not facts.judging["judge_models"]:
        return Finding("pass", "No model was used as a judge.")
    if shared := own_judges(facts):
        return Finding(
            "warn",
            f"The judge {', '.join(shared)} is also a subject's model, and may favour its own answers.",
            "Judge the run again with another --judge-model.",
        )
    return Finding("pass", "The judge is a different model from every subject.")


def orders(facts: Facts) -> Finding | None:
    if not facts.pairs or not (rate := by_position(facts.pairs.orders)).cases:
        return None
    words = f"In {figures.percent(rate.value)} of {counted(rate.cases, 'pair')}, the judge's pick followed the order."
    if (rate.value or 0) <= rate.tolerated:
        return Finding("pass", words)
    status: Status = "fail" if goes_by_position(rate) else "warn"
    remedy = "Judge the run again with another --judge-model, or say in `pairwise` what better means."
    return Finding(status, f"{words} Those count as ties, which can hide a difference.", remedy)


def own_judges(facts: Facts) -> list[str]:
    """By the last part of the id, since a router may serve the same model under another prefix."""
    models = {model.rpartition("/")[2] for row in facts.subjects.to_dicts() for model in models_of(row)}
    return [judge for judge in facts.judging["judge_models"] if judge.rpartition("/")[2] in models]


def priced(facts: Facts) -> Finding:
    if unpriced := int(facts.spend["unpriced_calls"].sum()):
        calls = counted(int(facts.spend["calls"].sum()), "call")
        if facts.is_of_agents:
            remedy = "Use --meter."
        elif facts.caveats.unpriced_models:
            remedy = "If a model has no price, add --price MODEL=INPUT,OUTPUT. Interrupted calls report no cost."
        else:
            remedy = "Compare scores only, or import results that have costs."
        return Finding("warn", f"The cost of {unpriced:,} of {calls} is unknown.", remedy)
    return Finding("pass", "Every call's cost is known.")


def metered(facts: Facts) -> Finding | None:
    if not any(kind in WAYS_IN for kind in facts.kinds.values()):
        return None
    unmetered = [row for row in facts.subject_calls if row["model"] is None]
    unknown = [
        f"{row['subject']} answered {counted(silent, 'time')} without a metered call, at an unknown cost."
        for row in unmetered
        if (silent := row["calls"] - row["priced_calls"])
    ]
    declared = [
        f"The cost of {row['subject']} is self-declared, not measured." for row in unmetered if row["priced_calls"]
    ]
    if not unmetered:
        return Finding("pass", "The cost of every agent was measured from its calls.")
    return Finding("warn", " ".join(unknown + declared), "Have the agent send its model calls through the meter.")


def model_size(facts: Facts) -> Finding | None:
    """Models that run inside worthit are tiny, and such a judge can only pick the likelier of Yes and No."""
    solvers = any(model.startswith(LOCAL_PREFIX) for row in facts.subjects.to_dicts() for model in models_of(row))
    judges = any(model.startswith(LOCAL_PREFIX) for model in facts.judging["judge_models"])
    doubts = [
        *["The subjects run on a small local model, so the result says little about larger ones."] * solvers,
        *["The judge is a small local model, which often misgrades."] * judges,
    ]
    return Finding("warn", " ".join(doubts), "Use the models that you will deploy.") if doubts else None


def headroom(facts: Facts) -> Finding | None:
    if facts.search and not facts.overall:
        return None
    if not facts.overall:
        return Finding("warn", "There are no scores yet.", _how_to_complete(facts) or "Import results with scores.")
    if facts.kinds.get(facts.baseline or "") == LOGGED and facts.tasks["is_agreement"].all():
        return Finding("pass", "The logged answers agree with themselves, so the question is what matches them.")
    means = {subject: row["mean"] for subject, row in facts.overall.items()}
    unfinished = how_to_finish(facts)
    if (score := means.get(facts.baseline or "", 0)) >= CEILING_SCORE - EQUAL_WITHIN and not facts.is_only_gated:
        # Even a part of a cost shows that the aim is to spend less.
        amount = "cost_usd" if costs_of(facts).unit == "cost" else "tokens"
        costs = dict(facts.trials.group_by("subject").agg(pl.col(amount).mean().fill_null(0)).iter_rows())
        if any(cost < costs.get(facts.baseline or "", 0) for cost in costs.values()):
            return Finding("pass", f"The baseline scores {score:.2f}, so the question is what matches it for less.")
        return Finding(
            "warn",
            f"The baseline scores {score:.2f}, which leaves little room to show a gain.",
            unfinished or "Add harder tasks.",
        )
    if max(means.values(), default=0) <= FLOOR_SCORE + EQUAL_WITHIN:
        return Finding(
            "warn",
            f"No subject scores over {FLOOR_SCORE}, so the tasks can't tell them apart.",
            unfinished or "Check the expected answers and rubrics, or add easier tasks.",
        )
    return Finding("pass", "The scores leave room for a difference.")


def data_quality(facts: Facts) -> Finding:
    if not facts.validations:
        return Finding("warn", "The stored rows have not been validated.", _how_to_complete(facts) or "Import again.")
    if failed := [row["expectation"] for row in facts.validations if not row["success"]]:
        return Finding(
            "fail", f"The stored rows fail these expectations: {'; '.join(failed)}.", "See the view `validations`."
        )
    return Finding("pass", f"All {len(facts.validations)} expectations on the stored rows are met.")


def equal_cost(facts: Facts) -> Finding | None:
    if not facts.settings.get("equal_cost"):
        return None
    if facts.controls.is_empty():
        return Finding(
            "warn", "There is no control, since the pilot did not measure a pattern's cost.", _how_to_complete(facts)
        )
    low, high = LIKE_COST
    unlike = [
        f"{row['control']} used {'an unknown multiple of' if ratio is None else f'{ratio:.2f}×'} what {row['subject']}"
        " did"
        for row in facts.controls.to_dicts()
        if (ratio := control_ratio(facts, row)) is None or not low <= ratio <= high
    ]
    if unlike:
        return Finding(
            "warn",
            f"A control should cost {low}–{high}× its pattern, but {'; '.join(unlike)}.",
            "Allow for that difference in cost when you compare them.",
        )
    return Finding("pass", f"Each control cost {low}–{high}× its pattern.")


def _by_share(count: int, facts: Facts, what: str, remedy: str) -> Finding:
    share = count / facts.trials.height
    status: Status = "fail" if share > TOLERATED_SHARE + EQUAL_WITHIN else "warn"
    return Finding(status, f"{count:,} of {facts.trials.height:,} trials ({share:.1%}) {what}.", remedy)


SWEEP_CHECKS: dict[str, Callable[[Facts], Finding | None]] = {
    check.__name__.replace("_", "-"): check
    for check in (
        repetitions,
        complete,
        judged,
        limiter,
        errors,
        readable,
        baseline,
        distinct_judge,
        orders,
        priced,
        metered,
        model_size,
        headroom,
        data_quality,
        equal_cost,
    )
}
