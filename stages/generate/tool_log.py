"""The uses of tools in one attempt, for the checks on behaviour and for a judge that sees the transcript."""

from collections.abc import Callable, Mapping
from typing import Any

from worthit.models.reply import tool_arguments
from worthit.spec.secrets import Secrets
from worthit.spec.shortening import shortened
from worthit.warehouse.details import ToolUse
from worthit.warehouse.records import CallRecord, to_json

RESULT_CHARACTERS = 2000


class ToolLog:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self.uses: list[ToolUse] = []
        self.turn = 0
        self._waiting: dict[str, ToolUse] = {}

    def add_run(self, call: CallRecord) -> None:
        """A tool that worthit ran for a pattern."""
        result = call.response if call.error is None else f"Error: {call.error}"
        self._add(call.role, call.request or "", result=self._clipped(result))

    def add_asked(self, call_id: str, tool_calls: list[dict[str, Any]]) -> None:
        """An agent runs its tools itself. What they gave shows in its next request."""
        for asked in tool_calls:
            function = asked.get("function") or {}
            self._waiting[asked.get("id", "")] = self._add(
                function.get("name") or "", function.get("arguments") or "{}", call_id=call_id
            )

    def add_unanswered(self, name: str, arguments: str) -> None:
        """A call of a logged tool, which is the trial's answer and is never run."""
        self._add(name, arguments)

    def add_results(self, results: Mapping[str, Any]) -> None:
        for id in results.keys() & self._waiting.keys():
            self._waiting.pop(id).result = self._clipped(results[id])

    def add_streamed(self, name: str, arguments: Any, result: str | None, mask: Callable[[str], str]) -> None:
        """From a coding agent's own events. `mask` knows the trial's logins. An argument may be a whole file."""

        def kept(value: Any) -> Any:
            text = value if isinstance(value, str) else to_json(value)
            clipped = self._clipped(mask(text))
            return value if clipped == text else clipped

        given = {kept(key): kept(part) for key, part in arguments.items()} if isinstance(arguments, dict) else None
        self.uses.append(ToolUse(self.turn, kept(name), given or kept(arguments), result=result and kept(result)))

    def _add(self, name: str, arguments: str, **more: str) -> ToolUse:
        self.uses.append(ToolUse(self.turn, name, tool_arguments(arguments), **more))
        return self.uses[-1]

    def _clipped(self, result: Any) -> str:
        """Masked first, or half a key would stay."""
        return shortened(self._secrets.mask(result if isinstance(result, str) else to_json(result)), RESULT_CHARACTERS)
