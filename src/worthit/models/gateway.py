"""The one door to litellm. It queues, limits, retries and prices every request, and tells of each try."""

import asyncio
import contextlib
import dataclasses
import functools
import math
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from aiolimiter import AsyncLimiter

from worthit.models.access import call_arguments
from worthit.models.budget import Budget
from worthit.models.exchange import Exchange
from worthit.models.faults import SERVICE, TASKS_OF_AN_OUTAGE, ContextOverflow, Fault, Kind, diagnose
from worthit.models.keys import is_key_withheld
from worthit.models.library import warm_up
from worthit.models.optional_params import OptionalParams
from worthit.models.pricing import Prices, reported_cost
from worthit.models.reply import MALFORMED_TOOL_CALL, Reply, Usage, read_reply, read_usage
from worthit.models.request import Request, Try, Turn
from worthit.models.slots import Slots
from worthit.models.tokens import likely_tokens
from worthit.spec.errors import STOPPED, Incomplete
from worthit.spec.model_settings import ModelSettings, merged_params
from worthit.spec.secrets import Secrets

FIRST_BACKOFF_S = 0.5
LONGEST_BACKOFF_S = 30.0
TRIES_BEFORE_NOTICE = 4

_FINISH_REASONS = {Kind.FILTERED: "content_filter", Kind.BAD_TOOL_CALL: MALFORMED_TOOL_CALL}
"""These faults are the model's own reply."""
_HEAD_START_STEPS = 2
_BUSY_REQUESTS_PER_S = 100
"""From here on the processor is the limit, and taking turns would cost it a third more than batches do."""


class _Line:
    """One model's own queue and rate limit, so that no model holds up another."""

    def __init__(self, model: str, settings: ModelSettings, concurrency: int) -> None:
        self.settings = settings
        self.places = asyncio.Semaphore(concurrency)
        self.slots = Slots(concurrency)
        rate = settings.requests_per_minute
        self.limiter = AsyncLimiter(1, 60 / rate) if rate else None
        self.takes_schema = True
        self.optional_params = OptionalParams(settings.params)
        self.stored_params = settings.masked().params
        self.is_struggling = False
        self.failure: str | None = None
        """Once the provider has failed for good, it is sent nothing more."""
        self.failing_tasks: set[str] = set()
        """Those with a failed try since the model last answered."""
        self.answered_at = -math.inf
        self.fastest_s = math.inf
        # A user's own code may have set litellm's cache or retries for the whole process.
        self.arguments = {"timeout": settings.timeout_s, "max_retries": 0, "num_retries": 0, "caching": False}
        self.arguments |= call_arguments(model, settings)

    def as_stored(self, request: Request) -> dict[str, Any]:
        return dict(request.arguments()) | merged_params(self.stored_params, request.params)

    def as_sent(self, request: Request) -> dict[str, Any]:
        return merged_params(self.arguments, request.params) | dict(request.arguments())


