"""Grades by the task's checks."""

import asyncio
import dataclasses
import functools
import os
from collections.abc import Sequence
from typing import cast

from worthit.runtime import event_loop
from worthit.runtime.context import RunContext
from worthit.spec.checks import Check
from worthit.spec.errors import STOPPED, Incomplete, InputError, Ungraded
from worthit.spec.task import Criterion, Task
from worthit.stages.judge.checks import BEHAVIOUR_CHECKS, READ_AN_ANSWER, code, decide
from worthit.stages.judge.checks.text import Decision
from worthit.usercode.loading import describe_failure, load_function
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.records import Vote

CHECK_TIMEOUT_S = 300
_WITHHELD = "The trial contains a credential, so the reason is not kept."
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
        }

    async def votes(self, task: Task, criteria: Sequence[Criterion], trial: StoredTrial) -> list[Vote]:
        votes = []
        for criterion in criteria:
            check = criterion.check
            assert check
            if of_behaviour := BEHAVIOUR_CHECKS.get(check.kind):
                met, why = of_behaviour(check, trial)
                votes.append(Vote(criterion.key, None, bool(met), why))
                continue
            try:
                carried_over = self._carried_over(criterion, trial)
                met, reason = carried_over or await self._decide(check, task, trial.output or "")
            except Exception as error:
                if isinstance(error, Incomplete) and not check.python:
                    raise
                raise Ungraded(f"The check {criterion.key} failed: {describe_failure(error)}") from None
            is_readable = met is not None if check.kind in READ_AN_ANSWER else None
            votes.append(Vote(criterion.key, None, bool(met), reason, is_readable))
        if self._secrets.are_in(trial.output) or self._secrets.are_in(trial.details.stored()):
            # A reason may quote only a part of a credential, which masking would miss.
            return [dataclasses.replace(vote, reason=_WITHHELD) for vote in votes]
        return votes

    def _carried_over(self, criterion: Criterion, trial: StoredTrial) -> tuple[bool | None, str | None] | None:
        vote = trial.kept_votes.get(criterion.text)
        if not vote or trial.task_id not in self._plan.rechecked_tasks:
            return vote
        try:
            if criterion.check and criterion.check.python:
                load_function(criterion.check.python)
        except InputError:
            return vote
        return None

    async def _decide(self, check: Check, task: Task, output: str) -> Decision:
        if check.kind not in self._slots and len(output) <= _SHORT_CHARACTERS:
            return decide(check, task, output)
        run = decide
        if check.code:
            run = functools.partial(
                code.passes_tests, allow_unsandboxed=self._plan.allow_unsandboxed, is_stopped=self._is_stopped
            )
        async with self._slots.get(check.kind, self._cores), asyncio.timeout(CHECK_TIMEOUT_S if check.python else None):
            if check.code and self._is_stopped():
                raise Incomplete(STOPPED)
            return cast(Decision, await event_loop.call(run, check, task, output))

    def _is_stopped(self) -> bool:
        return bool(self._stop.signal) or self._stop.overdue_s > 0
