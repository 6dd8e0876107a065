"""A chat with the task's tools. Most have one turn. Further ones come from the task, or from a simulated user."""

import dataclasses
from collections.abc import Awaitable, Callable

from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PythonSubject
from worthit.spec.passages import passages_of
from worthit.spec.solver import Brief
from worthit.spec.task import Task
from worthit.stages.generate.environments.simulated_user import users_message
from worthit.stages.generate.environments.tools import tools_for
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome


class ChatEnvironment:
    def __init__(self, context: RunContext, task: Task, subject: PythonSubject) -> None:
        task = subject.as_given(task, context.plan.settings.system)
        self._context, self._task, self._subject = context, task, subject
        history = tuple(message.model_dump() for message in task.history)
        logged = task.logged.request if task.logged else None
        self._brief = Brief(task.prompt, task.system, tools_for(task), history, tuple(task.images), logged)

    @property
    def brief(self) -> Brief:
        """Of the turn that is to be answered."""
        return dataclasses.replace(self._brief, prompt=self._subject.wrapped(self._brief.prompt))

    @property
    def usual_cost_usd(self) -> float | None:
        """An agent's `cost_per_trial_usd`, which goes with the first turn."""
        usd = self._subject.spec.cost_per_trial_usd
        return usd and usd * (len(self._brief.history) == len(self._task.history))

    async def work(self, solve: Callable[[], Awaitable[Outcome]], meter: Meter) -> Outcome:
        """The outcome is that of the last turn. One that fails ends the conversation."""
        task = self._task
        if not task.prompt.strip():
            self._brief = dataclasses.replace(self._brief, prompt=await self._next_message([], meter) or "")
        outcome = await solve()
        context = outcome.details.context
        for _ in range(task.most_turns - 1):
            # Providers refuse a history with an empty message in it.
            said = [*self._so_far(), {"role": "assistant", "content": (outcome.output or "").strip() or "(no reply)"}]
            if outcome.status != "ok" or not (message := await self._next_message(said, meter)):
                break
            history = (*self._brief.history[: len(task.history)], *said)
            self._brief = dataclasses.replace(self._brief, prompt=message, history=history)
            meter.reopen()
            limiter, outcome = outcome.limiter, await solve()
            outcome = dataclasses.replace(
                outcome, limiter=outcome.limiter or (limiter if outcome.status == "ok" else None)
            )
            context = passages_of([*context, *outcome.details.context])  # The judge grades every reply.
        if not (task.turns or task.user):
            return outcome
        details = dataclasses.replace(outcome.details, conversation=self._so_far(), context=context)
        return dataclasses.replace(outcome, details=details)

    def close(self) -> None:
        pass

    def _so_far(self) -> list[dict[str, str]]:
        return [*self._brief.history[len(self._task.history) :], {"role": "user", "content": self._brief.prompt}]

    async def _next_message(self, said: list[dict[str, str]], meter: Meter) -> str | None:
        if not self._task.user:
            return self._task.turns[len(said) // 2]
        with meter.clock.paused():
            return await users_message(self._context, meter, said)