class Gateway:
    def __init__(
        self,
        settings: Mapping[str, ModelSettings],
        secrets: Secrets,
        *,
        concurrency: int,
        budget: Budget | None = None,
        notify: Callable[[str], None] = lambda message: None,
    ) -> None:
        warm_up()
        self._notify = notify
        self._budget = budget
        self._settings = settings
        self.prices = Prices(settings)
        self._secrets = secrets
        self.concurrency = concurrency
        self._lines: dict[str, _Line] = {}
        self._waits: set[asyncio.Timeout] = set()
        self._is_halted = False
        self._told: set[tuple[str, str]] = set()
        self._turn = asyncio.Lock()

    def add_service(self, name: str, concurrency: int, timeout_s: float) -> None:
        """A user's service gets a line like a model's."""
        self._lines[name] = _Line(name, ModelSettings(timeout_s=timeout_s), concurrency)

    def halt(self, loop: asyncio.AbstractEventLoop) -> None:
        """Sends nothing more, from any thread. Requests in flight are left to finish, since they are paid for."""
        self._is_halted = True
        loop.call_soon_threadsafe(self._end_waits)

    def _end_waits(self) -> None:
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(0)

    async def complete(
        self,
        request: Request,
        on_try: Callable[[Try], None],
        on_send: Callable[[], None] = lambda: None,
        task_id: str = "",
        turn: Turn | None = None,
    ) -> Reply:
        """Raises ContextOverflow, or else Incomplete."""
        line = self._line(request.model)
        plain = dataclasses.replace(request, schema=None)
        tries, failed_at = 0, math.inf

        def on_new_try(outcome: Try) -> None:
            if turn:
                turn.keep(outcome)
            on_try(outcome)

        async def send(request: Request) -> Reply:
            nonlocal tries, failed_at
            if turn and (earlier := await turn.take(request, line.as_stored(request), line.as_sent(request))):
                tries += 1
                on_try(earlier)
                if not earlier.reply:
                    raise earlier.fault or AssertionError
                return earlier.reply
            async with self._admitted(line, request):
                tries += 1
                on_send()
                try:
                    reply = await self._send(line, request, on_new_try)
                except Fault as fault:
                    failed_at = min(failed_at, time.monotonic())
                    line.failing_tasks.add(task_id)
                    if fault.is_rate_limit:
                        line.slots.refused()
                    raise
                line.failing_tasks.clear()
                line.answered_at = time.monotonic()
                line.slots.answered()
                return reply

        async def send_with_schema_if_taken() -> Reply:
            nonlocal request
            if request.schema and line.takes_schema:
                try:
                    return await send(request)
                except Fault as fault:
                    if not fault.may_be_about_schema:
                        raise
                    request = plain
                reply = await send(plain)
                line.takes_schema = False
                return reply
            return await send_with_the_params_taken()

        async def send_with_the_params_taken() -> Reply:
            blamed: dict[str, Fault] = {}
            while True:
                try:
                    reply = await send(sent := line.optional_params.applied_to(plain, blamed))
                except Fault as fault:
                    if not (name := line.optional_params.blamed(plain, sent, fault)):
                        raise
                    blamed[name] = fault
                    continue
                for name, cause in blamed.items():
                    line.optional_params.reject(plain, name)
                    self._tell_of_rejection(request.model, name, cause)
                left_out = line.optional_params.left_out(plain, sent)
                return dataclasses.replace(reply, left_out=left_out) if left_out else reply

        async with self._unless_halted():
            await line.places.acquire()
        try:
            # The place is kept while backing off, so that a struggling provider gets fewer requests.
            return await self._with_retries(request.model, send_with_schema_if_taken)
        except Fault as fault:
            if fault.kind is Kind.OVERFLOW:
                raise ContextOverflow(
                    f"The request overflowed the context of {request.model}: {fault.message.rstrip('.')}."
                ) from None
            raise _failure(line, request.model, fault, tries, failed_at) from None
        finally:
            line.places.release()

    async def receive(self, request: Request) -> Try:
        """Reads, diagnoses and prices a batch's result like any other reply. It sends nothing."""
        tries: list[Try] = []
        with contextlib.suppress(Fault):
            await self._send(self._line(request.model), request, tries.append)
        return tries[0]

    def rejected(self) -> dict[str, Any]:
        """What each model has shown that it does not take, for `recall` in a later process."""
        return {
            model: {"schema": not line.takes_schema, "params": sorted(line.optional_params.rejected)}
            for model, line in self._lines.items()
            if not line.takes_schema or line.optional_params.rejected
        }

    def recall(self, rejected: Mapping[str, Any]) -> None:
        for model, own in rejected.items():
            line = self._line(model)
            line.takes_schema, line.optional_params.rejected = not own["schema"], set(own["params"])

    def _tell_of_rejection(self, model: str, name: str, fault: Fault) -> None:
        if (model, name) not in self._told:
            self._told.add((model, name))
            self._notify(f"{model} rejects the logged `{name}`, and is asked without it: {fault.message}")

    @contextlib.asynccontextmanager
    async def _admitted(self, line: _Line, request: Request) -> AsyncIterator[None]:
        """Waits until one try may go out: for a slot, for money, and for the model's rate."""
        async with contextlib.AsyncExitStack() as held:
            async with self._unless_halted():
                await line.slots.acquire()
                held.callback(line.slots.release)
                if self._budget and not request.is_free:
                    limit = line.settings.with_params(request.params).reply_limit
                    estimate = functools.partial(self.prices[request.model].likely_most, request.tokens, limit)
                    await held.enter_async_context(
                        self._budget.reserving(estimate, is_open_ended=request.is_open_ended)
                    )
                if line.limiter:
                    await line.limiter.acquire()
            if self.concurrency < _BUSY_REQUESTS_PER_S * line.fastest_s:
                await self._take_turn()
            if self._is_halted or line.failure:
                raise Incomplete(line.failure or STOPPED)
            yield

    async def _take_turn(self) -> None:
        """Lets the request before get on its way. Requests that are prepared side by side all leave with the last."""
        async with self._turn:
            for _ in range(_HEAD_START_STEPS):
                await asyncio.sleep(0)

    async def _send(self, line: _Line, request: Request, on_try: Callable[[Try], None]) -> Reply:
        transport = request.transport
        stored = transport.sent if transport else line.as_stored(request)
        outcome, started = Try(request.model, stored, datetime.now(UTC)), time.perf_counter()
        exchange = transport or Exchange(line.as_sent(request))
        try:
            async with asyncio.timeout(line.settings.timeout_s):
                response = await (exchange.send() if isinstance(exchange, Exchange) else exchange.send(line.arguments))
            outcome.model = model = (transport and transport.answered_by) or request.model
            outcome.usage = Usage(0, 0) if request.is_free else read_usage(response, exchange.body)
            if not request.is_free:
                cost = self.prices.cost(
                    model, stored, response, outcome.usage, exchange.body, is_batched=request.is_batched
                )
                outcome.cost_usd, outcome.is_cost_partial, outcome.saved_usd = cost.usd, cost.is_partial, cost.saved_usd
            outcome.reply = read_reply(response, exchange.body)
            line.fastest_s = min(line.fastest_s, time.perf_counter() - started)
        except asyncio.CancelledError:
            outcome.error = "cancelled in flight"
            raise
        except Exception as error:
            body = exchange.body
            fault = diagnose(
                error, body, line.settings.with_params(request.params).reply_limit, self._secrets.mask_error
            )
            if transport and transport.has_begun and fault.kind is Kind.TRANSIENT:
                fault.kind = Kind.BROKEN_OFF
            outcome.error = fault.message
            if outcome.cost_usd is None:
                outcome.cost_usd = 0.0 if fault.is_free else reported_cost(body.get("usage"))
            if fault.kind not in _FINISH_REASONS:
                outcome.fault, fault.is_from_batch = fault, request.is_batched
                raise fault from None
            outcome.reply = Reply("", _FINISH_REASONS[fault.kind])
        finally:
            outcome.duration_ms = (time.perf_counter() - started) * 1000
            if transport:
                transport.amend(outcome)
            self._account_for(request, outcome)
            on_try(outcome)
        return outcome.reply

    def _account_for(self, request: Request, outcome: Try) -> None:
        """A known cost improves later estimates, and an unknown one gets an estimate."""
        pricing = self.prices[request.model]
        if outcome.cost_usd is None and (pricing.is_free or request.is_free):
            outcome.cost_usd = 0.0
        if outcome.cost_usd is None:
            outcome.estimated_cost_usd = pricing.estimate(
                request.tokens, likely_tokens(outcome.reply.transcript if outcome.reply else "")
            )
        elif (outcome.reply or outcome.cost_usd) and not request.is_free:
            tokens_out = outcome.usage.output_tokens if outcome.usage else 0
            pricing.learn(outcome.cost_usd, request.tokens if self._budget else None, tokens_out)

    async def _with_retries(self, model: str, send: Callable[[], Awaitable[Reply]]) -> Reply:
        line = self._line(model)
        for attempt in range(1, line.settings.max_retries + 1):
            try:
                return await send()
            except Fault as fault:
                if fault.kind is not Kind.TRANSIENT:
                    raise
                if attempt == TRIES_BEFORE_NOTICE and not line.is_struggling:
                    line.is_struggling = True
                    self._notify(f"{model} keeps failing, and is being retried: {fault.message}")
                async with self._unless_halted():
                    await asyncio.sleep(0 if fault.is_from_batch else _backoff_s(attempt, fault.retry_after_s))
        return await send()

    @contextlib.asynccontextmanager
    async def _unless_halted(self) -> AsyncIterator[None]:
        if self._is_halted:
            raise Incomplete(STOPPED)
        try:
            async with asyncio.timeout(None) as wait:
                self._waits.add(wait)
                try:
                    yield
                finally:
                    self._waits.discard(wait)
        except TimeoutError:
            raise Incomplete(STOPPED) from None

    def _line(self, model: str) -> _Line:
        if model not in self._lines:
            settings = self._settings.get(model, ModelSettings())
            self._lines[model] = _Line(model, settings, self.concurrency)
        return self._lines[model]


