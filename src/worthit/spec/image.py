"""An image that goes with a task."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from worthit.spec.validation import Definition, FilledText, Name


class Image(Definition):
    """The path of an image file. The other fields are filled in when the file is read."""

    path: FilledText
    sha256: Name | None = None
    media_type: Name | None = None
    data: SkipJsonSchema[bytes] = Field(b"", exclude=True, repr=False)

    @classmethod
    def _expand(cls, data: Any) -> Any:
        return {"path": str(data)} if isinstance(data, str | Path) else data

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self._base64()}"

    def _base64(self) -> str:
        return base64.b64encode(self.data).decode()


def with_images(messages: list[dict[str, Any]], images: Sequence[Image]) -> list[dict[str, Any]]:
    """The images go with the first user message."""
    if not images:
        return messages
    first = next(number for number, message in enumerate(messages) if message["role"] == "user")
    parts: list[Any] = [{"type": "image_url", "image_url": {"url": image.data_url}} for image in images]
    parts.append({"type": "text", "text": messages[first]["content"]})
    return [*messages[:first], {"role": "user", "content": parts}, *messages[first + 1 :]]


def without_image_data(text: str, images: Sequence[Image]) -> str:
    """For a stored request. Each image is stored once, and not with every call."""
    for image in images:
        text = text.replace(image._base64(), f"[image {image.sha256}]")
    return text
