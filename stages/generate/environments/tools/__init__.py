"""The tools that a task gives its subjects: the built-in ones, and users' own functions."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

from worthit.spec.errors import InputError
from worthit.spec.function import Function
from worthit.spec.solver import Tool
from worthit.spec.task import BuiltinTool, Task
from worthit.stages.generate.environments.tools.calculator import calculator
from worthit.stages.generate.environments.tools.documents import Documents
from worthit.stages.generate.environments.tools.records import Records
from worthit.usercode.loading import load_function


def tools_for(task: Task) -> tuple[Tool, ...]:
    try:
        tools = tuple(_tool(entry, task) for entry in task.tools)
    except InputError as error:
        raise InputError(f'Task "{task.id}": {error}') from None
    names = [tool.name for tool in tools]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f'Task "{task.id}": two of its tools are named "{name}". Rename or remove one.')
    return tools


def _tool(entry: BuiltinTool | Function, task: Task) -> Tool:
    if isinstance(entry, Function):
        function = load_function(entry)
        # Other callables need not be hashable.
        return _shared(function) if inspect.isfunction(function) else Tool(function)
    if entry == "calculator":
        return _shared(calculator)
    if entry == "lookup":
        if not any(task.records.values()):
            raise InputError('the tool "lookup" has no rows to look in. Add `records`: table names with their rows.')
        records = Records(task.records)
        return _bound(_NO_RECORDS.lookup, records.lookup, records.describe())
    if not task.documents:
        raise InputError(f'the tool "{entry}" has no documents. Add `documents`: names with their text.')
    documents = Documents(task.documents)
    if entry == "search":
        return _bound(_NO_DOCUMENTS.search, documents.search)
    return _bound(_NO_DOCUMENTS.read, documents.read, "" if "search" in task.tools else documents.describe())


_shared = functools.lru_cache(maxsize=1024)(Tool)
_NO_DOCUMENTS, _NO_RECORDS = Documents({}), Records({})


def _bound(template: Callable[..., Any], function: Callable[..., Any], about_data: str = "") -> Tool:
    """A built-in on one task's data. All tasks share its schema, which takes a millisecond to build."""
    tool = copy.copy(_shared(template))
    tool.function = function
    tool.description = f"{tool.description}\n\n{about_data}".strip()
    return tool
