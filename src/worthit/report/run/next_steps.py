"""The commands that are worth running after a report, complete and ready to paste."""

from collections.abc import Iterator

import polars as pl

from worthit.report.run.data import NextStep, ReportData
from worthit.report.run.resuming import to_finish, to_go_on
from worthit.spec import figures
from worthit.spec.command_line import command_line
from worthit.spec.model_settings import LOCAL_PREFIX
from worthit.spec.task import OVERALL
from worthit.stats.probes import PADDED_PAIR
from worthit.warehouse.accepted import unfit_as_reference
from worthit.warehouse.facts import Facts

ACCEPTING = "If the change is intended, to make this run the reference"


def next_steps(facts: Facts, report: ReportData) -> list[NextStep]:
    """The most useful come first."""
    steps = [
        *_finishing(facts),
        *_deploying(facts, report),
        *_accepting(facts, report),
        *_promoting(facts),
        *_settling(facts, report),
        *_reading(facts, report),
    ]
    return [NextStep(purpose=purpose, command=command) for purpose, command in steps]


def explainer_of(facts: Facts) -> str | None:
    """The default of `explain`: a model that the run itself called. A local one is too small to write causes."""
    called = {row["model"] for row in facts.subject_calls}
    subjects = facts.subjects.sort("is_primary_baseline", descending=True, maintain_order=True)
    models = [*facts.judging["judge_models"], *(model for model in subjects["model"] if model in called)]
    return next((model for model in models if model and not model.startswith(LOCAL_PREFIX)), None)


def _finishing(facts: Facts) -> Iterator[tuple[str, str]]:
    status, reason = facts.ending.status, facts.ending.stop_reason
    finishing = to_finish(facts)
    if status == "running":
        yield "To see newer figures", facts.command("report")
        if facts.has_open_batches:
            yield "To cancel the batches, stop the running command and then run", facts.command("resume", "--cancel")
            yield "To collect them, if that command is stopped", facts.command("resume")
    elif facts.is_waiting:
        yield "To collect what is ready, and go on", finishing.command
        if facts.judging["stop_reason"] == "waiting" or facts.has_open_batches:
            yield "To cancel the batches, and keep what is finished", facts.command("resume", "--cancel")
    elif facts.judging["stop_reason"] == "judge":
        yield "To read the judge's replies", facts.command("show")
    elif reason == "judge" and not facts.judging["is_default"]:
        return  # Until this one is promoted, the run would go on with the judge that failed.
    elif reason == "budget":
        cost = f", for {figures.about_usd(usd)} in all" if (usd := finishing.expected_usd) and not facts.monitor else ""
        cost += " (less with batches)" if cost and facts.batches else ""
        yield f"To raise the ceiling and finish{cost}", finishing.command
    elif facts.judging["kind"] == "import":
        return
    elif status != "complete":
        yield f"To finish {'this judging' if finishing.is_only_judging else 'the run'}", finishing.command
    elif facts.can_judge_again:
        yield "To try the trials without a score again", to_go_on(facts).command
    elif facts.judging["is_default"] and _has_trials_left(facts):
        yield "To run the remaining trials", to_go_on(facts).command


def _has_trials_left(facts: Facts) -> bool:
    if facts.monitor:
        return _is_reopened(facts) or bool(facts.caveats.rejected)
    return facts.whole_blocks < facts.planned_blocks and facts.run["kind"] != "import"


def _is_reopened(facts: Facts) -> bool:
    return bool(facts.monitor and facts.monitor.unfinished)


def _deploying(facts: Facts, report: ReportData) -> Iterator[tuple[str, str]]:
    if report.search and report.search.saving and facts.judging["is_default"]:
        yield (
            "To write it out, ready to deploy",
            command_line("export", report.run_id, "--deploy", "deploy", home=facts.home),
        )


def _accepting(facts: Facts, report: ReportData) -> Iterator[tuple[str, str]]:
    gate = report.gate
    if gate and gate.is_against_accepted and gate.outcome != "passed" and not unfit_as_reference(facts):
        yield ACCEPTING, command_line("accept", report.run_id, home=facts.home)


def _promoting(facts: Facts) -> Iterator[tuple[str, str]]:
    if facts.judging["status"] == "complete" and not facts.judging["is_default"]:
        effect = ", so that `resume` runs more tasks" * _is_reopened(facts)
        command = command_line("promote", facts.judging["judging_id"], home=facts.home)
        yield f"To make this judging the run's default{effect}", command


def _settling(facts: Facts, report: ReportData) -> Iterator[tuple[str, str]]:
    if facts.has_sides or not facts.ending.is_complete or len(facts.overall) < 2:
        return
    if _is_overruled(report):
        return  # More data from the same judge would not help.
    decision = report.decision
    if decision.reason == "length" and all(audit["probe"] != PADDED_PAIR for audit in facts.audits):
        yield "To test whether the judge rewards length alone", facts.command("audit")
        return
    # More data would not mend a weak slice.
    is_open = decision.still_open or (decision.action == "undecided" and decision.reason != "weak-slice")
    can_plan = _has_stored_baseline(facts) and not facts.monitor and facts.trials["task_id"].n_unique() > 1
    if not facts.baseline:
        first = next(subject for subject in facts.kinds if subject in facts.overall)
        yield "To get verdicts against a baseline", facts.command("report", f"--baseline={first}")
    elif can_plan and is_open:
        yield "To see how much more data would settle it", facts.command("plan")


def _reading(facts: Facts, report: ReportData) -> Iterator[tuple[str, str]]:
    if facts.is_waiting:
        return
    if facts.has_sides:
        for task in facts.trials.filter(pl.col("score") < 1)["task_id"].head(1):
            yield "To see why a trial failed", facts.command("show", f"--task={task}")
        if facts.stored_trials > facts.trials.height:
            yield "To read every trial, with those that are not counted", facts.command("show")
        return
    if _is_overruled(report):
        yield "To see where the judge differs from people", facts.command("audit", "--agreement")
        return
    if report.sequential and report.sequential.against:  # The commands below compare with the baseline instead.
        return
    differing = [row for row in report.rankings[OVERALL] if row.paired_delta]
    if not differing or not _has_stored_baseline(facts) or facts.judging["status"] == "running":
        return
    about = report.decision.challenger
    row = max(
        differing,
        key=lambda row: (row.verdict in ("better", "worse"), row.subject == about, abs(row.paired_delta or 0)),
    )
    if report.agreement and report.agreement.is_the_score:
        yield f"To list the tasks on which {row.subject} differs", facts.command("show", f"--losses={row.subject}")
    elif row.verdict in ("better", "worse") and explainer_of(facts) and not row.subject.startswith("-"):
        outcome = "won" if row.verdict == "better" else "lost"
        yield f"To have a model explain why {row.subject} {outcome}", facts.command("explain", row.subject)
    elif _has_lost_a_task(facts, row.subject):
        yield f"To list the tasks on which {row.subject} lost", facts.command("show", f"--losses={row.subject}")
    else:
        yield "To read the outputs", facts.command("show", f"--subject={row.subject}")


def _is_overruled(report: ReportData) -> bool:
    return bool(report.people and any(row.rules_out_verdict for row in report.people.comparisons))


def _has_lost_a_task(facts: Facts, subject: str) -> bool:
    own, reference = (facts.task_means(name, facts.task_ids) for name in (subject, str(facts.baseline)))
    return any(score < reference.get(task, 0) for task, score in own.items())


def _has_stored_baseline(facts: Facts) -> bool:
    """Other commands use the run's own baseline, and not one that `report --baseline` names."""
    return bool(facts.baseline) and facts.baseline == facts.primary_baseline
