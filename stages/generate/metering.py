"""Connects a child process to the proxy, so that its model calls are those of an attempt."""

import asyncio
import contextlib
import os
import secrets
import socket
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from worthit.models.faults import Rejected
from worthit.models.request import Request
from worthit.runtime.context import RunContext
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PythonSubject
from worthit.spec.secrets import LONG, expanded_variables
from worthit.stages.generate.meter import Meter

if TYPE_CHECKING:
    from worthit.models.proxy.server import Proxy

_ADDRESSES = {"OPENAI_BASE_URL": "/v1", "OPENAI_API_BASE": "/v1", "ANTHROPIC_BASE_URL": "", "ANTHROPIC_API_BASE": ""}
_MOST_ROUTES = 20
_TOKENS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY")
PROXY_VARIABLES = {*_ADDRESSES, *_TOKENS}
_OTHER_LOGINS = ("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY", "OPENROUTER_API_KEY")


class Connection:
    """A random key for one child process. The proxy takes it only while it `serves` an attempt."""

    def __init__(self, context: RunContext, use_model: str | None = None) -> None:
        self.token = f"sk-worthit-{secrets.token_hex(20)}"
        self._context, self._use_model = context, use_model
        self._proxy: Proxy = context.proxy
        self.url, self.port = self._proxy.url, self._proxy.port

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """With the proxy's address and this key, and without the providers' own keys under any name."""
        kept = without_model_keys(inherited, self._context.plan)
        exempt = ",".join(filter(None, [inherited.get("no_proxy") or inherited.get("NO_PROXY"), "127.0.0.1"]))
        addresses = {name: self._proxy.url + path for name, path in _ADDRESSES.items()}
        return kept | addresses | dict.fromkeys(_TOKENS, self.token) | dict.fromkeys(("NO_PROXY", "no_proxy"), exempt)

    @contextlib.contextmanager
    def serving(self, meter: Meter) -> Iterator[None]:
        self._proxy.clients[self.token] = _Client(meter, self._use_model)
        try:
            yield
        finally:
            del self._proxy.clients[self.token]

    @contextlib.asynccontextmanager
    async def channel(self) -> AsyncIterator[socket.socket]:
        """For a process without a network. The proxy serves a listening socket that is sent through it."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            serving = asyncio.create_task(self._proxy.serve_sent_socket(ours))
            try:
                yield theirs
            finally:
                serving.cancel()
                await asyncio.wait([serving])


def without_model_keys(variables: Mapping[str, str], plan: RunPlan) -> dict[str, str]:
    """Without any that litellm would accept for the benchmark's models, and without copies of those."""
    from worthit.models.keys import key_variables  # It imports litellm, which a run with no meter may be spared.

    models = plan.settings.models
    names = {*_TOKENS, *_OTHER_LOGINS, *(own.api_key_env for own in models.values() if own.api_key_env)}
    names |= {name for model in (*plan.models, *plan.settings.judge_model, *models) for name in key_variables(model)}
    keys = [key for name in names if len(key := os.environ.get(name, "").strip()) >= LONG]
    return {
        name: value for name, value in variables.items() if name not in names and not any(key in value for key in keys)
    }


class _Client:
    def __init__(self, meter: Meter, use_model: str | None) -> None:
        self.use_model = use_model
        self._meter = meter

    async def relay(self, request: Request, role: str, tool_results: dict[str, Any]) -> None:
        self._meter.tools.add_results(tool_results)
        await self._meter.relay(request, role)

    def fail(self, error: Exception) -> None:
        self._meter.fail(error)

    def refuse(self, refusal: Rejected, *, is_minor: bool) -> None:
        self._meter.refuse(refusal, is_minor=is_minor)

    def note_unsupported(self, route: str) -> None:
        if len(self._meter.unsupported_routes) < _MOST_ROUTES:
            self._meter.unsupported_routes.add(route)


def agent_environment(subject: PythonSubject, connection: Connection | None) -> dict[str, str]:
    """The user's variables, and over them the subject's `env`, in which ${OPENAI_BASE_URL} is the proxy's."""
    inherited = connection.environment(os.environ) if connection else dict(os.environ)
    return inherited | {name: expanded_variables(value, inherited) for name, value in subject.spec.env.items()}
