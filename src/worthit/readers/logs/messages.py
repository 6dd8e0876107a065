"""Splits a logged call's messages into the parts of a task."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Message = dict[str, Any]


class Parts(NamedTuple):
    system: str | None
    before: list[Message]
    prompt: str
    """The user's last message."""
    after: list[Message]


def parts_of(messages: Sequence[Message]) -> Parts:
    """Without images. System messages that come after the opening ones stay where they are."""
    system = list(itertools.takewhile(lambda message: message["role"] == "system", messages))
    chat = [
        message | {"content": text_of(message)} if message["role"] == "user" else message
        for message in messages[len(system) :]
    ]
    instructions = "\n\n".join(filter(None, map(text_of, system))) or None
    last = max((number for number, message in enumerate(chat) if message["role"] == "user"), default=None)
    if last is None:
        return Parts(instructions, chat, "", [])
    return Parts(instructions, chat[:last], chat[last]["content"], chat[last + 1 :])


def text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)


def image_urls(message: Mapping[str, Any]) -> list[str]:
    content = message.get("content")
    return [part["image_url"]["url"] for part in content if "image_url" in part] if isinstance(content, list) else []


def obstacle(messages: Sequence[Message]) -> str | None:
    """Why no task could ask the same again."""
    of_the_user = [message for message in messages if message["role"] == "user"]
    if not of_the_user or not text_of(of_the_user[-1]).strip():
        return "It has no text from a user, which a task needs as its prompt."
    if any(map(image_urls, of_the_user[1:])):
        return "A later message has an image, and a task sends images only with its first one."
    if not all(url.startswith("data:") for url in image_urls(of_the_user[0])):
        return "It links to an image, and a task needs the image itself."
    return None
