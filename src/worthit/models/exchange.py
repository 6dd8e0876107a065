"""One request through litellm, with the body of the reply as the provider sent it."""

import uuid
from datetime import datetime
from types import SimpleNamespace
from typing import Any, NamedTuple

from worthit.models.library import Logging, litellm
from worthit.models.reply import json_object


class _Log(Logging):
    """Keeps the reply as it came, and neither prices the call nor feeds callbacks.

    With litellm's own log a call takes 1.7 times the CPU, and the setting `no-log` saves none of that.
    """

    reply: dict[str, Any] | str = ""

    def post_call(self, original_response: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(original_response, dict | str):
            self.reply = original_response
        super().post_call(original_response, *args, **kwargs)  # type: ignore[no-untyped-call]

    def _skip(self, *_: Any, **__: Any) -> None:
        pass

    async def async_success_handler(self, *_: Any, **__: Any) -> None:
        pass

    response_cost_calculator = handle_sync_success_callbacks_for_async_calls = _skip


class Written(NamedTuple):
    url: str
    headers: dict[str, str]
    body: dict[str, Any]


class _Stopped(BaseException):
    """litellm would turn any ordinary exception into one of its own."""


class _StoppingLog(_Log):
    def pre_call(self, *_: Any, additional_args: dict[str, Any], **__: Any) -> None:  # type: ignore[override]
        told = additional_args
        raise _Stopped(Written(str(told["api_base"]), told["headers"], told["complete_input_dict"]))


async def unsent(arguments: dict[str, Any]) -> Written | None:
    """What litellm would send, taken just before it does. None if it refuses the request."""
    try:
        await Exchange(arguments, _StoppingLog).send()
    except _Stopped as stopped:
        written: Written = stopped.args[0]
        return written
    except Exception:  # Sending it the ordinary way fails alike, and says why.
        return None
    raise RuntimeError("litellm sent a request that was meant for a batch")


class Exchange:
    def __init__(self, arguments: dict[str, Any], log: type[_Log] = _Log) -> None:
        self._arguments = arguments
        now = datetime.now()  # noqa: DTZ005 (litellm subtracts it from naive times)
        self._log = log(arguments["model"], arguments["messages"], False, "acompletion", now, uuid.uuid4().hex, "")

    @property
    def body(self) -> dict[str, Any]:
        """Empty unless a JSON object came with a good status. litellm's errors tell neither."""
        return json_object(reply) if isinstance(reply := self._log.reply, str) else reply

    async def send(self) -> Any:
        try:
            return await litellm.acompletion(**self._arguments, litellm_logging_obj=self._log)
        except Exception:
            if self.body.get("type") != "message" or self.body.get("usage"):
                raise
            return self._read_without_usage(is_verdict="response_format" in self._arguments)

    def _read_without_usage(self, *, is_verdict: bool) -> Any:
        """litellm fails on a reply in Anthropic's format that has no usage, though it is an answer and is paid for."""
        return litellm.AnthropicConfig().transform_parsed_response(
            self.body | {"usage": {}},
            SimpleNamespace(headers={}),
            litellm.ModelResponse(),
            json_mode=is_verdict,
        )
