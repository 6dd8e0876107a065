"""The event loop that stages run on, in a thread of its own so that the caller may have one too, as notebooks do."""

import asyncio
import concurrent.futures
import contextlib
import functools
import inspect
import logging
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar, cast

from worthit.runtime.stop import Stop
from worthit.spec.secrets import Secrets

_POLL_S = 0.05
_CLEAN_UP_S = 1.5

T = TypeVar("T")


@functools.cache
def event_loop() -> asyncio.AbstractEventLoop:
    """One for the process: litellm ties its connections to the loop that opened them."""
    return running_loop("worthit")


def running_loop(name: str) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_exception_handler(_log_stray_error)
    threading.Thread(target=loop.run_forever, name=name, daemon=True).start()
    return loop


def _log_stray_error(_: asyncio.AbstractEventLoop, report: dict[str, Any]) -> None:
    """Of a task that nobody waits for, such as one that a subject left behind. Its text may hold a key."""
    error = report.get("exception")
    logging.getLogger("worthit").warning(Secrets().mask_error(f"{report['message']}{f': {error!r}' if error else ''}"))


def run(work: Coroutine[Any, Any, T]) -> T:
    """From another thread, for work that ends quickly."""
    return asyncio.run_coroutine_threadsafe(work, event_loop()).result()


def start(work: Coroutine[Any, Any, object], stop: Stop) -> concurrent.futures.Future[None]:
    """Once a stop is overdue, the work is cancelled."""

    async def watched() -> None:
        task = asyncio.ensure_future(work)
        while not (await asyncio.wait([task], timeout=_POLL_S))[0]:
            if stop.overdue_s > 0 and not task.cancelling():
                task.cancel()
        if not task.cancelled():
            task.result()

    return asyncio.run_coroutine_threadsafe(watched(), event_loop())


def wait(future: concurrent.futures.Future[None], stop: Stop, on_poll: Callable[[], object] = lambda: None) -> None:
    """Work that doesn't end soon after it was cancelled is abandoned."""
    cancelled_polls = 0
    while not concurrent.futures.wait([future], _POLL_S).done:
        on_poll()
        cancelled_polls += stop.overdue_s > 0
        if cancelled_polls * _POLL_S > _CLEAN_UP_S:
            return
    future.result()


async def on_loop(loop: asyncio.AbstractEventLoop, work: Awaitable[T]) -> T:
    """Waits for work on another loop. Cancelling the wait cancels the work."""

    async def caught() -> T | BaseException:
        try:
            await asyncio.sleep(0)  # Work that was cancelled while that loop was blocked must not begin.
            return await work
        except (SystemExit, KeyboardInterrupt) as error:  # These would end that loop.
            return error
        finally:
            if inspect.iscoroutine(work):
                work.close()

    result = await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(caught(), loop))
    if isinstance(result, SystemExit | KeyboardInterrupt):
        raise result
    return cast(T, result)


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """On a daemon thread, so that code which hangs can't hold up an exit."""
    future: concurrent.futures.Future[Any] = concurrent.futures.Future()

    def work() -> None:
        with contextlib.suppress(concurrent.futures.InvalidStateError):
            try:
                future.set_result(function(*args, **kwargs))
            # These would hang the loop, end it, or pass for a stop of the run.
            except (StopIteration, SystemExit, KeyboardInterrupt, asyncio.CancelledError) as error:
                future.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)


@contextlib.asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """Raises the first error as itself, and not in a group."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `gather`, but when it ends, by an error or a cancel too, all of its parts have."""
    async with task_group() as group:
        tasks = [group.create_task(part) for part in work]
    return [task.result() for task in tasks]
