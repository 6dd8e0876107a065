"""Tells whether the code behind a user's function is the same as in an earlier run."""

import ast
import functools
import importlib.util
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from worthit.spec.digest import digest
from worthit.spec.errors import InputError
from worthit.spec.function import Function
from worthit.usercode.loading import STANDARD_LIBRARY, load_function, module_of

Fingerprints = dict[str, str | None]
"""By `Function.reference`."""

_when_first_seen: dict[Callable[..., Any], str] = {}


def fingerprints_of(functions: Iterable[Function]) -> Fingerprints:
    """Of each one's module and the user's modules that it imports. None where files can't vouch, as for a closure."""
    of_module = functools.cache(_of_module)
    found: Fingerprints = {}
    for function in functions:
        try:
            now, loaded = of_module(module_of(function)), load_function(function)
        except InputError:
            now = None
        # A notebook goes on running the function that it imported, whatever its file says by now.
        found[function.reference] = now if now and _when_first_seen.setdefault(loaded, now) == now else None
    return found


def _of_module(module: ModuleType) -> str | None:
    if not (file := getattr(module, "__file__", None)):
        return None
    package = module.__package__ or ""
    code: dict[Path, str] = {}
    try:
        _read(Path(file), package, package.partition(".")[0], code)
    except (OSError, SyntaxError, ValueError, ImportError):
        return None
    return digest(sorted((path.name, text) for path, text in code.items()))


def _read(file: Path, package: str, own_package: str, code: dict[Path, str]) -> None:
    tree = ast.parse(file.read_bytes())
    tree.body = [statement for statement in tree.body if not _defines_the_benchmark(statement)]
    code[file] = ast.unparse(tree)
    for name in {package, *_imported(tree, package)} - {""}:
        for source, its_package in _possible_sources(name, own_package):
            if source not in code and source.is_file():
                _read(source, its_package, own_package, code)


def _possible_sources(name: str, own_package: str) -> Iterator[tuple[Path, str]]:
    """The files that importing `name` may run, each with its package. Nothing is imported, and no library is read."""
    top, *below = name.split(".")
    if top == "worthit" or not (spec := importlib.util.find_spec(top)):
        return
    for place in map(Path, spec.submodule_search_locations or [spec.origin or top]):
        is_installed = place.parent.name.endswith("-packages") or str(place.parent) == STANDARD_LIBRARY
        if is_installed and top != own_package:
            continue
        for depth in range(len(below) + 1):
            path, parts = place.joinpath(*below[:depth]), [top, *below[:depth]]
            yield path / "__init__.py", ".".join(parts)
            yield path.with_suffix(".py"), ".".join(parts[:-1])


def _imported(tree: ast.Module, package: str) -> Iterator[str]:
    """Some of these names are no modules."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _defines_the_benchmark(statement: ast.stmt) -> bool:
    """Adding a pattern to a benchmark in Python changes none of the functions beside it."""
    match statement:
        case ast.Assign(value=ast.Call(func=called)):
            return ast.unparse(called).endswith("define_benchmark")
    return False
