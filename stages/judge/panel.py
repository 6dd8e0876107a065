"""Puts one question to each judge of a judging."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

from worthit.models.faults import ContextOverflow, Rejected
from worthit.models.reply import Reply
from worthit.models.request import Request
from worthit.runtime.context import RunContext
from worthit.spec.task import Task
from worthit.stages.judge.asking import Judge
from worthit.stages.judge.framing import Shown
from worthit.stages.judge.verdict import InvalidVerdict
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.records import CallKind, Vote, to_json

T = TypeVar("T")


async def ask_panel(
    context: RunContext,
    task: Task,
    trial: StoredTrial,
    question: Callable[[Judge], Awaitable[list[Vote]]],
    kind: CallKind = "judge",
    role: str = "judge",
) -> tuple[list[Vote], list[str]]:
    """The votes of each judge that gave a valid verdict, and what was wrong with the others."""
    votes, problems, rejections = [], [], []
    ids: dict[str, Any] = {"judging_id": context.judging_id, "trial_id": trial.trial_id, "attempt_id": trial.attempt_id}

    async def complete(request: Request) -> Reply:
        return await context.complete(request, kind, role, task, **ids)

    async def ask(model: str) -> None:
        try:
            votes.extend(await question(Judge(model, complete, context.plan.settings.judge_instructions)))
            context.tally.valid_verdicts[model] += 1
        except Rejected as error:
            context.tally.rejected_verdicts[model] += 1
            problems.append(error.cause)
            rejections.append(error)
        except (InvalidVerdict, ContextOverflow) as error:
            context.tally.invalid_verdicts[model] += 1
            is_invalid = isinstance(error, InvalidVerdict)
            problems.append(f"{model} gave no valid verdict: {error}." if is_invalid else str(error))

    await to_the_end(map(ask, context.plan.judges))
    if rejections and not votes:
        raise rejections[0]
    return votes, problems


async def to_the_end(requests: Iterable[Awaitable[T]]) -> list[T]:
    """One request's failure must not cancel another, which is paid for."""
    results: list[T] = []
    for result in await asyncio.gather(*requests, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


def shown(context: RunContext, task: Task, trial: StoredTrial) -> Shown:
    """A judge is no more entitled to a credential than the warehouse is."""
    mask = context.secrets.mask
    earlier = (
        _with_tools(task, trial) if context.plan.settings.judge_sees == "transcript" else trial.details.conversation
    )
    return Shown(
        mask(task.judged_text(trial.output, trial.details.diff)),
        [said | {"content": mask(said["content"])} for said in earlier],
        list(map(mask, task.beyond_the_brief(trial.details.context))),
    )


def _with_tools(task: Task, trial: StoredTrial) -> list[dict[str, str]]:
    details, messages = trial.details, []
    for number, message in enumerate(details.conversation or [{"role": "user", "content": task.prompt}]):
        messages.append(message)
        for use in (use for use in details.tool_uses if 2 * use.turn == number):
            messages.append({"role": "tool-call", "content": f"{use.name}({to_json(use.arguments)})"})
            if use.result is not None:
                messages.append({"role": "tool-result", "content": use.result})
    return messages
