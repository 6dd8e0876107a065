"""One judge, and the two ways to get a verdict from it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from worthit.models.faults import Rejected
from worthit.models.reply import Reply
from worthit.models.request import Request
from worthit.spec.image import Image, with_images
from worthit.stages.judge.framing import with_instructions
from worthit.stages.judge.verdict import InvalidVerdict, require_whole

ASKS = 3

V = TypeVar("V")


@dataclass(frozen=True)
class Judge:
    model: str
    complete: Callable[[Request], Awaitable[Reply]]
    instructions: str | None = None
    """The user's own guidance."""

    async def write(
        self, system: str, prompt: str, images: Sequence[Image], schema: dict[str, Any], read: Callable[[str], V]
    ) -> V:
        """A verdict in JSON. Raises InvalidVerdict or ContextOverflow when there is none to be had."""
        system, correction = with_instructions(system, self.instructions), ""
        for _ in range(ASKS):
            messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt + correction}]
            reply = await self.complete(Request(self.model, with_images(messages, images), schema=schema))
            if reply.finish_reason == "content_filter" and not reply.content:
                raise Rejected(f"The content filter of {self.model} refused the text.", "Try another judge.")
            try:
                if reply.finish_reason in ("length", "content_filter"):
                    require_whole(reply.content)
                return read(reply.content)
            except InvalidVerdict as error:
                problem, correction = error, CORRECTION.format(problem=error)
        raise problem

    async def pick(self, prompt: str, options: list[str]) -> str:
        """For local models, which are too small to write a verdict: the likeliest option, and no reason."""
        content = "\n\n".join(filter(None, [self.instructions, prompt]))
        return (
            await self.complete(Request(self.model, [{"role": "user", "content": content}], one_of=options))
        ).content


def all_required(properties: dict[str, Any]) -> dict[str, Any]:
    """The schema of an object with just these properties."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


CORRECTION = "\n\nYour last reply could not be used: {problem}. Reply with only the JSON object."
