"""Finds the async clients and locks that a user's function can reach. Each works on only one event loop."""

import contextlib
import dis
import functools
import inspect
import sys
from collections.abc import Callable, Hashable, Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from worthit.usercode.loading import is_users_file

_PLAIN = (str, bytes, int, float, type(None))
_MOST_OBJECTS = 100_000


def async_state(function: Callable[..., Any]) -> set[Hashable]:
    """Something that identifies each one, and each place where one could be kept after its first use."""
    found: set[Hashable] = set()
    seen: dict[int, Any] = {}
    waiting: list[Any] = [function]
    while waiting and len(seen) < _MOST_OBJECTS:
        if isinstance(value := waiting.pop(), _PLAIN) or id(value) in seen:
            continue
        seen[id(value)] = value
        if _may_hold_a_loop(value):
            found.add(id(value))
        if isinstance(value, FunctionType) and is_users_file(value.__code__.co_filename):
            found |= {(value.__module__, name) for name in _names(value.__code__, "STORE_GLOBAL")}
            waiting += _used_by(value)
        else:
            waiting += _parts(value)
    return found


def _may_hold_a_loop(value: Any) -> bool:
    kind = type(value)
    if kind is dict or hasattr(kind, "cache_info"):  # A client may be put there later.
        return kind is not dict or not value
    return any(inspect.iscoroutinefunction(member) for base in kind.__mro__ for member in vars(base).values())


def _used_by(function: FunctionType) -> Iterator[Any]:
    names = set(_names(function.__code__, "LOAD_"))
    for value in (function.__globals__[name] for name in names & function.__globals__.keys()):
        is_own_module = isinstance(value, ModuleType) and is_users_file(vars(value).get("__file__"))
        yield from (vars(value).get(name) for name in names) if is_own_module else [value]
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # It has no value yet.
            yield cell.cell_contents
    yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())


def _parts(value: Any) -> list[Any]:
    if isinstance(value, dict | list | tuple):
        return list(value.values() if isinstance(value, dict) else value)
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    kind = value if isinstance(value, type) else type(value)
    if _is_users_class(kind):
        return [kind, *kind.__bases__, *getattr(value, "__dict__", {}).values()]
    return [inspect.getattr_static(value, "__wrapped__", None)]


def _is_users_class(kind: type) -> bool:
    """Also by its methods, since loading another benchmark may have removed its module from `sys.modules`."""
    files = [member.__code__.co_filename for member in vars(kind).values() if isinstance(member, FunctionType)]
    module_file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    written = [file for file in files if not file.startswith("<")]  # Not those that `dataclass` generates.
    return kind.__module__ == "__main__" or any(map(is_users_file, [module_file, *written]))


def _names(code: CodeType, operation: str) -> Iterator[str]:
    steps = dis.get_instructions(code)
    yield from (step.argval for step in steps if step.opname.startswith(operation) and step.opcode in dis.hasname)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner, operation)
