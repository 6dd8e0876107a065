"""What is asked of a model, and what came of one try. Unlike the gateway, these need no litellm."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Protocol

from worthit.models.faults import Fault
from worthit.models.reply import Reply, Usage
from worthit.models.tokens import TOKENS_PER_IMAGE, likely_tokens

_IMAGE_DATA = re.compile(r"(?:;base64,|'data': ')[A-Za-z0-9+/=]++")


class Transport(Protocol):
    """Stands in for litellm: for an agent's own request, for one to a user's service, or for a batch's result."""

    sent: Any
    body: dict[str, Any]
    """What came back with a good status."""

    @property
    def answered_by(self) -> str | None:
        """The model that the reply names, where the request named none."""

    @property
    def has_begun(self) -> bool:
        """A part of the reply has been passed on, so it is too late to try again."""

    @property
    def is_abandoned(self) -> bool: ...

    async def send(self, arguments: dict[str, Any]) -> Any:
        """Returns the reply as litellm would. `arguments` tell litellm how to reach the model."""

    def amend(self, outcome: "Try") -> None:
        """Adds what only the transport knows, such as a cost that a service declares."""


class Turn(Protocol):
    """One request of a trial that is replayed round by round, until batches have answered all of its requests."""

    async def take(self, request: "Request", stored: dict[str, Any], arguments: dict[str, Any]) -> "Try | None":
        """The next try that was made before. Raises Deferred if it waits for a batch. None sends it now."""

    def keep(self, outcome: "Try") -> None:
        """A try that was sent now, so that the next round need not send it again."""


@dataclass(frozen=True)
class Request:
    model: str
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] | None = None
    schema: dict[str, Any] | None = None
    one_of: list[str] | None = None
    """For a local model: reply with the likeliest of these."""
    params: dict[str, Any] = field(default_factory=dict)
    """Over those of the model's settings."""
    optional_params: dict[str, Any] = field(default_factory=dict)
    """Sent unless `params` or the model's settings have their own, or the model rejects them."""
    transport: Transport | None = None
    is_open_ended: bool = False
    """An agent made it, and may make any number more."""
    is_free: bool = False
    """It asks for something beside a model's work, such as a count of tokens."""
    is_batched: bool = False
    """Its transport has the result from a batch."""

    @cached_property
    def tokens(self) -> float:
        """For estimates."""
        text, images = _IMAGE_DATA.subn("", str(self.arguments()))
        return likely_tokens(text) + images * TOKENS_PER_IMAGE

    def arguments(self) -> Any:
        if self.transport:
            return self.transport.sent
        structured = {"type": "json_schema", "json_schema": {"name": "verdict", "schema": self.schema, "strict": True}}
        optional = {"tools": self.tools, "response_format": self.schema and structured, "one_of": self.one_of}
        return {"messages": self.messages} | {name: value for name, value in optional.items() if value}


@dataclass
class Try:
    """One request that went out, and what came of it."""

    model: str | None
    request: dict[str, Any]
    started_at: datetime
    duration_ms: float | None = 0
    reply: Reply | None = None
    error: str | None = None
    usage: Usage | None = None
    cost_usd: float | None = None
    is_cost_partial: bool = False
    estimated_cost_usd: float | None = None
    saved_usd: float | None = None
    fault: Fault | None = None
    replay: str | None = None
    is_replayed: bool = False
    """It was made, and recorded, in an earlier round."""
