"""An attempt's meter. Every call of the attempt passes through it, and is limited, timed, priced and recorded."""

import asyncio
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from worthit.models.faults import SERVICE, ContextOverflow, Deferred, Rejected
from worthit.models.reply import MALFORMED_TOOL_CALL, Reply
from worthit.models.request import Request, Try
from worthit.runtime.context import RunContext
from worthit.runtime.model_calls import call_record
from worthit.spec.errors import Incomplete
from worthit.spec.task import Task
from worthit.stages.generate.clock import Clock
from worthit.stages.generate.tool_log import ToolLog
from worthit.warehouse.records import CallRecord, new_id, now

if TYPE_CHECKING:
    from worthit.runtime.batches.replay import Replay

_LIMITERS = {"length": "cut_off", "content_filter": "filtered"}
_UNWIND_S = 0.5
_CALM_S, _CALM_CHECKS, _CALM_CHECKS_IF_STRAYED = 0.01, 3, 200


class CallLimit(Exception):
    pass


class BudgetLimit(CallLimit):
    pass


class Meter:
    def __init__(
        self, context: RunContext, subject: str, task: Task, trial_id: str | None, replay: "Replay | None" = None
    ) -> None:
        attempt_id = replay.attempt_id if replay else trial_id and new_id()
        self.ids: dict[str, Any] = {"run_id": context.run_id, "trial_id": trial_id, "attempt_id": attempt_id}
        self.replay = replay
        self.running_tools = 0
        self.started_at = now()
        self.clock = Clock()
        self.fault: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        """Decides the attempt as soon as it is set, even if the subject catches the error."""
        self.limiter: str | None = None
        self.tools = ToolLog(context.secrets)
        self.calls = 0
        self.budget_usd = math.inf
        self.unsupported_routes: set[str] = set()
        self.params_left_out: set[str] = set()
        self.changed_in_checkout: list[str] | None = None
        """None unless it was watched. It is kept here, since an attempt that raises has no outcome."""
        self._context = context
        self._subject, self.task = subject, task
        self._refusal: Rejected | None = None
        """Of an agent's last request, unless that was answered."""
        self._is_refusal_minor = False
        self._has_reply = False
        self._first_asked_s = math.inf
        self._cost_usd = 0.0
        self._is_cost_partial = False
        self._tokens: dict[str, int | None] = {"input_tokens": 0, "output_tokens": 0}
        self._requests = 0
        self._open: set[asyncio.Task[Reply]] = set()
        self._in_flight: set[asyncio.Task[Any] | None] = set()
        self._deferred: set[asyncio.Task[Any] | None] = set()
        self._is_closed = False

    @property
    def waited_for_first_reply_s(self) -> float:
        """Zero once there is one."""
        return self.clock.elapsed_s - self._first_asked_s if self._open and not self._has_reply else 0

    @property
    def has_open_calls(self) -> bool:
        return bool(self._open)

    def record(self, call: CallRecord) -> None:
        self._context.record_call(call, f"{SERVICE}{self._subject}" if call.role == "url" else None)
        self.count(call)

    def count(self, call: CallRecord) -> None:
        """At the ordinary price, so that batching a subject can't make it look cheaper than another."""
        self.calls += 1
        if call.kind == "tool":
            self.tools.add_run(call)
        self._cost_usd += (call.cost_usd or 0) + (call.saved_usd or 0)
        self._is_cost_partial |= call.cost_usd is None or call.is_cost_partial
        for name, total in self._tokens.items():
            tokens = getattr(call, name)
            is_unknown = tokens is None and call.kind == "subject" and (call.error is None or call.model is None)
            self._tokens[name] = None if total is None or is_unknown else total + (tokens or 0)

    def count_as_paid_before(self, cost_usd: float | None, input_tokens: int | None, output_tokens: int | None) -> None:
        """The trial took this much, but it makes no call, and so adds nothing to what the run spends."""
        self._cost_usd, self._is_cost_partial = cost_usd or 0, cost_usd is None
        self._tokens = {"input_tokens": input_tokens, "output_tokens": output_tokens}

    def totals(self) -> dict[str, Any]:
        """By the columns of `trials`."""
        cost_usd = None if self._is_cost_partial and not self._cost_usd else self._cost_usd
        return {"cost_usd": cost_usd, "is_cost_partial": self._is_cost_partial, **self._tokens}

    async def relay(self, request: Request, role: str) -> None:
        """An agent's own request. If that is too long or malformed, the agent is told, and may do better."""
        await (self._start(request, role, True) if request.is_free else self._counted(request, role, is_relayed=True))

    def refuse(self, refusal: Rejected, *, is_minor: bool = False) -> None:
        """An agent can often do without the answer to a minor request, such as for a list of models."""
        if self._is_refusal_minor or not (is_minor and self._refusal):
            self._refusal, self._is_refusal_minor = refusal, is_minor

    def refusal_behind(self, *, has_failed: bool) -> Rejected | None:
        """The one that may have decided how the agent ended. It is not the agent's failure, so it gives no score."""
        return self._refusal if has_failed or not self._is_refusal_minor else None

    async def complete(self, request: Request, role: str) -> Reply:
        """A malformed tool call is the model's mistake, so it tries again, and each try counts towards the limit."""
        while (reply := await self._counted(request, role)).finish_reason == MALFORMED_TOOL_CALL:
            pass
        return reply

    async def _counted(self, request: Request, role: str, *, is_relayed: bool = False) -> Reply:
        self._requests += 1
        self._first_asked_s = min(self._first_asked_s, self.clock.elapsed_s)
        if self._requests > (max_calls := self._context.plan.settings.max_calls):
            self.fail(CallLimit(f"It ran past the limit of {max_calls} model calls."))
        if self._cost_usd >= self.budget_usd:
            self.fail(BudgetLimit(f"It used up its budget of ${self.budget_usd:g}."))
        return await self._start(request, role, is_relayed)

    async def _start(self, request: Request, role: str, is_relayed: bool) -> Reply:
        if self.fault.done() or self._is_closed:
            await asyncio.sleep(0)  # Or a pattern that catches the error and tries again would never yield.
            raise self.fault.result() if self.fault.done() else asyncio.CancelledError
        task = asyncio.create_task(self._send(request, role, is_relayed))
        self._open.add(task)
        task.add_done_callback(self._open.discard)
        return await asyncio.shield(task)

    async def call(self, code: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Calls a user's function, pattern or tool, away from the loop that the stages run on."""
        return await self._context.user_loops.call(self._subject, self.clock.paused, code, *args, **kwargs)

    def fail(self, error: Exception) -> Exception:
        if not self.fault.done():
            self.fault.set_result(error)
        return error

    def reopen(self) -> None:
        """For the next turn of a conversation."""
        self._is_closed = False
        self.tools.turn += 1

    async def close(self, patience_s: float) -> None:
        """Requests that a subject left in flight are paid for, so they get some time to be answered and recorded."""
        self._is_closed = True
        try:
            await cancel([task for task in self._open if task not in self._in_flight])
            if self._open and patience_s > 0:
                await asyncio.wait(self._open, timeout=patience_s)
        finally:
            await cancel(list(self._open))

    async def _send(self, request: Request, role: str, is_relayed: bool) -> Reply:
        call, task = self.clock.open_call(), asyncio.current_task()
        place = {"kind": "subject", "role": role, **self.ids}

        def on_send() -> None:
            if self._is_closed or self.fault.done() or (request.transport and request.transport.is_abandoned):
                raise asyncio.CancelledError
            call.sent()
            self._in_flight.add(task)

        def on_try(outcome: Try) -> None:
            self._in_flight.discard(task)
            if not outcome.reply:
                call.failed()
            record = call_record(outcome, self.task, **place)
            if outcome.is_replayed:
                self.count(record)
            elif request.is_free:  # It doesn't show that the agent's model calls are metered.
                self._context.record_call(record)
            else:
                self.record(record)
            if is_relayed and outcome.reply:
                self.tools.add_asked(record.call_id, outcome.reply.tool_calls)

        try:
            reply = await self._context.send(request, place, on_try, on_send, self.task.id)
        except Deferred as deferred:
            self._deferred.add(task)
            await self._until_all_are_deferred()
            raise self.fail(deferred) from None
        except (Incomplete, ContextOverflow) as error:
            if is_relayed and isinstance(error, Rejected) and error.is_bad_request:
                self.refuse(error, is_minor=request.is_free)
                raise
            if is_relayed and isinstance(error, ContextOverflow):
                raise
            raise self.fail(error) from None
        except Exception as error:  # Our own fault, or litellm's. Left to the pattern, it would be scored as a 0.
            raise self.fail(Incomplete(f"A request to {request.model} could not be handled: {error!r}.")) from error
        finally:
            self.clock.close_call(call)
        if not request.is_free:
            self._has_reply, self._refusal = True, None
        self.params_left_out.update(reply.left_out)
        self.limiter = self.limiter or _LIMITERS.get(reply.finish_reason or "")
        return reply

    async def _until_all_are_deferred(self) -> None:
        """The trial's other calls of this step belong in the same batch. One that seems to stray may just be slow."""
        calm = 0
        while calm < (_CALM_CHECKS_IF_STRAYED if self.replay and self.replay.has_strayed else _CALM_CHECKS):
            requests = self._requests
            await asyncio.sleep(_CALM_S)
            is_calm = self._open <= self._deferred and not self.running_tools and requests == self._requests
            calm = calm + 1 if is_calm else 0


async def cancel(tasks: list[asyncio.Task[Any]]) -> None:
    """Gives the tasks a moment to record what they had in flight. One that won't end is left behind."""
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.wait(tasks, timeout=_UNWIND_S)
