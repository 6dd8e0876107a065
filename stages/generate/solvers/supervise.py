"""Runs a subject's code under its time limit, and says whose fault a failure is."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable
from typing import Any

from worthit.models.faults import ContextOverflow, Rejected
from worthit.spec.errors import Incomplete
from worthit.stages.generate.meter import CallLimit, Meter, cancel
from worthit.stages.generate.outcome import Outcome
from worthit.usercode.loading import as_incomplete, describe_failure

_STRAGGLER_PATIENCE_S = 2.0


class Failed(Exception):
    """The subject failed in another process. The message is complete."""

    def __init__(self, message: str, limiter: str | None = None) -> None:
        super().__init__(message)
        self.limiter = limiter


async def supervise(
    subject: Callable[[], Awaitable[Any]], meter: Meter, limit_s: float, *, is_own_server: bool = False
) -> Outcome:
    """Afterwards, the requests that it left in flight get the rest of its time to be answered and recorded.

    `is_own_server` says that its requests go to the subject itself, so that a slow reply is its own failure.
    """
    patience_s = 0.0
    try:
        outcome = await _outcome(subject, meter, limit_s, is_own_server)
        patience_s = limit_s - meter.clock.elapsed_s
    except Incomplete:
        patience_s = _STRAGGLER_PATIENCE_S
        raise
    finally:
        await meter.close(patience_s)
    if refusal := meter.refusal_behind(has_failed=outcome.status != "ok"):
        raise refusal
    return dataclasses.replace(outcome, limiter=meter.limiter) if meter.limiter and outcome.status == "ok" else outcome


async def _outcome(subject: Callable[[], Awaitable[Any]], meter: Meter, limit_s: float, is_own_server: bool) -> Outcome:
    clock, fault = meter.clock, meter.fault

    async def guarded() -> Any:
        try:
            return await subject()
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            return error

    task = asyncio.create_task(guarded())
    endings: list[asyncio.Future[Any]] = [task, fault]
    try:
        while not any(ending.done() for ending in endings) and (left_s := limit_s - clock.elapsed_s) > 0:
            await asyncio.wait(endings, timeout=max(left_s, 0.01), return_when=asyncio.FIRST_COMPLETED)
    except asyncio.CancelledError:
        await cancel([task])
        raise
    duration_ms = clock.elapsed_s * 1000
    if fault.done():
        await cancel([task])
        return _failure(fault.result(), duration_ms)
    if not task.done():
        is_unanswered = not is_own_server and meter.waited_for_first_reply_s > limit_s / 2
        await cancel([task])
        if is_unanswered:
            cause = f"The provider sent no reply within the trial's time limit of {limit_s:g} s."
            raise Rejected(cause, "Wait until it is back, or raise `trial_timeout_s`.")
        return Outcome("failed", None, f"It ran past the time limit of {limit_s:g} s.", "timeout", duration_ms)
    result = RuntimeError("the subject cancelled itself") if task.cancelled() else task.result()
    if isinstance(result, BaseException):
        return _failure(result, duration_ms)
    if not isinstance(result, str):
        return Outcome("failed", error=f"It returned {type(result).__name__}, not text.", duration_ms=duration_ms)
    return Outcome("ok", result, limiter=None if result.strip() else "empty", duration_ms=duration_ms)


def _failure(error: BaseException, duration_ms: float) -> Outcome:
    if incomplete := as_incomplete(error):
        raise incomplete
    if isinstance(error, Failed):
        return Outcome("failed", None, str(error), error.limiter, duration_ms)
    message = str(error) if isinstance(error, CallLimit | ContextOverflow) else describe_failure(error)
    return Outcome("failed", None, message, "calls" if isinstance(error, CallLimit) else None, duration_ms)
