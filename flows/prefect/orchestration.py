"""Runs the pipeline as a Prefect flow, and its stages as tasks.

Flows and tasks are closures with no parameters, so no prompt or key ever reaches Prefect. Prefect is imported only
when a flow starts, since by then the first requests can be on their way.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from worthit.flows.prefect.server import connected
from worthit.runtime import event_loop
from worthit.runtime.context import RunContext

T = TypeVar("T")


@dataclass
class _Local:
    """Prefect sends a flow along with each task that it gives a worker. What is in here stays behind."""

    function: Callable[[], Any] = lambda: None

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()


def run_flow(context: RunContext, stages: Callable[[], T]) -> T:
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> Any:
        # Prefect sets a SIGTERM handler of its own, and turns an error into a state.
        try:
            with context.stop.on_signals():
                results.append(stages())
        except BaseException as error:
            errors.append(error)
            raise
        return Failed(message=f"Stopped early: {context.stop.reason}") if context.stop.reason else Completed()

    with connected():
        from prefect.states import Completed, Failed

        body = _Local(run)
        run_name = f"{context.plan.settings.name} {context.run_id}"
        try:
            state = as_flow(context.plan.flow, flow_run_name=lambda: run_name)(lambda: body.function())(
                return_state=True
            )
        except Exception as error:
            if not results:
                raise
            context.progress.note(f"The run is stored, but Prefect could not be told that it ended: {error}")
    if not results:
        raise errors[0] if errors else RuntimeError(f"Prefect ended the flow: {state.message}")
    return results[0]


def run_task(context: RunContext, stage: str, work: Callable[[], T]) -> T:
    results: list[T] = []  # Prefect would walk through a result that was returned to it.

    def timed() -> None:
        with context.timed(stage):
            results.append(work())

    as_task(stage, timed)()
    return results[0]


def follow_as_tasks(context: RunContext, streaming: Mapping[str, Future[None]]) -> None:
    """Each stage that is already under way gets a task, which ends when the stage does."""
    generating = as_task("generate", lambda: event_loop.wait(streaming["generate"], context.stop))
    submitted = [generating.submit()] if context.plan.has_solvers else []
    as_task("judge", lambda: context.wait(streaming["judge"]))()
    context.wait(streaming["generate"])
    for task in submitted:
        task.wait()


def as_flow(name: str, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    from prefect import flow

    decorate: Callable[[Callable[..., Any]], Any] = flow(
        name=f"worthit-{name}", persist_result=False, retries=0, **options
    )
    return decorate


def as_task(name: str, function: Callable[..., Any]) -> Any:
    from prefect import task
    from prefect.cache_policies import NO_CACHE

    # A cached task would collapse repetitions, and a retried one would pay twice.
    return task(name=name, cache_policy=NO_CACHE, persist_result=False, retries=0)(function)
