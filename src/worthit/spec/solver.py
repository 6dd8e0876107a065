"""What a subject sees and returns."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from pydantic import ConfigDict, Field, PydanticUserError, create_model
from pydantic.dataclasses import dataclass as checked_dataclass
from pydantic.types import NonNegativeFloat, NonNegativeInt

from worthit.spec.errors import InputError
from worthit.spec.image import Image
from worthit.spec.logged import LoggedRequest

_FIELD = "argument_"


class Tool:
    """A function that a model may call. Its signature gives the schema, and its docstring the description."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name: str = getattr(function, "__name__", type(function).__name__).strip("<>")
        self.description = inspect.getdoc(function) or ""
        try:
            # By alias, since pydantic keeps names such as `schema` and `_id` for itself.
            fields: dict[str, Any] = {
                _FIELD + name: (
                    Annotated[Any if param.annotation is param.empty else param.annotation, Field(alias=name)],
                    ... if param.default is param.empty else param.default,
                )
                for name, param in inspect.signature(function, eval_str=True).parameters.items()
                if param.kind not in (param.VAR_POSITIONAL, param.VAR_KEYWORD)
            }
            config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
            self._arguments = create_model(self.name, __config__=config, **fields)
            self.parameters = self._arguments.model_json_schema()
        except (PydanticUserError, NameError, ValueError) as error:
            problem = str(error).splitlines()[0]
            raise InputError(
                f'The tool "{self.name}" needs arguments that can be represented in JSON: {problem}'
            ) from None

    def _parse(self, arguments: str) -> dict[str, Any]:
        parsed = self._arguments.model_validate_json(arguments or "{}")
        return {field.removeprefix(_FIELD): value for field, value in parsed}


@dataclass(frozen=True)
class Brief:
    """The parts of a task that a solver may see. It never includes the rubric or the expected answer."""

    prompt: str
    system: str | None = None
    tools: tuple[Tool, ...] = ()
    history: tuple[dict[str, str], ...] = ()
    """The messages before the prompt, each with a `role` (user or assistant) and a `content`."""
    images: tuple[Image, ...] = ()
    """The images, which are sent with the first user message. Each has a `media_type`, its `data` and a `data_url`."""
    logged: LoggedRequest | None = None
    """For a task from a log: the rest of the logged request, such as its `tools` and `params`."""


class Model(Protocol):
    """A pattern's handle on its model. It retries, limits, prices and records every call."""

    async def solve(self, brief: Brief, *, notes: str | None = None, role: str = "solve") -> str:
        """Work on the task, with its system text, history, images and tools. `notes` follow the prompt."""

    async def ask(self, prompt: str, *, role: str = "ask") -> str:
        """Makes one plain call with only the task's images added. Use it for planning, reviewing and choosing."""


@checked_dataclass(frozen=True, config=ConfigDict(allow_inf_nan=False, defer_build=True))
class Answer:
    """What a function subject returns when it knows its own cost or tokens, or has sources to show."""

    text: str
    cost_usd: NonNegativeFloat | None = None
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    context: str | Sequence[str] | None = None
    """What it retrieved, as one text or several passages. The judge sees it as source material."""
