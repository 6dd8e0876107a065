"""Turns a logged call into the request for a subject's model, and that model's reply into an output."""

import copy
from dataclasses import dataclass
from typing import Any

from worthit.models.reply import Reply, tool_arguments
from worthit.spec.logged import IMAGE_NUMBER, LoggedRequest, calls_as_output, with_prefill
from worthit.spec.solver import Brief
from worthit.spec.task import Task
from worthit.stages.generate.tool_log import ToolLog

Message = dict[str, Any]


@dataclass(frozen=True)
class Replay:
    task: Task
    request: LoggedRequest
    model: str

    def messages(self, brief: Brief, prompt: str) -> list[Message]:
        """They are copies, since litellm edits messages in place."""
        before = self.request.before or [dict(earlier) for earlier in brief.history]
        own = {"role": "user", "content": self._parts_of(prompt) or prompt}
        messages: list[Message] = copy.deepcopy([*self._system(brief), *before, own, *self.request.after])
        for message in messages:
            for part in message["content"] if isinstance(message.get("content"), list) else ():
                if (number := part.get("image_url", {}).pop(IMAGE_NUMBER, None)) is not None:
                    part["image_url"]["url"] = self.task.images[number].data_url
        return messages

    def params(self, role: str) -> dict[str, Any]:
        """A pattern's samples have to be able to differ, or they would only cost money."""
        params = copy.deepcopy(self.request.params)
        if role == "sample":
            params.pop("seed", None)
            if params.get("temperature") == 0:
                del params["temperature"]
        return params

    def output(self, reply: Reply, tools: ToolLog) -> str:
        if not reply.tool_calls:
            return with_prefill(self.request.after, reply.answer) if self._is_claude else reply.answer
        functions = [call["function"] for call in reply.tool_calls]
        calls = [(function.get("name") or "", function.get("arguments") or "{}") for function in functions]
        for name, arguments in calls:
            tools.add_unanswered(name, arguments)
        return calls_as_output((name, tool_arguments(arguments)) for name, arguments in calls)

    @property
    def _is_claude(self) -> bool:
        return "claude" in self.model

    def _system(self, brief: Brief) -> list[Message]:
        """Claude caches only what is marked. Without that, it would be compared with a cost that has the discount."""
        if not brief.system:
            return []
        if self._is_claude and self.task.logged and self.task.logged.caches_system:
            marked = {"type": "text", "text": brief.system, "cache_control": {"type": "ephemeral"}}
            return [{"role": "system", "content": [marked]}]
        return [{"role": "system", "content": brief.system}]

    def _parts_of(self, prompt: str) -> list[Any]:
        """Of a prompt with images. A template or a pattern may have put text around it, or in its place."""
        parts = self.request.parts
        before, found, after = prompt.partition(self.task.prompt)
        kept = parts if found else [part for part in parts if "image_url" in part]
        return [*_text(before), *kept, *_text(after)] if parts else []


def _text(text: str) -> list[Message]:
    return [{"type": "text", "text": text}] if text.strip() else []
