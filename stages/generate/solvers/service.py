"""A user's agent as a running service, which gets one POST for each turn."""

import asyncio
import dataclasses
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from worthit.models.faults import LONGEST_MESSAGE, SERVICE, ProviderFailure, Rejected
from worthit.models.request import Request
from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PythonSubject
from worthit.spec.image import with_images
from worthit.spec.passages import passages_of
from worthit.spec.solver import Brief
from worthit.stages.generate.environments.chat import ChatEnvironment
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome
from worthit.stages.generate.solvers.supervise import Failed, supervise
from worthit.warehouse.details import Details
from worthit.warehouse.records import new_id

if TYPE_CHECKING:
    from worthit.models.service import ServiceCall

_POLL_S = 0.05
_REFUSED, _CRASHED = (400, 422), 500
"""What web frameworks answer when an agent turns a request down, and when it raises an error."""
USUAL_BODY = {"prompt": "{prompt}"}
_PLACEHOLDER = re.compile(r"\$\{(\w+)\}|\{(prompt|system|trial)\}")


class ServiceSolver:
    def __init__(self, context: RunContext, subject: PythonSubject) -> None:
        settings = context.plan.settings
        self.lane, self.width = f"{SERVICE}{subject.name}", subject.concurrency or settings.concurrency
        self._context, self._spec, self._limit_s = context, subject.spec, settings.trial_timeout_s
        self._stored_body = USUAL_BODY if subject.spec.body is None else subject.spec.masked().body
        self._told_of: set[str] = set()
        self._asking = 0
        self._answered: tuple[Brief, float | None] | None = None
        """The first request that got a reply, with its usual cost."""
        # A request may take as long as its trial, so that a slow one is not sent a second time.
        context.gateway.add_service(self.lane, self.width, 2 * self._limit_s)

    async def solve(self, environment: ChatEnvironment, meter: Meter) -> Outcome:
        try:
            return await self._ask(environment.brief, environment.usual_cost_usd, meter)
        except Rejected as error:
            duration_ms = meter.clock.elapsed_s * 1000
            if not await self._is_own_failure(error, meter):
                raise
            return Outcome("failed", error=error.cause, duration_ms=duration_ms)

    async def _ask(self, brief: Brief, usual_usd: float | None, meter: Meter) -> Outcome:
        from worthit.models.service import MAX_REPLY_BYTES

        call = self._call(brief, usual_usd, meter.ids["attempt_id"])

        async def answer() -> str:
            reply = await meter.complete(Request(self.lane, [], transport=call), "url")
            self._answered = self._answered or (brief, usual_usd)
            if call.is_too_large:
                raise Failed(f"Its reply ran past the limit of {MAX_REPLY_BYTES // 10**6} MB.", "too_large")
            if call.unanswered is not None:
                raise Failed(self._no_answer(call.unanswered))
            if self._spec.context and call.context is None:
                found = f"`context` ({self._spec.context}) finds nothing in a reply"
                self._tell_once("context", f"{self._spec.label}: {found}, so the judge gets that answer without one.")
            return reply.answer

        self._asking += 1
        try:
            outcome = await supervise(answer, meter, self._limit_s, is_own_server=True)
        finally:
            self._asking -= 1
        return dataclasses.replace(outcome, details=Details(context=passages_of(call.context)))

    async def _is_own_failure(self, error: Rejected, meter: Meter) -> bool:
        """A wrong `body` or an outage gives the same statuses, so the service has to show that it answers others."""
        if error.status not in (*_REFUSED, _CRASHED):
            return False
        while self._asking and not self._answered:
            await asyncio.sleep(_POLL_S)
        if self._answered and error.status == _CRASHED:
            probe = Meter(self._context, self._spec.label, meter.task, None)
            try:
                await probe.complete(
                    Request(self.lane, [], transport=self._call(*self._answered, new_id())), "outage check"
                )
            except Rejected as outage:
                raise ProviderFailure(str(outage)) from None
            finally:
                await probe.close(0)
        return bool(self._answered)

    def _call(self, brief: Brief, usual_usd: float | None, trial: str) -> "ServiceCall":
        from worthit.models.service import ServiceCall

        spec, lists = self._spec, _lists(brief)
        texts = {"prompt": brief.prompt, "system": brief.system or "", "trial": trial}
        url, headers = (_filled(part, {"trial": trial}, {}, os.environ) for part in (spec.url, spec.headers))
        body = _filled(USUAL_BODY if spec.body is None else spec.body, texts, lists, os.environ)
        return ServiceCall(spec, url, headers, body, _filled(self._stored_body, texts, lists, {}), usual_usd)

    def _no_answer(self, reply: str) -> str:
        shown = " ".join(self._context.secrets.mask_error(reply).split())[:LONGEST_MESSAGE]
        message = f"`output` ({self._spec.output}) finds nothing in the reply {shown}"
        self._tell_once("output", f"{self._spec.label} gave no answer, which scores 0: {message}")
        return message

    def _tell_once(self, key: str, message: str) -> None:
        """The key's expression may be mistyped, and the user should hear of that early."""
        if key not in self._told_of:
            self._told_of.add(key)
            self._context.progress.note(message)


def _lists(brief: Brief) -> dict[str, Any]:
    system = [{"role": "system", "content": brief.system}] if brief.system else []
    messages = with_images([*system, *brief.history, {"role": "user", "content": brief.prompt}], brief.images)
    return {"{messages}": messages, "{history}": brief.history, "{images}": [image.data_url for image in brief.images]}


def _filled(value: Any, texts: dict[str, str], lists: dict[str, Any], variables: Mapping[str, str]) -> Any:
    """In one pass, so that a prompt which holds ${NAME} gets no variable's value."""
    if isinstance(value, dict):
        return {key: _filled(part, texts, lists, variables) for key, part in value.items()}
    if isinstance(value, list):
        return [_filled(part, texts, lists, variables) for part in value]
    if not isinstance(value, str) or value in lists:
        return lists[value] if isinstance(value, str) else value
    return _PLACEHOLDER.sub(lambda found: (variables if found[1] else texts).get(found[1] or found[2], found[0]), value)
