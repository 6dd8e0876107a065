"""Runs a subject on a task outside any trial. That is money spent, but no subject's cost."""

from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PythonSubject
from worthit.spec.task import Task
from worthit.stages.generate.environments.chat import ChatEnvironment
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.solvers.pattern import PatternSolver
from worthit.warehouse.records import CallRecord


class _ProbeMeter(Meter):
    def __init__(self, context: RunContext, task: Task, calls: list[CallRecord]) -> None:
        super().__init__(context, "the probe", task, None)
        self._calls = calls

    def record(self, call: CallRecord) -> None:
        call.role = f"probe-{call.role}"
        super().record(call)
        self._calls.append(call)


async def probe(context: RunContext, subject: PythonSubject, task: Task, calls: list[CallRecord] | None = None) -> None:
    """Adds its calls to `calls`, also if it raises Incomplete."""
    solver, environment = PatternSolver(context, subject), ChatEnvironment(context, task, subject)
    meter = _ProbeMeter(context, task, [] if calls is None else calls)
    await environment.work(lambda: solver.solve(environment, meter), meter)
