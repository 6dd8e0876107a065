"""Imports the user's own functions, and says where in them an error arose."""

import hashlib
import importlib
import importlib.util
import inspect
import os
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from worthit.models.faults import Rejected
from worthit.spec.errors import Incomplete, InputError, suggest
from worthit.spec.function import FILE_MODULE_PREFIX, Function

_OWN_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
STANDARD_LIBRARY = sysconfig.get_path("stdlib")

_CLIENT_HINT = "Check what the subject asks for, or wait until that server is back."

_folders: set[Path] = set()


def load_function(function: Function) -> Callable[..., Any]:
    if function.given:
        return function.given
    module, _, name = function.reference.rpartition(":")
    found: Any = module_of(function)
    for part in name.split("."):
        if not hasattr(found, part):
            hint = suggest(part, (known for known in dir(found) if not known.startswith("_")))
            raise InputError(f'{function.reference} can\'t be imported: {module} has no "{name}". {hint}')
        found = getattr(found, part)
    if not callable(found):
        raise InputError(f"{function.reference} is not a function.")
    return found  # type: ignore[no-any-return]


def module_of(function: Function) -> ModuleType:
    module, _, name = function.reference.rpartition(":")
    if "<" in name:
        raise InputError(f"{function.reference} can't be imported: it is not a top-level function of its module.")
    try:
        return _module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"{function.reference} can't be imported: {describe_failure(error)}") from None


def require_importable(function: Function) -> None:
    """By another process. None of its code is run."""
    module, _, name = function.reference.rpartition(":")
    if "<" in name or module == "__main__":
        raise InputError(
            f"{function.reference} has to be a top-level function of a module, since another process imports it."
        )
    if not (Path(module).is_file() if module.endswith(".py") else importlib.util.find_spec(module.partition(".")[0])):
        raise InputError(f'{function.reference} can\'t be imported: there is no module "{module}".')


def import_from(folder: Path) -> None:
    """Lets `module:function` find the modules in this folder, and not their namesakes beside another benchmark."""
    folder = folder.resolve()
    importlib.invalidate_caches()
    _forget({name for name in _loaded_from(_folders - {folder}) if PathFinder.find_spec(name, [str(folder)])})
    _folders.add(folder)
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]


def forget_users_modules() -> None:
    """For a process that outlives a run: the code beside a benchmark may have been edited since."""
    _forget({*_loaded_from(_folders), *(name for name in list(sys.modules) if name.startswith(FILE_MODULE_PREFIX))})


def _loaded_from(folders: set[Path]) -> Iterator[str]:
    for name, module in dict(sys.modules).items() if folders else ():
        if "." not in name and isinstance(spec := getattr(module, "__spec__", None), ModuleSpec):
            source = next(iter(spec.submodule_search_locations or [spec.origin or ""]), None)
            if source and Path(source).parent in folders:
                yield name


def _forget(packages: set[str]) -> None:
    for name in list(sys.modules) if packages else ():
        if name.partition(".")[0] in packages:
            del sys.modules[name]


def run_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(_file_module_name(path), path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def describe_failure(error: BaseException) -> str:
    """An error in a user's code, on one line with its place."""
    return f"{type(error).__name__}: {error}{line_of_failure(error)}"


def line_of_failure(error: BaseException) -> str:
    """Such as ` (agent.py, line 7)`: the last place in the user's own code, if there is one."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users_file(frame.filename)]
    frames = [frame for frame in frames if not frame.filename.startswith("<")]
    return f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""


def is_users_file(name: str | None) -> bool:
    is_library = not name or name.startswith(("<frozen", STANDARD_LIBRARY, _OWN_PACKAGE))
    return not is_library and {"site-packages", "dist-packages"}.isdisjoint(Path(str(name)).parts)


def _module(name: str) -> ModuleType:
    if not name.endswith(".py"):
        return importlib.import_module(name)
    return sys.modules.get(_file_module_name(Path(name))) or run_file(Path(name))


def _file_module_name(path: Path) -> str:
    return FILE_MODULE_PREFIX + hashlib.sha256(str(path.resolve()).encode()).hexdigest()[:12]


def as_incomplete(error: BaseException) -> Incomplete | None:
    """The error as the provider's fault, if it is one."""
    if isinstance(error, Incomplete):
        return error
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, map(as_incomplete, error.exceptions)), None)
    if isinstance(error, RuntimeError) and re.search("(attached|bound) to a different (event )?loop", str(error)):
        cause = "Two subjects share an async client or lock that worthit did not find. Give each its own."
        return Incomplete(f"{cause} {describe_failure(error)}")
    status = getattr(error, "status_code", None) or getattr(getattr(error, "response", None), "status_code", None)
    cause = f"A subject's own client got HTTP {status}: {describe_failure(error)}"
    if status in (401, 402, 429):
        return Incomplete(cause)
    if isinstance(status, int) and (status in (403, 404, 408) or 500 <= status <= 599):
        return Rejected(f"{cause}.", _CLIENT_HINT)  # The other tasks show whether the cause lies in this one.
    return None


def wants_text(function: Callable[..., Any]) -> bool:
    first = next(iter(inspect.signature(function).parameters.values()))
    return first.annotation in (str, "str") or (first.name == "prompt" and first.annotation is first.empty)
