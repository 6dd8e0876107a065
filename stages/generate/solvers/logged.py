"""The answers of a production log. Nothing is called, and nothing is spent."""

import json
from collections.abc import Iterable

from worthit.models.reply import Usage
from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PythonSubject
from worthit.spec.logged import LoggedAnswer
from worthit.spec.validation import as_list
from worthit.stages.generate.environments.chat import ChatEnvironment
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome


class LoggedSolver:
    lane, width = "logged", 0

    def __init__(self, context: RunContext, subject: PythonSubject) -> None:
        self._context = context

    async def solve(self, environment: ChatEnvironment, meter: Meter) -> Outcome:
        logged = meter.task.logged
        assert logged
        assert logged.answer
        answer = logged.answer
        cost_usd = self._at_list_price(logged.model, answer) if answer.cost_usd is None else answer.cost_usd
        meter.count_as_paid_before(cost_usd, answer.input_tokens, answer.output_tokens)
        for name, calls in json.loads(answer.output).items() if answer.is_tool_call else ():
            for arguments in as_list(calls):
                meter.tools.add_unanswered(name, json.dumps(arguments))
        return Outcome("ok", answer.output, duration_ms=answer.duration_ms)

    def _at_list_price(self, model: str | None, answer: LoggedAnswer) -> float | None:
        if not model or answer.input_tokens is None or answer.output_tokens is None:
            return None
        further = answer.cached_tokens, answer.cache_write_tokens, answer.reasoning_tokens
        priced = [name for name, settings in self._context.plan.settings.models.items() if settings.price]
        pricing = self._context.gateway.prices[_as_in_settings(model, priced)]
        return pricing.of_usage(Usage(answer.input_tokens, answer.output_tokens, *further))


def _as_in_settings(model: str, names: Iterable[str]) -> str:
    """A log may name a model without its provider, or under another route."""
    same = [name for name in names if name.rpartition("/")[2] == model.rpartition("/")[2]]
    return same[0] if len(same) == 1 else model
