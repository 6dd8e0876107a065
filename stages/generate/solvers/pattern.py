"""A pattern on a model."""

import asyncio
import copy
import dataclasses
from collections.abc import Awaitable
from typing import Any, cast

from worthit.models.reply import Reply
from worthit.models.request import Request
from worthit.runtime import event_loop
from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PythonSubject, system_for, wrapped
from worthit.spec.image import with_images
from worthit.spec.solver import Brief
from worthit.spec.validation import well_formed
from worthit.stages.generate.environments.chat import ChatEnvironment
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome
from worthit.stages.generate.solvers.replay import Replay
from worthit.stages.generate.solvers.supervise import supervise
from worthit.stages.generate.solvers.tool_use import offer, sendable, use_tool


class PatternSolver:
    def __init__(self, context: RunContext, subject: PythonSubject) -> None:
        self.lane, self.width = f"model {subject.model}", context.plan.settings.concurrency
        self._subject = subject
        self._limit_s, self._shared_system = context.plan.settings.trial_timeout_s, context.plan.settings.system

    async def solve(self, environment: ChatEnvironment, meter: Meter) -> Outcome:
        subject, pattern = self._subject, self._subject.function
        assert pattern
        model = _ModelHandle(subject, meter, self._shared_system)

        def run() -> Awaitable[Any]:
            if subject.is_built_in:
                return cast(Awaitable[str], pattern(environment.brief, model, **subject.arguments))
            return meter.call(pattern, environment.brief, _FromOwnLoop(model), **subject.arguments)

        return await supervise(run, meter, self._limit_s)


class _ModelHandle:
    """The `Model` that a pattern gets. It runs the tool loop."""

    def __init__(self, subject: PythonSubject, meter: Meter, shared_system: object) -> None:
        self._subject = subject
        self._meter = meter
        self._shared_system = shared_system

    async def solve(self, brief: Brief, *, notes: str | None = None, role: str = "solve") -> str:
        role, brief = str(role), self._as_given_to(str(role), brief)
        prompt = _text(f"{brief.prompt}\n\n{notes}" if notes else brief.prompt)
        replay = brief.logged and Replay(self._meter.task, brief.logged, self._subject.model_for(role)[0])
        messages = replay.messages(brief, prompt) if replay else _messages(brief, prompt)
        logged_tools = copy.deepcopy(replay.request.tools) if replay else []
        tools = logged_tools or [offer(tool) for tool in brief.tools]
        while True:
            reply = await self._complete(role, list(messages), tools, replay.params(role) if replay else None)
            if replay and (logged_tools or not reply.tool_calls):
                return replay.output(reply, self._meter.tools)
            if not (reply.tool_calls and tools):
                return reply.answer
            messages.append(sendable(reply.message))
            for request in reply.tool_calls:
                result = await use_tool(brief.tools, request, self._meter)
                messages.append({"role": "tool", "tool_call_id": request["id"], "content": result})

    async def ask(self, prompt: str, *, role: str = "ask") -> str:
        messages = with_images([_message("user", prompt)], self._meter.task.images)
        return (await self._complete(str(role), messages)).answer

    def _as_given_to(self, role: str, brief: Brief) -> Brief:
        own = self._subject.role(role)
        if own.system is not None:
            brief = dataclasses.replace(
                brief, system=system_for(self._meter.task, str(own.system), self._shared_system)
            )
        return dataclasses.replace(brief, prompt=wrapped(brief.prompt, own.template)) if own.template else brief

    async def _complete(
        self,
        role: str,
        messages: list[dict[str, Any]],
        tools: list[dict[str, Any]] | None = None,
        logged_params: dict[str, Any] | None = None,
    ) -> Reply:
        model, params = self._subject.model_for(role)
        request = Request(model, messages, tools, params=params, optional_params=logged_params or {})
        return await self._meter.complete(request, role)


class _FromOwnLoop:
    """The handle for a user's pattern, which runs on a loop of its own while its calls are made on ours."""

    def __init__(self, handle: _ModelHandle) -> None:
        self._handle = handle
        self._loop = asyncio.get_running_loop()

    async def solve(self, brief: Brief, *, notes: str | None = None, role: str = "solve") -> str:
        return await event_loop.on_loop(self._loop, self._handle.solve(brief, notes=notes, role=role))

    async def ask(self, prompt: str, *, role: str = "ask") -> str:
        return await event_loop.on_loop(self._loop, self._handle.ask(prompt, role=role))


def _messages(brief: Brief, prompt: str) -> list[dict[str, Any]]:
    messages = [_message("system", brief.system)] if brief.system else []
    messages += [_message(earlier["role"], earlier["content"]) for earlier in brief.history]
    return with_images([*messages, _message("user", prompt)], brief.images)


def _message(role: str, text: str) -> dict[str, Any]:
    return {"role": role, "content": _text(text)}


def _text(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"a prompt must be text, not {type(text).__name__}")
    return well_formed(text)
