"""A request to a user's running service, as the gateway sends it."""

import json
import math
from collections.abc import Mapping
from typing import Any

import httpx
import jmespath

from worthit.models import http
from worthit.models.library import litellm
from worthit.models.reply import UnusableRequest
from worthit.models.request import Try
from worthit.spec.subject import Subject
from worthit.spec.validation import as_text

MAX_REPLY_BYTES = 10_000_000


class ServiceCall:
    """A reply with no answer in it is the subject's own failure. It is not tried again, and it is paid for."""

    has_begun = is_abandoned = False
    answered_by = None

    def __init__(
        self,
        subject: Subject,
        url: str,
        headers: Mapping[str, str],
        body: Any,
        stored_body: Any,
        usual_usd: float | None,
    ) -> None:
        self.sent = stored_body
        self.body: dict[str, Any] = {}
        self.unanswered: str | None = None
        """The reply, if `output` finds nothing in it."""
        self.context: Any = None
        """What `context` finds in the reply."""
        self.is_too_large = False
        self._subject, self._url, self._headers, self._body = subject, url, headers, body
        self._usual_usd = usual_usd
        self._cost_usd: float | None = None

    async def send(self, arguments: dict[str, Any]) -> Any:
        self._cost_usd = self._usual_usd  # Also if the trial's time runs out meanwhile.
        try:
            text = await self._read()
        except httpx.HTTPError as error:
            self._cost_usd = (
                self._declared_usd(error.response.text) if isinstance(error, httpx.HTTPStatusError) else None
            )
            raise
        if (declared_usd := self._declared_usd(text)) is not None:
            self._cost_usd = declared_usd
        output = _found(self._subject.output, text) if self._subject.output else text
        if output is None:
            self.unanswered, output = text, ""
        elif declared_usd is None and (cost := _found(self._subject.cost_usd, text)) is not None:
            raise UnusableRequest(f"`cost_usd` should find a number, and found {cost!r:.60}")
        content, self.context = as_text(output), _found(self._subject.context, text)
        return litellm.ModelResponse(choices=[{"message": {"content": content}, "finish_reason": "stop"}])

    def amend(self, outcome: Try) -> None:
        """No model is known, and the cost is what the service or the benchmark says."""
        outcome.model, outcome.is_cost_partial = None, False
        if self._cost_usd is not None:
            outcome.cost_usd = self._cost_usd
        if self.is_too_large or self.unanswered is not None:
            outcome.error = "the reply has no answer that can be used"

    async def _read(self) -> str:
        data = bytearray()
        async with http.post(self._url, self._headers, self._body) as reply:
            async for chunk in reply.content.iter_any():
                data += chunk
                if len(data) > MAX_REPLY_BYTES:
                    self.is_too_large = True
                    return ""
        return data.decode(errors="replace")

    def _declared_usd(self, text: str) -> float | None:
        cost = _found(self._subject.cost_usd, text)
        return float(cost) if type(cost) in (int, float) and 0 <= cost < math.inf else None


def _found(expression: str | None, text: str) -> Any:
    try:
        return jmespath.search(expression, json.loads(text)) if expression else None
    except (ValueError, RecursionError):
        return None
