"""A user's function in a pool of child processes, whose clients all talk to the proxy."""

import asyncio
from pathlib import Path
from typing import Any

from worthit.runtime import event_loop
from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PythonSubject
from worthit.spec.errors import Incomplete
from worthit.spec.function import Function
from worthit.spec.solver import Brief
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.metering import Connection, agent_environment
from worthit.stages.generate.solvers.agent import AgentSolver
from worthit.stages.generate.solvers.supervise import Failed
from worthit.usercode.function_process import FunctionProcess
from worthit.warehouse.details import Details

IMPORT_LIMIT_S = 300


class MeteredFunctionSolver(AgentSolver):
    """A client that is made at import keeps its key. So each process has one, which stands for its current attempt."""

    def __init__(self, context: RunContext, subject: PythonSubject) -> None:
        super().__init__(context, subject)
        self._idle: list[tuple[FunctionProcess, Connection]] = []
        context.cleanup.callback(self._close_idle)

    async def answer(self, brief: Brief, meter: Meter, details: Details) -> Any:
        while self._idle and not self._idle[-1][0].is_alive:
            self._idle.pop()[0].close()
        is_new, is_reusable = not self._idle, False
        process, connection = self._start() if is_new else self._idle.pop()
        try:
            with connection.serving(meter):
                if is_new:
                    await self._load(process, meter)
                status, result = await event_loop.call(process.answer, brief, self._tool_sources(brief, meter))
            # Work that it left running would pass for the next trial's.
            is_reusable = not meter.has_open_calls
        finally:
            self._idle.append((process, connection)) if is_reusable else process.close()
        if status == "rejected":
            raise result
        if status != "ok":
            raise (Incomplete if status == "incomplete" else Failed)(result)
        return result

    def _start(self) -> tuple[FunctionProcess, Connection]:
        connection = Connection(self.context, self.subject.spec.use_model)
        return FunctionProcess(
            self.context.plan.folder or Path(), agent_environment(self.subject, connection)
        ), connection

    async def _load(self, process: FunctionProcess, meter: Meter) -> None:
        """Imports are not the trial's time, and their failure is not the trial's."""
        function = self.subject.spec.function
        try:
            with meter.clock.paused():
                loading = event_loop.call(process.load, function, self.subject.arguments)
                status, problem = await asyncio.wait_for(loading, IMPORT_LIMIT_S)
        except TimeoutError:
            status, problem = "failed", f"Importing it took more than {IMPORT_LIMIT_S} s."
        if status != "ok":
            raise Incomplete(f'The function of "{self.subject.name}" did not start. {problem}')

    def _tool_sources(self, brief: Brief, meter: Meter) -> list[Any]:
        entries = self.subject.as_given(meter.task, None).tools
        return [
            entry.reference if isinstance(entry, Function) else tool.function
            for entry, tool in zip(entries, brief.tools, strict=True)
        ]

    def _close_idle(self) -> None:
        for process, _ in self._idle:
            process.close()
