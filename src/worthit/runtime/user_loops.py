"""Where users' async code runs, so that one subject's code changes neither the score nor the time of another."""

import asyncio
import contextlib
import inspect
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager
from typing import Any

from worthit.runtime import event_loop
from worthit.runtime.plan import RunPlan
from worthit.spec.errors import Incomplete
from worthit.usercode.async_state import async_state
from worthit.usercode.loading import load_function

_STUCK_S = 0.5
_LONGEST_WAIT_S = 600
_SHARED = ""

_loops: dict[str, asyncio.AbstractEventLoop] = {}
"""By subject. They outlast a run, as the code's clients may."""


class UserLoops:
    """Each subject has an event loop of its own, so code that blocks holds up nobody else.

    An async client works on only one loop. Code that shares one therefore shares a loop, where subjects take turns.
    """

    def __init__(self, plan: RunPlan) -> None:
        own = [subject.function for subject in plan.python_subjects if subject.function and not subject.is_built_in]
        of_tools = [(tool, async_state(tool)) for tool in map(load_function, plan.own_tools)]
        of_subjects = [(function, async_state(function)) for function in own]
        # Every subject may use a tool, so it counts twice.
        users = Counter(key for _, state in [*of_subjects, *of_tools, *of_tools] for key in state)
        self._sharing = [code for code, state in [*of_subjects, *of_tools] if any(users[key] > 1 for key in state)]
        self._holders: list[str] = []
        self._freed = asyncio.Event()
        _drop_stuck_loops()

    async def call(
        self,
        subject: str,
        paused: Callable[[], AbstractContextManager[None]],
        code: Callable[..., Any],
        /,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """Calls sync or async code. The wait for a turn happens inside `paused`, so it is not the trial's time."""
        result = None
        if not inspect.iscoroutinefunction(code):
            result = await event_loop.call(code, *args, **kwargs)
            if not inspect.isawaitable(result):
                return result
        is_shared = code in self._sharing
        async with self._turn(subject, paused) if is_shared else contextlib.nullcontext():
            return await event_loop.on_loop(
                _loop_of(_SHARED if is_shared else subject), result or code(*args, **kwargs)
            )

    @contextlib.asynccontextmanager
    async def _turn(self, subject: str, paused: Callable[[], AbstractContextManager[None]]) -> AsyncIterator[None]:
        with contextlib.ExitStack() as held:
            with paused():
                while self._holders and self._holders[0] != subject:
                    self._freed.clear()
                    await self._freed.wait()
                self._holders.append(subject)
                held.callback(self._freed.set)
                held.callback(self._holders.remove, subject)
                # Code that ran past its time limit may still be blocking.
                if not await _is_free(_loop_of(_SHARED), _LONGEST_WAIT_S):
                    raise Incomplete(
                        f"Async code has blocked its event loop for {_LONGEST_WAIT_S} s. Use a synchronous function"
                        " for code that blocks."
                    )
            yield


def _loop_of(subject: str) -> asyncio.AbstractEventLoop:
    if subject not in _loops:
        _loops[subject] = event_loop.running_loop(f"worthit {subject}")
    return _loops[subject]


async def _is_free(loop: asyncio.AbstractEventLoop, patience_s: float) -> bool:
    with contextlib.suppress(TimeoutError):
        return await asyncio.wait_for(event_loop.on_loop(loop, asyncio.sleep(0, True)), patience_s)
    return False


def _drop_stuck_loops() -> None:
    """Code from an earlier run may still be blocking."""
    for subject, loop in list(_loops.items()):
        if not event_loop.run(_is_free(loop, _STUCK_S)):
            del _loops[subject]
