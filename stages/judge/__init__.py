"""The judge stage: scores each trial as soon as it is generated, and settles its block."""

import asyncio
import contextlib
import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from worthit.models.faults import Deferred, Rejected
from worthit.runtime import event_loop
from worthit.runtime.assignments import Assignment, Assignments, Handover, Scored
from worthit.runtime.context import RunContext
from worthit.runtime.event_loop import together
from worthit.spec.errors import Incomplete, Ungraded
from worthit.spec.pairs import REFERENCE
from worthit.spec.task import Criterion
from worthit.stages.judge.graders import GRADERS, Grader
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.records import Block, GradingRecord, Vote, WaveRecord, now, trial_id_of

_Generating = asyncio.Task[StoredTrial | None]


async def judge(context: RunContext, assignments: Assignments, handover: Handover) -> None:
    graders = {name: grader(context) for name, grader in GRADERS.items()}
    failures: list[str] = []
    scores: dict[str, Scored] = {}

    def is_deferred(block: Block) -> bool:
        return bool(context.replays and block in context.replays.deferred)

    async def score(block: Block, trial: StoredTrial | None) -> bool:
        if not trial:
            return False
        if failures or context.stop.reason:
            await check_before_masking(block, trial)
            return False
        try:
            context.write(grading := await _replayed_grading(context, graders, block, trial))
        except Deferred:
            await check_before_masking(block, trial)
            return False
        except Incomplete as error:
            # The stop waits for the trials under way. Cut off, their calls would have to be paid for again.
            failures.append(str(error))
            assignments.is_closed = True
            await check_before_masking(block, trial)
            return False
        scores[trial.trial_id] = Scored(grading.score, _against_reference(grading.votes))
        context.tally.judged += 1
        return True

    async def check_before_masking(block: Block, trial: StoredTrial) -> None:
        """A resume would find this output masked, so its checks can't wait for that."""
        if context.secrets.are_in(trial.output):
            with contextlib.suppress(Incomplete):
                context.write(await _grading(context, {"check": graders["check"]}, block, trial))

    async def score_when_ready(
        assignment: Assignment, new: Mapping[str, _Generating], trial: StoredTrial | _Generating
    ) -> bool:
        found = trial if isinstance(trial, StoredTrial) else await _generated(trial)
        if found and (rivals := assignment.rivals):
            baseline = await _generated(new[rivals.baseline]) if rivals.baseline in new else rivals.stored_baseline
            if not baseline and is_deferred(assignment.block):
                return False
            found = dataclasses.replace(found, baseline=baseline, reference=rivals.references.get(found.trial_id))
        return await score(assignment.block, found)

    async def settle(assignment: Assignment, new: list[_Generating]) -> None:
        block, by_subject = assignment.block, dict(zip(assignment.subjects, new, strict=True))
        trials: list[StoredTrial | _Generating] = [*assignment.earlier, *new]
        is_whole = all(await together(score_when_ready(assignment, by_subject, trial) for trial in trials))
        rejection = context.open_blocks.pop(block)
        if is_whole and assignment.subjects:
            context.write(WaveRecord(run_id=context.run_id, blocks=[block], subjects=assignment.subjects))
        if is_whole or rejection or is_deferred(block):
            trial_ids = [
                trial_id_of(context.run_id, name, block.task_id, block.repetition) for name in assignment.subjects
            ]
            trial_ids += [trial.trial_id for trial in assignment.earlier]
            own_scores = {trial_id: scores.pop(trial_id, Scored()) for trial_id in trial_ids}
            assignments.settle(block, sum(map(context.close_account, trial_ids)), rejection, own_scores)

    try:
        with context.timed("judge"):
            async with event_loop.task_group() as group:
                while started := await handover.get():
                    group.create_task(settle(*started))
    finally:
        if failures:
            context.stop.request("provider", failures[0])


async def _generated(trial: _Generating) -> StoredTrial | None:
    await asyncio.wait([trial])  # Unlike `await trial`, this leaves its errors and its cancelling to generate.
    return None if trial.cancelled() or trial.exception() else trial.result()


async def _replayed_grading(
    context: RunContext, graders: Mapping[str, Grader], block: Block, trial: StoredTrial
) -> GradingRecord:
    """In a run with batches, it raises Deferred until every judge's verdict is in."""
    if not (replays := context.replays):
        return await _grading(context, graders, block, trial)
    scope = trial.trial_id, context.judging_id
    with replays.replaying(context.plan.tasks[trial.task_id], scope) as replay:
        try:
            grading = await _grading(context, graders, block, trial)
        except Deferred:
            with context.stopping_if_unwritable():
                replays.defer(block, replay)
            raise
    if grading.score is not None:
        replays.forget(scope)
    return grading


async def _grading(
    context: RunContext, graders: Mapping[str, Grader], block: Block, trial: StoredTrial
) -> GradingRecord:
    grading = GradingRecord(run_id=context.run_id, judging_id=context.judging_id, trial_id=trial.trial_id, score=0.0)
    task = context.plan.tasks[trial.task_id].as_asked(block.repetition)
    if trial.status != "ok" and not task.is_pairwise:  # In a pair, its rival may have failed too.
        return grading
    criteria = task.criteria
    try:
        if trial.status == "ok" and trial.output is None:
            raise Ungraded("It was imported with an error instead of an output.")
        for name, grader in graders.items():
            if own := [criterion for criterion in criteria if criterion.grader == name]:
                grading.votes += await grader.votes(task, own, trial)
    except Ungraded as error:
        grading.error = context.secrets.mask_error(str(error))
    except Rejected as error:
        grading.error = context.secrets.mask_error(error.cause)
        context.open_blocks[block] = context.secrets.mask_error(str(error))
    grading.score = _weighted([criterion for criterion in criteria if criterion.is_scored], grading.votes)
    grading.recorded_at = now()
    return grading


def _against_reference(votes: Sequence[Vote]) -> float | None:
    values = [vote.counted for vote in votes if vote.criterion in REFERENCE.orders]
    return fmean(values) if values else None


def _weighted(criteria: Sequence[Criterion], votes: Sequence[Vote]) -> float | None:
    values = defaultdict(list)
    for vote in votes:
        values[vote.criterion].append(vote.counted)
    if any(criterion.key not in values for criterion in criteria):
        return None
    earned = sum(criterion.weight * fmean(values[criterion.key]) for criterion in criteria)
    return min(1.0, max(0.0, earned / sum(criterion.weight for criterion in criteria if criterion.weight > 0)))
