"""A user's agent as a running service, which gets one POST for each turn."""

import os
import re
from collections.abc import Mapping
from typing import Any

from worthit.models.faults import LONGEST_MESSAGE, SERVICE, Rejected
from worthit.models.request import Request
from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PythonSubject
from worthit.spec.image import with_images
from worthit.spec.solver import Brief
from worthit.stages.generate.environments.chat import ChatEnvironment
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome
from worthit.stages.generate.solvers.supervise import Failed, supervise

USUAL_BODY = {"prompt": "{prompt}"}
_PLACEHOLDER = re.compile(r"\$\{(\w+)\}|\{(prompt|system|trial)\}")


class ServiceSolver:
    def __init__(self, context: RunContext, subject: PythonSubject) -> None:
        settings = context.plan.settings
        self.lane, self.width = f"{SERVICE}{subject.name}", subject.concurrency or settings.concurrency
        self._context, self._spec, self._limit_s = context, subject.spec, settings.trial_timeout_s
        self._stored_body = USUAL_BODY if subject.spec.body is None else subject.spec.masked().body
        self._has_told = False
        # A request may take as long as its trial, so that a slow one is not sent a second time.
        context.gateway.add_service(self.lane, self.width, 2 * self._limit_s)

    async def solve(self, environment: ChatEnvironment, meter: Meter) -> Outcome:
        from worthit.models.service import MAX_REPLY_BYTES, ServiceCall

        spec, brief, trial = self._spec, environment.brief, meter.ids["attempt_id"]
        headers = _filled(spec.headers, {"trial": trial}, {}, os.environ)
        texts = {"prompt": brief.prompt, "system": brief.system or "", "trial": trial}
        template, lists = USUAL_BODY if spec.body is None else spec.body, _lists(brief)
        body, stored = _filled(template, texts, lists, os.environ), _filled(self._stored_body, texts, lists, {})
        url = str(_filled(spec.url, {"trial": trial}, {}, os.environ))
        call = ServiceCall(spec, url, headers, body, stored, environment.usual_cost_usd)

        async def answer() -> str:
            reply = await meter.complete(Request(self.lane, [], transport=call), "url")
            if call.is_too_large:
                raise Failed(f"Its reply ran past the limit of {MAX_REPLY_BYTES // 10**6} MB.", "cut_off")
            if call.unanswered is not None:
                raise Failed(self._no_answer(call.unanswered))
            return reply.answer

        try:
            return await supervise(answer, meter, self._limit_s, is_own_server=True)
        except Rejected as error:
            if not error.is_own_failure:
                raise
            return Outcome("failed", error=error.cause, duration_ms=meter.clock.elapsed_s * 1000)

    def _no_answer(self, reply: str) -> str:
        shown = " ".join(self._context.secrets.mask_error(reply).split())[:LONGEST_MESSAGE]
        message = f"`output` ({self._spec.output}) finds nothing in the reply {shown}"
        if not self._has_told:  # The expression may be mistyped, and the user should hear of that early.
            self._has_told = True
            self._context.progress.note(f"{self._spec.label} gave no answer, which scores 0: {message}")
        return message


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
