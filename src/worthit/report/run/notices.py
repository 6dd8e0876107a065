"""The warnings of a report: what a reader should know beyond the checklist."""

from collections.abc import Iterator

import polars as pl

from worthit.report.batches import Batch, open_in_words, still_open
from worthit.report.run.log_notices import log_notices
from worthit.report.run.resuming import to_finish, to_go_on, to_run_trials
from worthit.spec import figures
from worthit.spec.command_line import command_line
from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.stages.checklist.sweep import own_judges
from worthit.warehouse.facts import Facts

_TASKS_SHOWN = 10
_CAUSES_SHOWN = 5


def notices(facts: Facts) -> list[str]:
    return [
        *_ending(facts),
        *_other_judgings_batches(facts),
        *_rejections(facts),
        *_own_judges(facts),
        *_judging(facts),
        *_costs(facts),
        *log_notices(facts),
        *_unsupported_routes(facts),
        *_storage(facts),
        *_outdated_verdicts(facts),
        *facts.caveats.storage_notes,
    ]


def notices_in_checklist(facts: Facts) -> list[str]:
    return [*_own_judges(facts), *_costs(facts)]


def _ending(facts: Facts) -> Iterator[str]:
    judging, ending = facts.judging, facts.ending
    if ending.stop_reason == "waiting":  # That is no problem, unless the provider has yet to take a batch.
        yield from [] if facts.has_open_batches or judging["status"] == "complete" else [judging["stop_message"]]
        return
    resume = f"To continue, run `{to_finish(facts).command}`."
    if judging["stop_reason"] == "judge":
        resume = (
            f"`{facts.command('show')}` prints its replies. To continue with another judge, use the command `rejudge`"
            " with --judge-model and --promote, and then resume the run."
        )
    elif ending.stop_reason == "judge" and not judging["is_default"]:
        resume = "To continue with this judging's judge, promote it, and then resume the run."
    is_own = facts.is_rejudging and judging["status"] != "complete"
    if ending.status == "stopped":
        stopped = f"Judging {judging['judging_id']} stopped" if is_own else "Stopped"
        yield f"{stopped} early. {ending.stop_message} {resume}"
    elif ending.status == "crashed":
        process = f"The process of judging {judging['judging_id']}" if is_own else "Its process"
        yield f"{process} died before it finished. {resume}"
    elif ending.status == "running":
        yield "It is still running, so these figures will change."
    elif judging["budget_exceeded"]:
        ceiling = figures.usd(judging["max_cost_usd"])
        yield f"It finished, but its last block took the spend past the ceiling of {ceiling}."


def _other_judgings_batches(facts: Facts) -> Iterator[str]:
    others = still_open(Batch(**row) for row in facts.batches if row["judging_id"] != facts.judging["judging_id"])
    for id in dict.fromkeys(batch.judging_id for batch in others):
        words = open_in_words([batch for batch in others if batch.judging_id == id])
        yield f"In judging {id}, {words} `{facts.command('resume', judging_id=id)}` collects what is ready."


def _rejections(facts: Facts) -> Iterator[str]:
    if not (rejected := facts.caveats.rejected):
        return
    tasks = sorted({task for row in rejected for task in row["tasks"]})
    effect = "Each verdict holds whatever their scores would be"
    causes = " ".join(f"On {first_few(row['tasks'], _TASKS_SHOWN)}, {row['error']}" for row in rejected[:_CAUSES_SHOWN])
    yield (
        f"{counted(sum(row['trials'] for row in rejected), 'trial')} of {counted(len(tasks), 'task')} did not finish."
        f" {effect}, and `{to_run_trials(facts).command}` tries them again. {causes}"
    )


def _own_judges(facts: Facts) -> Iterator[str]:
    if shared := own_judges(facts):
        judges = figures.listed(shared)
        yield f"{judges} judged its own outputs, and may favour them (self-preference bias). Set another judge_model."


def _judging(facts: Facts) -> Iterator[str]:
    if unscored := facts.trials["score"].null_count():
        error, tasks = facts.caveats.unscored_error, first_few(facts.caveats.unscored_tasks, _TASKS_SHOWN)
        retry = f" `{to_go_on(facts).command}` judges them again." * facts.can_judge_again
        yield f"{counted(unscored, 'trial')} unscored (NULL), on {tasks}. {error or ''}{retry}"
    if not facts.panel_votes.is_empty():
        voters = facts.panel_votes.group_by("trial_id").agg(pl.col("judge_model").n_unique())["judge_model"]
        if short := int((voters < len(facts.judging["judge_models"])).sum()):
            yield f"{counted(short, 'trial')} scored by only some of the judges: a judge gave no valid verdict."


def _costs(facts: Facts) -> Iterator[str]:
    if imported := int(facts.spend.filter(kind="imported")["unpriced_calls"].sum()):
        yield f"The imported file gives no cost for {counted(imported, 'trial')}."
    if not (unpriced := int(facts.spend["unpriced_calls"].sum()) - imported):
        return
    sources = facts.caveats.unpriced_models
    estimated = float(facts.spend["estimated_cost_usd"].sum())
    ending = (
        f"The ceiling counted them at an estimate of {figures.usd(estimated)}."
        if estimated
        else "The total leaves out what is unknown."
    )
    to = f" to {figures.listed(sources)}" if sources else ""
    yield (
        f"The cost of {counted(unpriced, 'call')}{to} is unknown: there was no price for the model or for one of its"
        f" provider's tools, or the provider reported no usage. {ending}"
    )


def _unsupported_routes(facts: Facts) -> Iterator[str]:
    for row in facts.caveats.unsupported_routes:
        yield (
            f"In {counted(row['trials'], 'trial')}, {row['subject']} asked for {row['route']}, which worthit's proxy"
            " doesn't serve. If a trial failed right after such a request, it has no score."
        )


def _outdated_verdicts(facts: Facts) -> Iterator[str]:
    if facts.has_outdated_verdicts:
        yield (
            "An earlier release stored this run's verdicts, by another method. SQL still shows those, and they may"
            f" differ from this report's. `{command_line('rerank', home=facts.home)}` brings them up to date."
        )


def _storage(facts: Facts) -> Iterator[str]:
    for row in facts.caveats.reused:
        days = (facts.run["started_at"] - row["oldest"]).days
        yield (
            f"Reused {counted(row['trials'], 'trial')} of {figures.listed(row['subjects'])} from run"
            f" {row['reused_from']}, {counted(days, 'day') if days else 'under a day'} old when this run began."
            " Their cost is not in the total."
        )
    if lines := facts.caveats.set_aside:
        first = f"{lines[0]['journal']}, {lines[0]['problem']}"
        unreadable = counted(len(lines), "unreadable journal line")
        yield f"{unreadable} set aside in the home's set-aside directory (first: {first})."
