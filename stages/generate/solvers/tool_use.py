"""Offers tools to a model, and runs those that it asks for. Whatever goes wrong goes back to the model."""

import json
import time
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from worthit.spec.errors import Incomplete, suggest
from worthit.spec.solver import Tool
from worthit.spec.validation import well_formed
from worthit.stages.generate.meter import Meter
from worthit.warehouse.records import CallRecord, now, to_json


def offer(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def sendable(message: dict[str, Any]) -> dict[str, Any]:
    """A model's request for tools, without arguments that aren't JSON: servers refuse a history that has them."""
    requests = [
        request if _parsed(request) is not None else request | {"function": request["function"] | {"arguments": "{}"}}
        for request in message["tool_calls"]
    ]
    return dict(json.loads(to_json(message | {"tool_calls": requests})))


async def use_tool(tools: Sequence[Tool], request: dict[str, Any], meter: Meter) -> str:
    name, arguments = request["function"].get("name") or "", request["function"].get("arguments") or "{}"
    stored = to_json(arguments if (parsed := _parsed(request)) is None else parsed)
    call = CallRecord(kind="tool", role=name, request=stored, cost_usd=0, started_at=now(), duration_ms=0, **meter.ids)
    key, earlier = meter.replay.tool_run(name, arguments) if meter.replay else (None, None)
    if earlier:  # A tool may cost money or change things, so it runs only once.
        call.response, call.error = earlier["result"], earlier["error"]
        meter.count(call)
        return _told(call)
    call.error = "cancelled"
    started, has_ended = time.perf_counter(), False
    meter.running_tools += 1
    try:
        call.response = await _result({tool.name: tool for tool in tools}, name, arguments, meter)
        call.error, has_ended = None, True
    except (Exception, SystemExit) as error:
        call.error = well_formed(str(error) if type(error) is _Refused else f"{type(error).__name__}: {error}")
        if isinstance(error, Incomplete):
            raise meter.fail(error) from None
        has_ended = True
    finally:
        meter.running_tools -= 1
        call.duration_ms = (time.perf_counter() - started) * 1000
        if key and has_ended:
            call.replay = to_json({"key": key, "result": call.response})
        meter.record(call)
    return _told(call)


def _told(call: CallRecord) -> str:
    return str(call.response) if call.error is None else f"Error: {call.error}"


class _Refused(Exception):
    pass


async def _result(tools: dict[str, Tool], name: str, arguments: str, meter: Meter) -> str:
    if name not in tools:
        raise _Refused(f'There is no tool "{name}". {suggest(name, tools)}')
    try:
        keywords = tools[name]._parse(arguments)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, detail['loc'])) or 'arguments'}: {detail['msg']}" for detail in error.errors())
        raise _Refused(f"Bad arguments. {'; '.join(problems)}") from None
    result = await meter.call(tools[name].function, **keywords)
    return well_formed(result) if isinstance(result, str) else to_json(to_jsonable_python(result, fallback=str))


def _parsed(request: dict[str, Any]) -> dict[str, Any] | None:
    try:
        arguments = json.loads(request["function"].get("arguments") or "")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None
