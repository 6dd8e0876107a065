"""A user's own function, in this process. It makes its own calls, which worthit doesn't see."""

from typing import Any

from worthit.spec.solver import Brief
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.solvers.agent import AgentSolver
from worthit.usercode.loading import wants_text
from worthit.warehouse.details import Details


class FunctionSolver(AgentSolver):
    async def answer(self, brief: Brief, meter: Meter, details: Details) -> Any:
        function = self.subject.function
        assert function
        return await meter.call(function, brief.prompt if wants_text(function) else brief, **self.subject.arguments)
