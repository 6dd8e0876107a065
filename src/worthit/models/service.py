"""A request to a user's running service, as the gateway sends it."""

import json
import math
from collections.abc import Mapping
from typing import Any

import jmespath

from worthit.models import http
from worthit.models.library import litellm
from worthit.models.reply import UnusableRequest
from worthit.models.request import Try
from worthit.spec.subject import Subject

MAX_REPLY_BYTES = 10_000_000


class ServiceCall:
    has_begun = is_abandoned = False

    def __init__(
        self, subject: Subject, url: str, headers: Mapping[str, str], sent: Any, usual_usd: float | None
    ) -> None:
        self.sent = sent
        self.body: dict[str, Any] = {}
        self._subject, self._url, self._headers = subject, url, headers
        self._cost_usd = usual_usd

    async def send(self, arguments: dict[str, Any]) -> Any:
        data = bytearray()
        async with http.post(self._url, self._headers, self.sent) as reply:
            async for chunk in reply.content.iter_any():
                data += chunk
                if len(data) > MAX_REPLY_BYTES:
                    raise UnusableRequest(f"the reply is over the limit of {MAX_REPLY_BYTES // 10**6} MB")
        text = data.decode(errors="replace")
        if self._subject.cost_usd and (cost := _found(self._subject.cost_usd, text)) is not None:
            if type(cost) not in (int, float) or not 0 <= cost < math.inf:
                raise UnusableRequest(f"`cost_usd` should find a number, and found {cost!r:.60}")
            self._cost_usd = cost
        output = _found(self._subject.output, text) if self._subject.output else text
        if output is None:
            raise UnusableRequest(f"`output` ({self._subject.output}) finds nothing in the reply {text}")
        content = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
        return litellm.ModelResponse(choices=[{"message": {"content": content}, "finish_reason": "stop"}])

    def amend(self, outcome: Try) -> None:
        """No model is known, and the cost is what the service or the benchmark says."""
        outcome.model = None
        if outcome.reply:
            outcome.cost_usd = self._cost_usd


def _found(expression: str, text: str) -> Any:
    try:
        return jmespath.search(expression, json.loads(text))
    except (ValueError, RecursionError) as error:
        raise UnusableRequest(f"`{expression}` can't be looked up in the reply ({error}): {text}") from None
