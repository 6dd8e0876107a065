"""Has a model group a subject's largest wins and losses into causes. No score or status changes."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from worthit.flows.explain.asking import Asking
from worthit.flows.overrides import Overrides
from worthit.flows.side_job import open_side_job, plan_beside
from worthit.flows.stored_report import read_report
from worthit.models.local import is_local
from worthit.report.run.explanation import Explanation, Outcome, explanation_of
from worthit.report.run.next_steps import explainer_of
from worthit.report.run.report import Report
from worthit.report.trials.examples import Example, read_example
from worthit.report.trials.gaps import read_gaps
from worthit.spec.errors import InputError
from worthit.warehouse.facts import Facts
from worthit.warehouse.lookup import find_judging, find_whole_run, require_known
from worthit.warehouse.read_facts import read_facts
from worthit.warehouse.store import Store, open_history
from worthit.warehouse.stored_run import read_stored_run

TASKS_READ = 20
"""Of the wins, and as many of the losses."""


def explain_subject(
    home: Path,
    run: str,
    judging: str | None,
    subject: str,
    baseline: str | None,
    model: str | None,
    overrides: Overrides,
) -> Explanation:
    with open_history(home) as store:
        run_id, judging_id = find_judging(store, judging, find_whole_run(store, run))
        facts = read_facts(store, run_id, judging_id, baseline)
        _require_a_comparison(facts, subject)
        report = read_report(store, run_id, judging_id, baseline)
        examples = dict(_examples(store, facts, report, subject))
        stored = read_stored_run(store, run_id, judging_id)
    if not examples:
        raise InputError(
            f"{subject} and {facts.baseline} do not differ on any task that has stored outputs, so there is nothing to"
            " explain."
        )
    if not (model := model or explainer_of(facts)) or is_local(model):
        raise InputError("Name a model with --model to write the explanation. A local/ model is too small for that.")
    # Without tasks it needs only the model, and none that takes images.
    plan = dataclasses.replace(plan_beside(stored, overrides), tasks={}, judges=[], writer_model=model)
    with open_side_job(plan, home) as job:
        context = job.context
        asking = Asking(context, model, examples)
        job.run(asking.ask_all())
        if asking.causes:
            about = {"subject": subject, "baseline": facts.baseline, "model": model}
            context.conclude("explanations", [about | dict(cause) for cause in asking.causes])
    stop = context.stop
    explanation = explanation_of(
        report,
        subject,
        model,
        asking.causes,
        cost_usd=job.cost_usd,
        stop_reason=stop.reason,
        warnings=[*asking.warnings, *([f"Stopped early. {stop.message}"] if stop.reason else []), *job.warnings],
    )
    return context.unless_interrupted(explanation)


def _require_a_comparison(facts: Facts, subject: str) -> None:
    require_known("subject", [subject], facts.kinds)
    if facts.baseline in (None, subject):
        problem = f"{subject} is the baseline" if facts.baseline else "This run has no baseline"
        raise InputError(f"{problem}. Name a subject to compare it with, as --baseline SUBJECT.")
    if facts.judging["status"] == "running":
        raise InputError(f"Run {facts.run['run_id']} is still being judged. Wait for it, or stop it.")


def _examples(store: Store, facts: Facts, report: Report, subject: str) -> Iterator[tuple[Outcome, list[Example]]]:
    """The largest differences first."""
    gaps = sorted(read_gaps(store, facts, subject), key=lambda gap: -abs(gap.delta or 0))
    signs: dict[Outcome, int] = {"won": 1, "lost": -1}
    for outcome, sign in signs.items():
        chosen = [gap for gap in gaps if sign * (gap.delta or 0) > 0][:TASKS_READ]
        examples = [read_example(store, report, gap, sign) for gap in chosen]
        if readable := [example for example in examples if any(trial.output for trial in example.trials)]:
            yield outcome, readable
