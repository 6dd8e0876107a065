"""A child process that imports a user's function once, and then answers one brief after another."""

import asyncio
import dataclasses
import inspect
import subprocess
import sys
from collections.abc import Mapping
from itertools import starmap
from pathlib import Path
from typing import Any, Literal

from worthit.models.faults import Rejected
from worthit.processes.messages import ChildEnded, Parent, ask
from worthit.processes.watchdog import Watchdog
from worthit.spec.errors import Incomplete, InputError
from worthit.spec.function import Function
from worthit.spec.solver import Answer, Brief, Tool
from worthit.usercode.loading import as_incomplete, describe_failure, load_function, wants_text

Result = tuple[Literal["ok", "failed", "incomplete", "rejected"], Any]


class FunctionProcess:
    """Its methods block. `close` ends it at once, with whatever it has started."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        pipe, command = subprocess.PIPE, [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(command, cwd=folder, env=env, stdin=pipe, stdout=pipe, start_new_session=True)
        self._watchdog = Watchdog(self._process.pid)

    def load(self, function: Function, options: dict[str, Any]) -> Result:
        return self._ask((function.reference, options, sys.path))

    def answer(self, brief: Brief, tool_sources: list[Any]) -> Result:
        """A tool can't be pickled, so each goes as its function, or the name of that, with its description."""
        tools = [(source, tool.description) for source, tool in zip(tool_sources, brief.tools, strict=True)]
        return self._ask((dataclasses.replace(brief, tools=()), tools))

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        self._watchdog.close()
        self._process.wait()

    def _ask(self, message: object) -> Result:
        try:
            result: Result = ask(self._process, message)
        except ChildEnded as ended:
            return "failed", str(ended)
        return result


def _serve() -> None:
    parent = Parent()
    requests = parent.requests()
    if not (first := next(requests, None)):
        return
    reference, options, sys.path[:] = first
    try:
        function = load_function(Function(reference))
        inspect.signature(function).bind(None, **options)
    except InputError as error:
        parent.reply(("incomplete", str(error)))
        return
    except TypeError as error:
        parent.reply(("incomplete", f"{reference} should take the brief, then its options: {error}."))
        return
    parent.reply(("ok", None))
    with asyncio.Runner() as runner:  # One loop for all trials, as the function's clients need.
        for sent, tools in requests:
            try:
                brief = dataclasses.replace(sent, tools=tuple(starmap(_tool, tools)))
                parent.reply(("ok", _answer(function, brief, options, runner)))
            except (Exception, SystemExit) as error:
                parent.reply(_failure(error))


def _failure(error: Exception | SystemExit) -> Result:
    incomplete = as_incomplete(error)
    if isinstance(incomplete, Rejected):
        return "rejected", incomplete
    if incomplete:
        return "incomplete", str(incomplete)
    return "failed", describe_failure(error)


def _answer(function: Any, brief: Brief, options: dict[str, Any], runner: asyncio.Runner) -> str | Answer:
    if wants_text(function) and (brief.history or brief.images):
        raise Incomplete(
            "The function takes only a prompt, so it would miss the history or images. Change it to accept a `Brief`."
        )
    result = function(brief.prompt if wants_text(function) else brief, **options)
    result = runner.run(result) if inspect.iscoroutine(result) else result
    if not isinstance(result, str | Answer):
        raise TypeError(f"it returned {type(result).__name__}, not text.")
    return result if isinstance(result, Answer) else str(result)


def _tool(source: Any, description: str) -> Tool:
    tool = Tool(load_function(Function(source)) if isinstance(source, str) else source)
    tool.description = description
    return tool


if __name__ == "__main__":
    _serve()
