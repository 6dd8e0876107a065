"""What a trial keeps beside its output: the column `details`, which is a JSON object of the fields that are set."""

import dataclasses
import json
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from worthit.warehouse.records import to_json

PartKind = Literal["skill", "mcp-server", "import"]
LeakCheck = Literal["solution", "checkout"]


@dataclass
class ToolUse:
    turn: int
    """From 0."""
    name: str
    arguments: Any
    """An object, or the model's text if that is no valid one."""
    call_id: str | None = None
    """The call that asked for it, if an agent ran the tool itself."""
    result: str | None = None
    """Of a long one, the beginning and the end. None if it was never seen."""

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


@dataclass
class PartUse:
    """What a coding agent did with one part of its configuration. None is unknown."""

    kind: PartKind
    name: str
    is_loaded: bool | None = None
    is_used: bool | None = None
    cause: str | None = None
    """Why it was not loaded."""


@dataclass(kw_only=True)
class Details:
    """A trial is shown with these in this order."""

    exit_code: int | None = None
    tokens: int | None = None
    interventions: int | None = None
    model: str | None = None
    command: str | None = None
    stderr: str | None = None
    diff: str | None = None
    verify_exit_code: int | None = None
    verify_output: str | None = None
    tests_missing: int | None = None
    broken_tests: list[str] = field(default_factory=list)
    """Those of the rest of the suite that pass with the solution, and not after the agent's work."""
    suite_output: str | None = None
    setup_output: str | None = None
    changed_in_checkout: list[str] = field(default_factory=list)
    """The files of the user's own checkout that changed during a trial that had no sandbox."""
    copied_from_solution: str | None = None
    """The stretch of the reference solution that the diff repeats word for word."""
    checked_for: list[LeakCheck] = field(default_factory=list)
    """Which of the last two were looked for. Without it, an empty one says nothing."""
    warning: str | None = None
    parts: list[PartUse] = field(default_factory=list)
    events: str | None = None
    """Claude Code's or Codex's own stream. Of a long one, the beginning and the end."""
    conversation: list[dict[str, str]] = field(default_factory=list)
    """In a task of several turns: the messages from the prompt up to the last reply, which is the output."""
    context: list[str] = field(default_factory=list)
    """The passages that an agent gave with its answer, or with any reply of a conversation."""
    tool_uses: list[ToolUse] = field(default_factory=list)
    unsupported_routes: list[str] = field(default_factory=list)
    params_left_out: list[str] = field(default_factory=list)
    """The parameters of a logged call that the subject's model does not take."""
    prompt_sent: str | None = None
    """Of an imported trial, where it is not the task's prompt."""

    def given(self) -> dict[str, Any]:
        """The fields that are set, as plain data."""
        fields = vars(self) | {"tool_uses": [use.given() for use in self.tool_uses]}
        fields["parts"] = list(map(dataclasses.asdict, self.parts))
        return {key: value for key, value in fields.items() if value not in (None, "", [])}

    def stored(self) -> str | None:
        """None if nothing is set."""
        given = self.given()
        return to_json(given) if given else None

    @classmethod
    def from_stored(cls, text: str | None) -> Self:
        given = _known(cls, json.loads(text or "{}"))
        given["tool_uses"] = [ToolUse(**_known(ToolUse, use)) for use in given.get("tool_uses", ())]
        given["parts"] = [PartUse(**_known(PartUse, part)) for part in given.get("parts", ())]
        return cls(**given)


def _known(kind: type[Details | ToolUse | PartUse], stored: dict[str, Any]) -> dict[str, Any]:
    """A later release may have stored more."""
    return {part.name: stored[part.name] for part in dataclasses.fields(kind) if part.name in stored}
