"""Grades by the task's checks."""

import asyncio
import dataclasses
import functools
import itertools
import os
from collections.abc import Sequence
from typing import cast

from worthit.runtime import event_loop
from worthit.runtime.context import RunContext
from worthit.spec.checks import Check
from worthit.spec.errors import STOPPED, Incomplete, InputError, Ungraded
from worthit.spec.task import Criterion, Task
from worthit.stages.judge.checks import BEHAVIOUR_CHECKS, READ_AN_ANSWER, code, decide_each
from worthit.stages.judge.checks.text import Decision
from worthit.usercode.loading import describe_failure, load_function
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.records import Vote

CHECK_TIMEOUT_S = 300
_WITHHELD = "The trial contains a credential, so the reason is not kept."
_ANSWER_CHARACTERS = 1000
_PYTHON_CHECKS_AT_ONCE = 4
_MATH_PROCESSES = 4
_SHORT_CHARACTERS = 5000
"""A thread would cost more than reading an output this short."""


class CheckGrader:
    def __init__(self, context: RunContext) -> None:
        self._plan, self._stop, self._secrets = context.plan, context.stop, context.secrets
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._cores = asyncio.Semaphore(cores)
        self._slots = {
            "python": asyncio.Semaphore(_PYTHON_CHECKS_AT_ONCE),
            "math": asyncio.Semaphore(min(cores, _MATH_PROCESSES)),
            "code": asyncio.Semaphore(cores),
            "regex": self._cores,
            "fields": self._cores,
        }

    async def votes(self, task: Task, criteria: Sequence[Criterion], trial: StoredTrial) -> list[Vote]:
        votes = []
        for _, of_one_check in itertools.groupby(criteria, lambda criterion: criterion.key.partition(".")[0]):
            votes += await self._votes_of_one_check(task, list(of_one_check), trial)
        texts = [trial.output, trial.details.stored(), *(vote.answer for vote in votes)]
        if any(map(self._secrets.are_in, texts)):
            # A reason or an answer may hold only a part of a credential, which masking would miss.
            votes = list(map(_withheld, criteria, votes))
        return list(map(_shortened, criteria, votes))

    async def _votes_of_one_check(self, task: Task, criteria: list[Criterion], trial: StoredTrial) -> list[Vote]:
        check = criteria[0].check
        assert check
        if of_behaviour := BEHAVIOUR_CHECKS.get(check.kind):
            return [_vote(criteria[0], of_behaviour(check, trial))]
        if check.kind == "fields" and _lacks_its_tool_call(task, trial):
            return [_vote(criterion, Decision(0, "It answered in text, and called no tool.")) for criterion in criteria]
        try:
            if kept := self._carried_over(check, criteria, trial):
                return kept
            decisions = await self._decide(check, task, trial.output or "")
        except Exception as error:
            if isinstance(error, Incomplete) and not check.python_checks:
                raise
            key = criteria[0].key.partition(".")[0]
            raise Ungraded(f"The check {key} failed: {describe_failure(error)}") from None
        return [_vote(criterion, decision) for criterion, decision in zip(criteria, decisions, strict=True)]

    def _carried_over(self, check: Check, criteria: list[Criterion], trial: StoredTrial) -> list[Vote]:
        if any(criterion.text not in trial.kept_votes for criterion in criteria):
            return []
        kept = [dataclasses.replace(trial.kept_votes[it.text], criterion=it.key) for it in criteria]
        if trial.task_id not in self._plan.rechecked_tasks:
            return kept
        try:
            if check.python:
                load_function(check.python)
        except InputError:
            return kept
        return []

    async def _decide(self, check: Check, task: Task, output: str) -> list[Decision]:
        kind = "python" if check.python_checks else check.kind
        if kind not in self._slots and len(output) <= _SHORT_CHARACTERS:
            return decide_each(check, task, output)
        async with self._slots.get(kind, self._cores), asyncio.timeout(CHECK_TIMEOUT_S if kind == "python" else None):
            if not check.code:
                return cast(list[Decision], await event_loop.call(decide_each, check, task, output))
            if self._is_stopped():
                raise Incomplete(STOPPED)
            run = functools.partial(
                code.passes_tests, allow_unsandboxed=self._plan.allow_unsandboxed, is_stopped=self._is_stopped
            )
            return [await event_loop.call(run, check, task, output)]

    def _is_stopped(self) -> bool:
        return bool(self._stop.signal) or self._stop.overdue_s > 0


def _lacks_its_tool_call(task: Task, trial: StoredTrial) -> bool:
    """Text that only looks like the call would run no tool."""
    answer = task.logged and task.logged.answer
    return bool(answer and answer.is_tool_call and not trial.details.tool_uses)


def _vote(criterion: Criterion, decision: Decision) -> Vote:
    is_readable = decision.value is not None if criterion.kind in READ_AN_ANSWER else None
    value = float(decision.value or 0)
    return Vote(
        criterion.key, None, decision.is_met or value == 1, decision.reason, is_readable, value, decision.answer
    )


def _withheld(criterion: Criterion, vote: Vote) -> Vote:
    """A label stays, since it is spelled as in the task and not as in the output."""
    return dataclasses.replace(vote, reason=_WITHHELD, answer=vote.answer if criterion.kind == "label" else None)


def _shortened(criterion: Criterion, vote: Vote) -> Vote:
    if criterion.kind == "label" or not vote.answer or len(vote.answer) <= _ANSWER_CHARACTERS:
        return vote
    return dataclasses.replace(vote, answer=f"{vote.answer[:_ANSWER_CHARACTERS]}…")
