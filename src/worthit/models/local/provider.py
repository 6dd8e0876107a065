"""The litellm provider `local`: checks a request, queues it, and answers in litellm's shape."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import Annotated, Any

import litellm
from jinja2 import TemplateError
from litellm.exceptions import BadRequestError, ContextWindowExceededError, NotFoundError, Timeout
from litellm.llms.custom_llm import CustomLLM
from litellm.types.utils import Choices, Message, ModelResponse, Usage
from litellm.utils import custom_llm_setup
from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
)

from worthit.models.local.batcher import Batcher, Request
from worthit.models.local.engine import Engine, Sampling
from worthit.models.local.store import converted
from worthit.spec.errors import InputError

_NAME = "local"
# litellm hands these to every provider, though they say nothing about the reply.
_TRANSPORT = ("max_retries", "stream", "stream_options")


class _Params(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    temperature: float = Field(default=0.7, ge=0)
    top_p: float = Field(default=1, gt=0, le=1)
    max_tokens: int = Field(default=512, ge=1, validation_alias=AliasChoices("max_tokens", "max_completion_tokens"))
    one_of: list[Annotated[str, StringConstraints(pattern=r"\S")]] = Field(default=[], min_length=1)


def _joined(content: Any) -> Any:
    """Agents' frameworks send even plain text as a list of parts."""
    is_text = isinstance(content, list) and all(isinstance(part, dict) and "text" in part for part in content)
    return "\n".join(part["text"] for part in content) if is_text else content


class _Message(BaseModel):
    role: str
    content: Annotated[str, BeforeValidator(_joined)]


_MESSAGES: TypeAdapter[list[_Message]] = TypeAdapter(Annotated[list[_Message], Field(min_length=1)])


class _Provider(CustomLLM):
    def __init__(self) -> None:
        super().__init__()
        self._batchers: dict[str, Batcher] = {}
        self._adding = threading.Lock()

    def add(self, repo_id: str, notify: Callable[[str], None]) -> None:
        with self._adding:
            if repo_id not in self._batchers:
                self._batchers[repo_id] = _load(repo_id, notify)
            if not any(entry["custom_handler"] is self for entry in litellm.custom_provider_map):
                litellm.custom_provider_map.append({"provider": _NAME, "custom_handler": self})
                custom_llm_setup()  # type: ignore[no-untyped-call]

    async def acompletion(  # type: ignore[override]
        self, model: str, messages: Sequence[object], optional_params: Mapping[str, object], timeout: Any, **_: Any
    ) -> ModelResponse:
        if model not in self._batchers:
            raise NotFoundError(f"local/{model} has not been prepared.", model, _NAME)
        batcher = self._batchers[model]
        request = _request(batcher.engine, model, messages, optional_params)
        seconds = getattr(timeout, "read", timeout)  # a number, or an httpx.Timeout
        try:
            reply = await asyncio.wait_for(asyncio.wrap_future(batcher.submit(request)), seconds)
        except TimeoutError:
            raise Timeout(f"local/{model} gave no reply within {seconds:g} s.", model, _NAME) from None
        finally:
            request.future.cancel()
        read = len(request.prompt)
        return ModelResponse(
            model=f"{_NAME}/{model}",
            choices=[Choices(message=Message(content=reply.text), finish_reason=reply.finish_reason)],
            usage=Usage(prompt_tokens=read, completion_tokens=reply.tokens, total_tokens=read + reply.tokens),
        )

    async def astreaming(self, **arguments: Any) -> AsyncIterator[Any]:  # type: ignore[override]
        """For an agent that asks for a stream. The reply comes in one piece."""
        response: Any = await self.acompletion(**arguments)
        [choice], usage = response.choices, response.usage.model_dump(exclude_none=True)
        chunk = {"index": 0, "tool_use": None, "usage": None, "is_finished": False, "finish_reason": ""}
        yield chunk | {"text": choice.message.content}
        yield chunk | {"text": "", "is_finished": True, "finish_reason": choice.finish_reason, "usage": usage}


def _load(repo_id: str, notify: Callable[[str], None]) -> Batcher:
    folder = converted(repo_id, notify)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # With two lanes, a request that just missed a batch doesn't wait for its end.
    lanes = min(cores, 2)
    try:
        return Batcher(Engine(folder, lanes=lanes, threads=min(cores // lanes, 4)), lanes)
    except Exception as error:  # tokenizers raises nothing narrower
        raise InputError(
            f"local/{repo_id} could not be loaded ({error}). Delete {folder} to have it converted again."
        ) from error


def _request(engine: Engine, model: str, messages: Sequence[object], given: Mapping[str, object]) -> Request:
    try:
        params = _Params.model_validate({key: value for key, value in given.items() if key not in _TRANSPORT})
        prompt = engine.prompt([message.model_dump() for message in _MESSAGES.validate_python(messages)])
    except ValidationError as error:
        raise BadRequestError(f"local/{model} {_refusal(error)}", model, _NAME) from None
    except TemplateError as error:
        raise BadRequestError(f"local/{model} refused these messages: {error}", model, _NAME) from None
    options = {option: engine.reply(option) for option in params.one_of}
    # A chat model's reply shares the context with its prompt. T5 writes into a context of its own.
    room = engine.context_tokens - (len(prompt) if engine.is_chat else 0)
    if len(prompt) > engine.context_tokens or room < max(map(len, options.values()), default=1):
        raise ContextWindowExceededError(
            f"The prompt has {len(prompt):,} tokens, too many for the context window of local/{model} "
            f"({engine.context_tokens:,} tokens).",
            model,
            _NAME,
        )
    return Request(prompt, Sampling(params.temperature, params.top_p), min(params.max_tokens, room), options)


def rejected_params(params: Mapping[str, object]) -> str | None:
    try:
        _Params.model_validate(params)
    except ValidationError as error:
        return f"It {_refusal(error)}"
    return None


def _refusal(error: ValidationError) -> str:
    problem = error.errors()[0]
    if problem["type"] == "extra_forbidden":
        return f"does not support {problem['loc'][0]}. Local models take temperature, top_p and max_tokens."
    if error.title == _Params.__name__:
        return f"refused {problem['loc'][0]}: {problem['msg']}."
    return "takes one or more messages, each with a role and plain text as its content."


PROVIDER = _Provider()
