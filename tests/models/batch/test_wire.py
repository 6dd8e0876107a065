"""A request in a batch is sent, read and priced as it is the ordinary way, but for the discount."""

import json

import pytest

from support.request import Request as Received
from support.wire import Refuse, Say, Usage
from worthit.models.batch.wire import Collected, Result, as_line
from worthit.models.faults import ContextOverflow, Incomplete
from worthit.models.gateway import Gateway
from worthit.models.request import Request
from worthit.runtime import event_loop
from worthit.runtime.model_calls import secrets_of
from worthit.spec.model_settings import ModelSettings

SCHEMA = {"type": "object", "properties": {"met": {"type": "boolean"}}, "required": ["met"]}
TOOLS = [{"type": "function", "function": {"name": "größe", "parameters": {"type": "object", "properties": {}}}}]
PATHS = {
    "openai/gpt-5.4-mini": "chat/completions",
    "openai/gpt-5-pro": "responses",
    "anthropic/claude-haiku-4-5": "messages",
    "anthropic/unlisted": "messages",
}
CASES = {
    "cached": ({}, Say("Two\u2028lines", reasoning="Hm.", usage=Usage(5000, 30, cache_read=4000, reasoning=10))),
    "verdict": ({"schema": SCHEMA}, Say('{"met": true}')),
    "tool": ({"tools": TOOLS}, Say(None, reasoning="Hm.", tool_calls=[("gr__e", {})])),
    "cut off": ({}, Say("Half", finish="length")),
    "no usage": ({}, Say("Hello", usage=None)),
    "too long": ({}, Refuse(400, "prompt is too long")),
    "quota": ({}, Refuse(429, "You exceeded your current quota")),
}


def gateway_for(model, **settings):
    models = {model: ModelSettings(params={"max_tokens": 50, "extra_body": {"extra": 1}}, **settings)}
    return Gateway(models, secrets_of(models), concurrency=1)


class Watching:
    async def take(self, request, stored, arguments):
        self.stored, self.line = stored, await as_line(arguments)

    def keep(self, outcome):
        self.outcome = outcome


@pytest.mark.parametrize("model", PATHS)
@pytest.mark.parametrize("case", CASES)
def test_it_is_the_same_in_a_batch(provider, model, case):
    asked, reply = CASES[case]
    provider.script, gateway, turn = lambda request: reply, gateway_for(model), Watching()
    request = Request(model, [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "?"}], **asked)
    try:
        event_loop.run(gateway.complete(request, lambda outcome: None, turn=turn))
    except (ContextOverflow, Incomplete):
        assert isinstance(reply, Refuse)
    [sent], (route, body), usual = provider.requests, turn.line, turn.outcome
    status, _, result = reply.render(sent)

    collected = Request(model, [], transport=Collected(turn.stored, Result(status, result)), is_batched=True)
    batched = event_loop.run(gateway.receive(collected))

    assert (route.path, route.betas, json.loads(body)) == (
        PATHS[model],
        sent.headers.get("anthropic-beta", ""),
        sent.body,
    )
    assert (batched.reply, batched.usage, batched.error) == (usual.reply, usual.usage, usual.error)
    assert (batched.fault and batched.fault.kind) == (usual.fault and usual.fault.kind)
    assert batched.cost_usd == (usual.cost_usd and pytest.approx(usual.cost_usd / 2))
    assert (batched.saved_usd or 0) == pytest.approx(batched.cost_usd or 0)


def test_a_web_search_gets_no_discount():
    more = {"server_tool_use": {"web_search_requests": 1}, "service_tier": "batch"}

    model = "anthropic/claude-haiku-4-5"
    _, _, body = Say("Found", usage=Usage(more=more)).render(Received({}, {}, "/v1/messages"))

    request = Request(model, [], transport=Collected({}, Result(200, body)), is_batched=True)
    outcome = event_loop.run(gateway_for(model).receive(request))

    assert (outcome.cost_usd, outcome.saved_usd) == pytest.approx((0.01 + 0.0001, 0.0001))
