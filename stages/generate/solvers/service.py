"""A user's agent as a running service, which gets one POST for each turn."""

import os
import re
from typing import Any

from worthit.models.faults import SERVICE
from worthit.models.request import Request
from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PythonSubject
from worthit.spec.image import with_images
from worthit.spec.solver import Brief
from worthit.stages.generate.environments.chat import ChatEnvironment
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome
from worthit.stages.generate.solvers.supervise import supervise

USUAL_BODY = {"prompt": "{prompt}"}
_PLACEHOLDER = re.compile(r"\$\{(\w+)\}|\{(prompt|system|trial)\}")


class ServiceSolver:
    def __init__(self, context: RunContext, subject: PythonSubject) -> None:
        settings = context.plan.settings
        self.lane, self.width = f"{SERVICE}{subject.name}", subject.concurrency or settings.concurrency
        self._spec, self._limit_s = subject.spec, settings.trial_timeout_s
        # A request may take as long as its trial, so that a slow one is not sent a second time.
        context.gateway.add_service(self.lane, self.width, 2 * self._limit_s)

    async def solve(self, environment: ChatEnvironment, meter: Meter) -> Outcome:
        from worthit.models.service import ServiceCall

        spec, brief, trial = self._spec, environment.brief, meter.ids["attempt_id"]
        headers = {name: str(_filled(value, {"trial": trial}, {})) for name, value in spec.headers.items()}
        texts = {"prompt": brief.prompt, "system": brief.system or "", "trial": trial}
        body = _filled(USUAL_BODY if spec.body is None else spec.body, texts, _lists(brief))
        url = str(_filled(spec.url, {"trial": trial}, {}))
        call = ServiceCall(spec, url, headers, body, environment.usual_cost_usd)

        async def answer() -> str:
            return (await meter.complete(Request(self.lane, [], transport=call), "url")).answer

        return await supervise(answer, meter, self._limit_s)


def _lists(brief: Brief) -> dict[str, Any]:
    system = [{"role": "system", "content": brief.system}] if brief.system else []
    messages = with_images([*system, *brief.history, {"role": "user", "content": brief.prompt}], brief.images)
    return {"{messages}": messages, "{history}": brief.history, "{images}": [image.data_url for image in brief.images]}


def _filled(value: Any, texts: dict[str, str], lists: dict[str, Any]) -> Any:
    """In one pass, so that a prompt which holds ${NAME} gets no variable's value."""
    if isinstance(value, dict):
        return {key: _filled(part, texts, lists) for key, part in value.items()}
    if isinstance(value, list):
        return [_filled(part, texts, lists) for part in value]
    if not isinstance(value, str) or value in lists:
        return lists[value] if isinstance(value, str) else value
    return _PLACEHOLDER.sub(lambda found: os.environ[found[1]] if found[1] else texts.get(found[2], found[0]), value)
