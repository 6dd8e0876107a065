"""Copies worthit's own functions for a module that can't import them, so that each has one implementation."""

import ast
import inspect
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import ModuleType


@dataclass(frozen=True)
class Copies:
    imports: list[str]
    definitions: list[str]


def private_copies(wanted: Mapping[ModuleType, Iterable[str]]) -> Copies:
    """These functions of each module and all that they use of it, each with an underscore before its name."""
    imports: list[str] = []
    definitions: list[str] = []
    for module, names in wanted.items():
        source = inspect.getsource(module)
        body = ast.parse(source).body
        defined = {name: node for node in body if (name := _name_of(node))}
        used, waiting = set(), set(names)
        while waiting:
            used.add(name := waiting.pop())
            waiting |= (_names_in(defined[name]) if name in defined else set()) - used
        copied = [node for name, node in defined.items() if name in used]
        definitions += [_with_private_names(source, node, used & defined.keys()) for node in copied]
        imports += [line for node in body for line in _imports(node, used)]
    return Copies(imports, definitions)


def import_lines(lines: Iterable[str]) -> list[str]:
    """Sorted, with one line for each module."""
    plain = sorted({line for line in lines if line.startswith("import ")})
    named: dict[str, list[str]] = {}
    for line in sorted({line for line in lines if line.startswith("from ")}):
        start, _, name = line.rpartition(" ")
        named.setdefault(start, []).append(name)
    return [*plain, *(f"{start} {', '.join(names)}" for start, names in named.items())]


def sibling_import(module: str, names: str) -> str:
    """Works both in a package and in a directory on the path."""
    return f"if __package__:\n    from .{module} import {names}\nelse:\n    from {module} import {names}"


def whole_copy(module: ModuleType) -> str:
    """It takes what it imports from `worthit.answers` from a file `_answers.py` beside it."""
    importing = re.compile(r"^from worthit\.(answers) import (.+)$", re.MULTILINE)
    return importing.sub(lambda found: sibling_import(f"_{found[1]}", found[2]), inspect.getsource(module))


def _name_of(node: ast.stmt) -> str | None:
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
        return node.targets[0].id
    return node.name if isinstance(node, ast.FunctionDef) else None


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _imports(node: ast.stmt, used: set[str]) -> list[str]:
    if isinstance(node, ast.Import):
        return [f"import {alias.name}" for alias in node.names if alias.name in used]
    if not isinstance(node, ast.ImportFrom):
        return []
    lines = [f"from {node.module} import {alias.name}" for alias in node.names if alias.name in used]
    assert not lines or str(node.module).partition(".")[0] in sys.stdlib_module_names, lines
    return lines


def _with_private_names(source: str, node: ast.stmt, names: set[str]) -> str:
    lines = [line.encode() for line in source.split("\n")]  # The tree counts columns in bytes.
    places = [(it.lineno, it.col_offset, it.id) for it in ast.walk(node) if isinstance(it, ast.Name)]
    if isinstance(node, ast.FunctionDef):
        places.append((node.lineno, len("def "), node.name))
    for number, column, name in sorted(places, reverse=True):
        if name in names and not name.startswith("_"):
            lines[number - 1] = lines[number - 1][:column] + b"_" + lines[number - 1][column:]
    return b"\n".join(lines[node.lineno - 1 : node.end_lineno]).decode()
