"""Puts trials together from their stored rows."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

from worthit.report.judgings import read_judgings
from worthit.report.trials.listing import Trials
from worthit.report.trials.pairs import pairs_of, whole_conversation
from worthit.report.trials.trial import FAILS_BELOW, Call, CriterionResult, Trial, Vote
from worthit.spec.expected import expected_text
from worthit.spec.pairs import PAIR_KINDS
from worthit.spec.passages import passages_of
from worthit.spec.task import Task
from worthit.warehouse.details import Details
from worthit.warehouse.store import Store
from worthit.warehouse.stored_run import tasks_with_images
from worthit.warehouse.trials import (
    call_rows,
    changed_grading,
    criterion_rows,
    matching_trials,
    rival_rows,
    trial_rows,
    vote_rows,
)


def read_trials(
    store: Store,
    run_id: str,
    judging_id: str,
    task: str | None,
    subject: str | None,
    limit: int | None = None,
    *,
    failures_first: bool = False,
) -> Trials:
    ids = run_id, judging_id
    matching = matching_trials(store, *ids, task, subject, first_below=FAILS_BELOW if failures_first else None)
    if (chosen := matching[:limit]).is_empty():
        return Trials()
    trials, attempts = chosen["trial_id"].to_list(), chosen["attempt_id"].to_list()
    rows = {row["trial_id"]: row for row in trial_rows(store, *ids, trials)}
    calls, votes, criteria = defaultdict(list), defaultdict(list), defaultdict(list)
    uses = defaultdict(list)
    for row in rows.values():
        row["details"] = Details.from_stored(row["details"])
        for use in row["details"].tool_uses:
            uses[use.call_id].append(replace(use, call_id=None).given())
    trial_of = dict(zip(attempts, trials, strict=True))
    for row in call_rows(store, *ids, chosen):
        parsed = {key: json.loads(row[key] or "null") for key in ("request", "tool_calls")}
        is_abandoned = row["attempt_id"] not in trial_of and not row["is_waiting"]
        call = Call(**(row | parsed), tool_uses=uses[row["call_id"]], is_abandoned=is_abandoned)
        calls[trial_of.get(row["attempt_id"], row["trial_id"])].append(call)
    for row in vote_rows(store, *ids, trials):
        votes[row["trial_id"], row["criterion"]].append(Vote(**row))
    for row in criterion_rows(store, *ids, chosen["task_id"].unique().to_list()):
        criteria[row["task_id"]].append(row)
    definitions = {row["task_id"]: json.loads(row["rich_task"]) for row in rows.values() if row["rich_task"]}
    tasks = {task.id: task for task in tasks_with_images(store, run_id, list(definitions.values()))}
    changed = changed_grading(store, *ids, chosen["task_id"].unique().to_list())
    tasks |= {id: tasks[id].model_copy(update=changed[id]) for id in tasks.keys() & changed.keys()}
    for row in rows.values():
        context = json.loads(row["task_context"] or "null")
        if grading := changed.get(row["task_id"]):
            row["expected"], context = expected_text(grading["expected"]), grading["context"]
        row["task_context"], row["context"] = passages_of(context), row["details"].context
        row["criteria"] = [_result(it, votes[row["trial_id"], it["criterion"]]) for it in criteria[row["task_id"]]]
    rivals = defaultdict(list)
    paired = [id for id, row in rows.items() if any(it.kind in PAIR_KINDS for it in row["criteria"])]
    for row in rival_rows(store, run_id, paired) if paired else ():
        rivals[row["trial_id"]].append(row)
    found = Trials(
        Trial(
            **(row | _as_asked(row, tasks.get(row["task_id"]))),
            pairs=list(pairs_of(rivals[row["trial_id"]], row["criteria"])),
            calls=calls[row["trial_id"]],
            tool_uses=_streamed(row["details"]),
        )
        for row in map(rows.__getitem__, trials)
    )
    found._total, found._judging = matching.height, read_judgings(store, run_id)[judging_id]
    return found


def _streamed(details: Details) -> list[dict[str, Any]]:
    return [use.given() for use in details.tool_uses if not use.call_id] if details.events else []


def _as_asked(row: dict[str, Any], task: Task | None) -> dict[str, Any]:
    stored: Details = row["details"]
    said = whole_conversation(stored, row["output"])
    details = replace(stored, conversation=[], context=[], tool_uses=[]).given()  # Those have places of their own.
    if not task:
        return {"details": details, "conversation": said}
    task = task.as_asked(row["repetition"])
    return {
        "details": details,
        "conversation": said,
        "prompt": task.prompt,
        "expected": expected_text(task.expected),
        "history": [message.model_dump() for message in task.history],
        "user_goal": task.user and task.user.goal,
        "images": task.images,
    }


def _result(criterion: dict[str, Any], votes: list[Vote]) -> CriterionResult:
    met = sum(vote.value for vote in votes) / len(votes) if votes else None
    return CriterionResult(**criterion, votes=votes, met=met)
