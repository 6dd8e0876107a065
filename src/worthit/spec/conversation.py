"""What makes a task a conversation: earlier messages, further turns, or a model that plays the user."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from worthit.spec.validation import Definition, FilledText, Name, as_list

MAX_TURNS = 100
_ROLES = {"developer": "system", "human": "user", "ai": "assistant"}


class Message(Definition):
    role: Literal["user", "assistant"]
    content: FilledText


class SimulatedUser(Definition):
    """A model that writes the user's messages, until its goal is met."""

    goal: FilledText
    model: Name | None = None
    max_turns: Annotated[int, Field(ge=1, le=MAX_TURNS)] = 5

    @classmethod
    def _expand(cls, data: Any) -> Any:
        return {"goal": data} if isinstance(data, str) else data


def with_conversation(fields: dict[str, Any]) -> dict[str, Any]:
    """A task's fields with a text as the prompt: the last message of a chat history, or the first of the turns."""
    prompt = fields.get("prompt")
    if isinstance(prompt, list) and prompt and all(isinstance(message, str) for message in prompt):
        fields = fields | {"prompt": None, "turns": prompt}
    elif isinstance(prompt, list):
        fields = fields | _from_messages(prompt, fields)
    if isinstance(turns := fields.get("turns"), list) and turns:
        fields = fields | {"prompt": fields.get("prompt") or turns[0]}
        if len(turns) == 1 and fields["prompt"] == turns[0]:
            fields["turns"] = None
    return fields


def as_text(messages: Iterable[Mapping[str, str]]) -> str:
    return "\n\n".join(f"{message['role'].capitalize()}: {message['content']}" for message in messages)


def _from_messages(messages: list[Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    if not all(isinstance(message, dict) and "role" in message for message in messages):
        raise ValueError(
            "the prompt is a list, so it should contain either texts or messages with a role and a content"
        )
    system, chat = [], []
    for number, message in enumerate(messages, 1):
        role = _ROLES.get(given := str(message["role"]).lower(), given)
        if role not in ("system", "user", "assistant") or message.get("tool_calls"):
            problem = "calls a tool" if message.get("tool_calls") else f'has the role "{given[:40]}"'
            raise ValueError(f"message {number} {problem}. A history takes only system, user and assistant texts")
        text = _content(message.get("content"))
        system.append(text) if role == "system" else chat.append({"role": role, "content": text})
    if not chat or chat[-1]["role"] != "user":
        raise ValueError('a chat history has to end with a user message. Put a reference reply in "expected"')
    for name, found in (("system", system), ("history", chat[:-1])):
        if found and fields.get(name):
            raise ValueError(f'has both a {name} message and "{name}". Keep one')
    own = {"system": "\n\n".join(system), "history": chat[:-1]}
    return {"prompt": chat[-1]["content"]} | {name: value for name, value in own.items() if value}


def _content(content: Any) -> str:
    parts = [part.get("text") if isinstance(part, dict) else part for part in as_list(content)]
    if not all(isinstance(part, str) for part in parts):
        raise ValueError('the content of a message should be text. Name image files in "images"')
    return "\n".join(map(str, parts))
