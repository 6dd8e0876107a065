"""A solver turns a task into an output. A subject names its solver."""

from collections.abc import Callable
from typing import Any, Protocol

from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PlannedSubject
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome
from worthit.stages.generate.solvers.coding_agent import CodingAgentSolver
from worthit.stages.generate.solvers.command import CommandSolver
from worthit.stages.generate.solvers.function import FunctionSolver
from worthit.stages.generate.solvers.logged import LoggedSolver
from worthit.stages.generate.solvers.metered_function import MeteredFunctionSolver
from worthit.stages.generate.solvers.pattern import PatternSolver
from worthit.stages.generate.solvers.service import ServiceSolver


class Solver(Protocol):
    lane: str
    """Solvers of one lane share its slots."""
    width: int
    """How many trials of the lane run at once. 0 says that they take no time, and need no slot."""

    async def solve(self, environment: Any, meter: Meter) -> Outcome:
        """Raises Incomplete for a fault that isn't the subject's."""


SOLVERS: dict[str | None, Callable[[RunContext, Any], Solver]] = {
    "pattern": PatternSolver,
    "function": FunctionSolver,
    "metered function": MeteredFunctionSolver,
    "command": CommandSolver,
    "url": ServiceSolver,
    "coding agent": CodingAgentSolver,
    "logged": LoggedSolver,
}


def solver_for(context: RunContext, subject: PlannedSubject) -> Solver:
    return SOLVERS[subject.solver](context, subject)
