"""What the solvers of a user's agent have in common."""

import abc
import contextlib
import dataclasses
from typing import Any

from worthit.models.reply import without_reasoning
from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PythonSubject
from worthit.spec.errors import STOPPED, Incomplete
from worthit.spec.passages import passages_of
from worthit.spec.solver import Answer, Brief
from worthit.stages.generate.environments.chat import ChatEnvironment
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome
from worthit.stages.generate.solvers.supervise import supervise
from worthit.warehouse.details import Details
from worthit.warehouse.records import CallRecord, now, to_json


class AgentSolver(abc.ABC):
    def __init__(self, context: RunContext, subject: PythonSubject) -> None:
        self.lane, self.width = f"agent {subject.name}", subject.concurrency or context.plan.settings.concurrency
        self.context = context
        self.subject = subject
        self._highest_usd = subject.spec.cost_per_trial_usd or 0.0

    @abc.abstractmethod
    async def answer(self, brief: Brief, meter: Meter, details: Details) -> Any:
        """Returns text or an `Answer`. It may add to the trial's `details`."""

    async def solve(self, environment: ChatEnvironment, meter: Meter) -> Outcome:
        """Calls that the meter doesn't see can't wait for money one by one, so the whole turn does."""
        async with contextlib.AsyncExitStack() as held:
            if (budget := self.context.budget) and not self.subject.is_metered:
                with meter.clock.paused():
                    await held.enter_async_context(budget.reserving(lambda: self._highest_usd))
                if self.context.stop.reason:
                    raise Incomplete(STOPPED)
            return await self._solve(environment, meter)

    async def _solve(self, environment: ChatEnvironment, meter: Meter) -> Outcome:
        """If the agent made no metered call, its use is a row in `calls`, with whatever cost it declares."""
        brief, calls_before, began_s = environment.brief, meter.calls, meter.clock.elapsed_s
        usual_usd = environment.usual_cost_usd
        asked = {"prompt": brief.prompt, "system": brief.system} | ({"history": brief.history} if brief.history else {})
        use = CallRecord(
            kind="subject",
            role=self.subject.kind,
            request=to_json(asked),
            error="It did not finish.",
            estimated_cost_usd=usual_usd,
            started_at=now(),
            duration_ms=0,
            **meter.ids,
        )
        details = Details()
        outcome = None

        async def answer() -> Any:
            result = await self.answer(brief, meter, details)
            if not isinstance(result, Answer):
                return result
            use.cost_usd = result.cost_usd
            use.input_tokens, use.output_tokens = result.input_tokens, result.output_tokens
            details.context = passages_of(result.context)
            return result.text

        try:
            outcome = await supervise(answer, meter, self.context.plan.settings.trial_timeout_s)
            use.response, use.estimated_cost_usd = outcome.output, None
            use.error = outcome.error and self.context.secrets.mask_error(outcome.error)
            use.cost_usd = usual_usd if use.cost_usd is None else use.cost_usd
            self._highest_usd = max(self._highest_usd, use.cost_usd or 0)
            return dataclasses.replace(
                outcome, output=outcome.output and without_reasoning(outcome.output), details=details
            )
        finally:
            # The cost of a metered agent is known if it made calls in an earlier turn, or was stopped before any.
            if meter.calls == calls_before and not (self.subject.is_metered and (calls_before or not outcome)):
                use.duration_ms = (meter.clock.elapsed_s - began_s) * 1000
                meter.record(use)
