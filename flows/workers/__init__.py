"""Other processes that generate and judge a share of a run's blocks, on this machine or on a Dask cluster."""

import contextlib
from collections.abc import Iterator

from worthit.flows.pipeline import WorkerPool
from worthit.flows.prefect.server import connected, users_server
from worthit.runtime.context import RunContext
from worthit.spec.errors import InputError
from worthit.spec.workers import Workers


@contextlib.contextmanager
def open_workers(context: RunContext, workers: Workers) -> Iterator[WorkerPool | None]:
    """They are started and checked before anything is stored or spent. None where this process works alone."""
    if not workers.are_many:
        yield None
        return
    if context.plan.has_rounds:
        raise InputError("A run with batches works in one process, which mostly waits. Leave out --workers and --dask.")
    for model, settings in context.plan.settings.models.items():
        if model in context.plan.models and settings.masked() != settings:
            raise InputError(
                f"The settings of {model} contain a credential, and credentials are never sent to workers. Put it in"
                " each worker's environment, and name the variable in `api_key_env`."
            )
    for subject in context.plan.python_subjects:
        if subject.spec.masked() != subject.spec:
            raise InputError(
                f'The settings of "{subject.name}" contain a credential, and credentials are never sent to workers.'
                " Put it in each worker's environment, and read it there, or name it as ${NAME} in `env`, `url`,"
                " `headers` or `body`."
            )
    is_private = not users_server()
    with connected() as prefect_url:
        from worthit.flows.workers.dispatcher import Dispatcher
        from worthit.flows.workers.runners import DaskCluster, ProcessPools

        runners = (
            DaskCluster(workers.dask) if workers.dask else ProcessPools(workers.workers, is_server_private=is_private)
        )
        with contextlib.closing(runners):
            dispatcher = Dispatcher(context, runners)
            dispatcher.require_ready(prefect_url)
            yield dispatcher.work_through