def _failure(line: _Line, model: str, fault: Fault, tries: int, failed_at: float) -> Incomplete:
    """Says whether a request that can't be tried again concerns one task or all."""
    # Retries take a while. If other tasks failed too and none was answered meanwhile, the provider is down.
    is_outage = fault.kind is Kind.TRANSIENT and tries > 1 and len(line.failing_tasks) >= TASKS_OF_AN_OUTAGE
    is_outage = is_outage and line.answered_at < failed_at
    is_service = model.startswith(SERVICE)
    if is_service and fault.status == 500 and line.answered_at > -math.inf:
        is_outage = False  # Its solver can find out.
    is_about_task = (fault.may_be_about_task or (is_service and fault.kind is Kind.MODEL)) and not is_outage
    failure = fault.as_failure(
        model, tries, is_about_task=is_about_task, is_key_withheld=is_key_withheld(model, line.settings)
    )
    line.failure = line.failure or (None if is_about_task else str(failure))
    return failure


def _backoff_s(attempt: int, asked_s: float) -> float:
    """Retry-After is the least wait. It grows too, or requests that share a tight limit would use up their tries."""
    grown_s = min((asked_s or FIRST_BACKOFF_S) * 2.0 ** min(attempt - 1, 16), LONGEST_BACKOFF_S)
    return max(grown_s * random.uniform(0.5, 1), asked_s * random.uniform(1, 1.2))
