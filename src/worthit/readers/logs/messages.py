"""Splits a logged call's messages into the parts of a task."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from worthit.spec.logged import IMAGE_NUMBER, text_of

Message = dict[str, Any]


class Parts(NamedTuple):
    system: str | None
    before: list[Message]
    asking: Message
    """The user's last message."""
    after: list[Message]


def parts_of(messages: Sequence[Message]) -> Parts:
    """System messages that come after the opening ones stay where they are. See `obstacle` for what it needs."""
    system = list(itertools.takewhile(lambda message: message["role"] == "system", messages))
    chat = list(messages[len(system) :])
    instructions = "\n\n".join(filter(None, map(text_of, system))) or None
    last = max((number for number, message in enumerate(chat) if message["role"] == "user"), default=None)
    if last is None:
        return Parts(instructions, chat, {}, [])
    return Parts(instructions, chat[:last], chat[last], chat[last + 1 :])


def image_urls(messages: Sequence[Message]) -> list[str]:
    return [part["image_url"]["url"] for message in messages for part in _images_in(message)]


def with_numbered_images(messages: Sequence[Message]) -> list[Message]:
    """Each image's place in `image_urls` stands for its data, which a run stores only once."""
    numbers = itertools.count()

    def numbered(part: Message) -> Message:
        if "image_url" not in part:
            return part
        others = {name: value for name, value in part["image_url"].items() if name != "url"}
        return part | {"image_url": others | {IMAGE_NUMBER: next(numbers)}}

    return [
        message | {"content": list(map(numbered, message["content"]))} if any(_images_in(message)) else message
        for message in messages
    ]


def obstacle(messages: Sequence[Message]) -> str | None:
    """Why no task could ask the same again."""
    if not text_of(parts_of(messages).asking).strip():
        return "It has no message from a user, which a task needs as its prompt."
    if not all(url.startswith("data:") for url in image_urls(messages)):
        return "It links to an image, and a task needs the image itself."
    return None


def _images_in(message: Mapping[str, Any]) -> Iterator[Message]:
    content = message.get("content")
    return (part for part in (content if isinstance(content, list) else ()) if "image_url" in part)
