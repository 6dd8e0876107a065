"""The answers of a production log. Nothing is called, and nothing is spent."""

import json

from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PythonSubject
from worthit.spec.validation import as_list
from worthit.stages.generate.environments.chat import ChatEnvironment
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome


class LoggedSolver:
    lane, width = "logged", 0

    def __init__(self, context: RunContext, subject: PythonSubject) -> None:
        from worthit.models.logged_cost import LoggedCosts  # Runs of other subjects may be spared litellm's import.

        self._costs = LoggedCosts(context.plan.settings.models)

    async def solve(self, environment: ChatEnvironment, meter: Meter) -> Outcome:
        logged = meter.task.logged
        assert logged
        assert logged.answer
        answer = logged.answer
        meter.count_as_paid_before(self._costs.usd(logged), answer.input_tokens, answer.output_tokens)
        for name, calls in json.loads(answer.output).items() if answer.is_tool_call else ():
            for arguments in as_list(calls):
                meter.tools.add_unanswered(name, json.dumps(arguments))
        return Outcome("ok", answer.output, duration_ms=answer.duration_ms)
