"""Where shards run: in Prefect's process pool, or on a Dask cluster."""

import contextlib
import logging
import multiprocessing
import os
import pickle
import sys
import time
from typing import Any, Protocol

from prefect.task_runners import ProcessPoolTaskRunner
from prefect.utilities.annotations import quote

from worthit.flows.workers.shard import Shard, check_task, shard_task, worker_problems
from worthit.processes.watchdog import Watchdog
from worthit.runtime.garbage import collect_seldom
from worthit.runtime.progress import current_progress
from worthit.spec.errors import InputError
from worthit.spec.secrets import mask_urls
from worthit.usercode.loading import forget_users_modules

_CONNECT_S = 10
_POLL_S = 0.1
_PROFILER_WARNING = (
    "Warning: on Python 3.11, Dask's profiler can freeze a worker. Start the workers with"
    " DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED=False."
)


class Runners(Protocol):
    def count(self) -> int: ...

    def problems(self, **arguments: Any) -> dict[str, list[str]]:
        """What `worker_problems` says on each worker, by its name."""

    def submit(self, number: int, shard: Shard) -> Any:
        """Returns a future of Prefect's."""

    def lost(self, number: int) -> None:
        """The shard that was given this number did not come to its end."""

    def close(self) -> None: ...


class ProcessPools:
    """One pool for each worker, since a pool ends all of its processes when one of them dies."""

    def __init__(self, count: int, *, is_server_private: bool) -> None:
        self._is_server_private = is_server_private
        self._other_children = set(multiprocessing.active_children())
        self._pools = [self._new_pool() for _ in range(count)]

    def count(self) -> int:
        return len(self._pools)

    def problems(self, **arguments: Any) -> dict[str, list[str]]:
        futures = [
            pool.submit(check_task, {key: quote(value) for key, value in arguments.items()}) for pool in self._pools
        ]
        try:
            return {str(number): future.result() for number, future in enumerate(futures, 1)}
        except Exception as error:
            raise InputError(
                f"A worker did not start: {error}\nA script that uses workers has to keep its own work under"
                ' `if __name__ == "__main__":`.'
            ) from None

    def submit(self, number: int, shard: Shard) -> Any:
        return self._pools[number].submit(shard_task, {"pickled_shard": pickle.dumps(shard)})

    def lost(self, number: int) -> None:
        self._pools[number].__exit__(None, None, None)
        self._pools[number] = self._new_pool()

    def close(self) -> None:
        # Their journals are closed, and an orderly exit would spend seconds on tearing libraries down.
        for child in set(multiprocessing.active_children()) - self._other_children:
            child.kill()
        for pool in self._pools:
            pool.__exit__(None, None, None)

    def _new_pool(self) -> Any:
        # The thread that passes the workers' events on doesn't know our private server, and would start another.
        drop_events = [lambda: lambda *_: None] if self._is_server_private else []
        return ProcessPoolTaskRunner(1, drop_events, _follow_the_main_process).__enter__()


def _follow_the_main_process() -> None:
    """Ctrl-C is for the main process, which stops its workers in good order. They end when it is killed."""
    collect_seldom()
    os.setsid()
    if parent := multiprocessing.parent_process():
        Watchdog(os.getpid(), parent_pipe=parent.sentinel)


class DaskCluster:
    def __init__(self, address: str) -> None:
        try:
            from prefect_dask.task_runners import DaskTaskRunner
        except ImportError:
            raise InputError("--dask needs an optional dependency. Run: pip install 'worthit[dask]'.") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._address = mask_urls(address)
        self._exits = contextlib.ExitStack()
        self._runner: Any = self._exits.enter_context(
            DaskTaskRunner(address=address, client_kwargs={"timeout": _CONNECT_S})
        )
        try:
            self._client: Any = self._runner.client
        except (OSError, ValueError) as error:
            raise InputError(f"The Dask scheduler at {self._address} doesn't answer: {error}") from None

    def count(self) -> int:
        with contextlib.suppress(OSError):
            return len(self._client.nthreads() or ())
        return 0

    def problems(self, **arguments: Any) -> dict[str, list[str]]:
        if not (workers := self._client.nthreads()):
            raise InputError(f"The Dask scheduler at {self._address} has no worker.")
        # A lambda travels whole, so this runs also where worthit is missing.
        is_installed = self._client.run(lambda: bool(__import__("importlib.util").util.find_spec("worthit")))
        if bare := [worker for worker in workers if not is_installed[worker]]:
            return {worker: ["worthit is not installed on it. Run: pip install 'worthit[dask]'."] for worker in bare}
        self._client.run(forget_users_modules)
        if any(self._client.run(_may_freeze).values()):
            current_progress().note(_PROFILER_WARNING)
        futures = {
            name: self._client.submit(worker_problems, workers=[name], pure=False, **arguments) for name in workers
        }
        # A check is tied to its worker, so one whose worker has gone would never end.
        while waiting := [name for name, future in futures.items() if not future.done()]:
            if gone := set(waiting) - set(self._client.nthreads()):
                return {name: ["It stopped responding while it was being checked."] for name in sorted(gone)}
            time.sleep(_POLL_S)
        results = self._client.gather(futures, errors="skip")
        return {
            name: results.get(name, [f"It could not be checked: {futures[name].exception()!r}"]) for name in workers
        }

    def submit(self, number: int, shard: Shard) -> Any:
        return self._runner.submit(shard_task, {"pickled_shard": pickle.dumps(shard)})

    def lost(self, number: int) -> None:
        """Restarting its workers is the cluster's own business."""

    def close(self) -> None:
        self._exits.close()


def _may_freeze() -> bool:
    """The profiler calls `sys._current_frames()`, in which a collection can deadlock (CPython issue 106883)."""
    import dask.config

    return sys.version_info < (3, 12) and bool(dask.config.get("distributed.worker.profile.enabled"))
