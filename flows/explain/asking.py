"""Asks for the causes of the wins and then of the losses, and sends no request that could pass the ceiling."""

import math
from collections.abc import Mapping, Sequence

from worthit.flows.explain.causes import CORRECTION, SCHEMA, Reading, prompt_for, read_causes
from worthit.models.faults import ContextOverflow
from worthit.models.pricing import cost_at
from worthit.models.reply import Usage
from worthit.models.request import Request
from worthit.report.run.explanation import Cause, Outcome
from worthit.report.trials.examples import Example
from worthit.runtime.context import RunContext
from worthit.spec import figures
from worthit.spec.errors import InputError
from worthit.spec.figures import counted
from worthit.spec.model_settings import ModelSettings

_SHORTEST_REPLY, _LONGEST_REPLY = 500, 8000
"""In tokens, reasoning included."""


class Asking:
    def __init__(self, context: RunContext, model: str, examples: Mapping[Outcome, Sequence[Example]]) -> None:
        self._context, self._model, self._examples = context, model, examples
        self._price = context.gateway.prices[model].price
        self._own_limit = context.plan.settings.models.get(model, ModelSettings()).reply_limit
        self.causes: list[Cause] = []
        self.warnings: list[str] = []
        if context.ceiling_usd is None:
            return
        if not self._price:
            raise InputError(f"--max-cost needs the price of {model}. Give it as --price {model}=INPUT,OUTPUT.")
        smallest = [self._request(prompt_for(outcome, found[:1]), 0) for outcome, found in examples.items()]
        if (least_usd := len(smallest) * max(map(self._most_usd, smallest))) > context.ceiling_usd:
            raise InputError(
                f"--max-cost is too low: reading one task could cost {figures.usd(least_usd)}. Nothing was spent."
                " Raise it, or name a less expensive --model."
            )

    async def ask_all(self) -> None:
        for done, (outcome, examples) in enumerate(self._examples.items()):
            share_usd = self._context.left_usd() / (len(self._examples) - done)
            await self._ask(outcome, examples, share_usd)

    async def _ask(self, outcome: Outcome, examples: Sequence[Example], share_usd: float) -> None:
        floor_usd, wanted = self._context.left_usd() - share_usd, len(examples)
        while examples and self._most_usd(self._request(prompt_for(outcome, examples), share_usd)) > share_usd:
            examples = examples[:-1]
        if len(examples) < wanted:
            self.warnings.append(
                f"--max-cost allowed reading only {len(examples)} of the {counted(wanted, 'task')} {outcome}."
            )
        reading = None
        while examples and not reading:
            try:
                reading = await self._send(self._request(prompt_for(outcome, examples), share_usd), outcome, examples)
            except ContextOverflow:
                examples = examples[: len(examples) // 2]
        if not reading:
            self.warnings.append(f"The model read none of the tasks {outcome}.")
            return
        try:
            if reading.problems:
                left_usd = math.inf if math.isinf(share_usd) else self._context.left_usd() - floor_usd
                correction = CORRECTION.format(problems="; ".join(reading.problems))
                again = self._request(prompt_for(outcome, examples) + correction, left_usd)
                if self._most_usd(again) <= left_usd:
                    reading = max(await self._send(again, outcome, examples), reading, key=_tasks_explained)
        except ContextOverflow:
            pass
        finally:  # The first reply is paid for, whatever happens to the second.
            self.causes += reading.causes
            self.warnings += [
                f"Part of the explanation of the tasks {outcome} was left out: {problem}."
                for problem in reading.problems
            ]

    async def _send(self, request: Request, outcome: Outcome, examples: Sequence[Example]) -> Reading:
        context = self._context

        def stop_unless_a_retry_fits() -> None:
            if self._most_usd(request) > context.left_usd():
                context.stop_at_ceiling()

        reply = await context.complete(
            request, "explain", "explain", on_failure=stop_unless_a_retry_fits, judging_id=context.judging_id
        )
        reading = read_causes(reply.content, outcome, examples)
        if reply.finish_reason == "length" and not reading.causes:
            return Reading(problems=["the reply was cut off at its limit, which `max_tokens` or --max-cost sets"])
        return reading

    def _request(self, prompt: str, allowance_usd: float) -> Request:
        """Under a ceiling, the reply may take up to half of the allowance."""
        params = {}
        if self._context.ceiling_usd and self._price and (token_usd := cost_at(self._price, Usage(0, 1))):
            limit = min(_LONGEST_REPLY, max(_SHORTEST_REPLY, int(allowance_usd / 2 / token_usd)))
            params = {"max_tokens": min(limit, self._own_limit or limit)}
        return Request(self._model, [{"role": "user", "content": prompt}], schema=SCHEMA, params=params)

    def _most_usd(self, request: Request) -> float:
        """No token is shorter than a byte."""
        if not (self._context.ceiling_usd and self._price):
            return 0
        return cost_at(self._price, Usage(len(str(request.arguments()).encode()), request.params.get("max_tokens", 0)))


def _tasks_explained(reading: Reading) -> int:
    return sum(cause.count for cause in reading.causes)
