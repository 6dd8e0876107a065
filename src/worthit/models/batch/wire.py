"""A request as a line of a batch, and a line of results as a reply. litellm writes and reads both as usual."""

import json
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import httpx
from litellm.completion_extras.litellm_responses_transformation.transformation import (
    LiteLLMResponsesTransformationHandler,
)
from litellm.llms.anthropic.chat.transformation import build_anthropic_tool_name_maps

from worthit.models.exchange import unsent
from worthit.models.library import litellm
from worthit.models.proxy.formats import CHAT, MESSAGES, RESPONSES, Json
from worthit.models.reply import BrokenReply
from worthit.models.request import Try

_NO_PART_OF_THE_BODY = ("extra_body", "extra_headers", "extra_query", "stream")


class Route(NamedTuple):
    """What all requests of one batch have in common."""

    path: str
    betas: str
    """Anthropic's header of that name."""


async def as_line(arguments: Json) -> tuple[Route, bytes] | None:
    """The request's body. None if litellm refuses to send it."""
    if not (written := await unsent(arguments)):
        return None
    body = {name: value for name, value in written.body.items() if name not in _NO_PART_OF_THE_BODY}
    body |= written.body.get("extra_body") or {}
    format = next((format for format in (MESSAGES, RESPONSES) if written.url.endswith(f"/{format.path}")), CHAT)
    return Route(format.path, written.headers.get("anthropic-beta", "")), json.dumps(body).encode()


class Result(NamedTuple):
    """As if the request had been made by itself."""

    status: int
    body: Json


def failure(status: int, message: str, code: str | None = None) -> Result:
    return Result(status, {"error": {"message": message, "code": code}})


EXPIRED = failure(408, "The batch expired before this request was worked on.")


@dataclass
class Collected:
    """The transport of a request whose result is already here. None says that the provider left it out."""

    sent: Json
    result: Result | None
    answered_by = None
    has_begun = is_abandoned = False

    def __post_init__(self) -> None:
        self.body = self.result.body if self.result and self.result.status == httpx.codes.OK else {}

    async def send(self, arguments: Json) -> Any:
        if not self.result:
            raise BrokenReply("the batch has no result for this request")
        if self.result.status != httpx.codes.OK:
            refusal = httpx.Response(self.result.status, json=self.result.body)
            raise httpx.HTTPStatusError("refused", request=httpx.Request("POST", "batch"), response=refusal)
        if self.body.get("type") == "message":
            return self._from_anthropic()
        return self._from_responses() if self.body.get("object") == "response" else CHAT.as_response(self.body)

    def amend(self, outcome: Try) -> None:
        outcome.duration_ms = None

    def _from_anthropic(self) -> Any:
        tools = [tool["function"]["name"] for tool in self.sent.get("tools", ()) if "function" in tool]
        return litellm.AnthropicConfig().transform_parsed_response(
            self.body | {"usage": self.body.get("usage") or {}},
            SimpleNamespace(headers={}),
            litellm.ModelResponse(),
            json_mode="response_format" in self.sent,
            tool_name_reverse_map=build_anthropic_tool_name_maps(tools)[1],
        )

    def _from_responses(self) -> Any:
        """A request for tools has to keep its reasoning, which goes back to the model with their results."""
        response = RESPONSES.as_response(self.body)
        if response.choices[0].message.tool_calls:
            whole, route = litellm.ResponsesAPIResponse(**self.body), {"custom_llm_provider": "openai"}
            bridge: Any = LiteLLMResponsesTransformationHandler
            empty = litellm.ModelResponse()
            response.choices = (
                bridge().transform_response(whole.model, whole, empty, None, {}, [], {}, route, None).choices
            )
        return response
