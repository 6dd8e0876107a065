"""Runs a model's program and then the task's tests, as a script that imports nothing of worthit.

The job comes on stdin. On stdout go a line that says that it has started, and the job's token with the verdict. The
program is given neither stream, so no exit code and nothing that it prints can pass for that verdict.
"""

import ast
import collections
import contextlib
import json
import os
import re
import resource
import signal
import sys
import tempfile
import textwrap
import traceback
import types
from typing import Any

STARTED = "started"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SHOWN_CHARACTERS = 200
_VETTED = "_worthit_vetted"
_VETTING_STEPS = 300_000
"""For all of a program's tests, so that vetting never takes much of its time."""
_PLAIN = {int, float, str, bool, bytes, type(None)}
_ODD = int.from_bytes(os.urandom(6))
_STRANGERS = (object(), _ODD, _ODD + 0.5, f"\0{_ODD}", [_ODD], (_ODD,), {_ODD}, {_ODD: _ODD})
"""No honest value equals one of these."""


def main() -> None:
    job = json.load(sys.stdin)
    os.ftruncate(0, 0)
    verdicts, pid = os.dup(1), os.getpid()
    _confine(job)
    os.write(verdicts, f"{STARTED}\n".encode())
    verdict = json.dumps(_verdict(job))
    if os.getpid() == pid:  # Not in a fork that the program made.
        os.write(verdicts, f"\n{job['token']}{verdict}\n".encode())
    os._exit(0)  # Without waiting for the program's threads.


def _confine(job: dict[str, Any]) -> None:
    with tempfile.TemporaryFile() as printed:
        os.dup2(printed.fileno(), 1)
        os.dup2(printed.fileno(), 2)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    limits = {resource.RLIMIT_AS: job["memory"], resource.RLIMIT_FSIZE: job["output"], resource.RLIMIT_CORE: 0}
    for limit, size in limits.items():
        with contextlib.suppress(ValueError):  # The limit is lower already, or macOS doesn't have it.
            resource.setrlimit(limit, (size, size))
    # Both signals end the process. The timer counts CPU time, so a busy machine fails no program.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, job["seconds"])


def _verdict(job: dict[str, Any]) -> tuple[bool | None, str]:
    # Under this name, a demonstration below `if __name__ == "__main__"` doesn't run.
    names = vars(sys.modules.setdefault("program", types.ModuleType("program")))
    try:
        parts = _program(job["blocks"], job["starter"], job["tests"])
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        if not job["is_fenced"]:
            return None, "The output has no code block, and is not Python itself."
        return False, f"The code is not valid Python: {_described(error)}"
    try:
        for part, is_optional in parts:
            with contextlib.suppress(*[Exception] * is_optional):
                exec(part, names)
        names["__name__"] = "__main__"
        tests = ast.parse(job["tests"])
        names[_VETTED] = _Vet(
            allows_any=any("ANY" in (getattr(node, "id", ""), getattr(node, "attr", "")) for node in ast.walk(tests))
        )
        exec(compile(ast.fix_missing_locations(_Vetting().visit(tests)), "tests", "exec"), names)
    except SystemExit:
        return False, "The program exited before the tests ended."
    except BaseException as error:
        lines = [n for frame, n in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == "tests"]
        if not lines:
            return False, f"The code failed before the tests began: {_described(error)}"
        test = job["tests"].split("\n")[lines[-1] - 1].strip()[:_SHOWN_CHARACTERS]
        return False, f"A test failed with {_described(error)}, at: {test}"
    return True, "The code passes the tests."


class _Vetting(ast.NodeTransformer):
    """Has the tests vet what they compare, by an operator or by a function such as `assertEqual`."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if re.search("assert|equal|^eq$", ast.unparse(node.func).rpartition(".")[2], re.IGNORECASE):
            node.args = [part if isinstance(part, ast.Starred) else self._wrapped(part) for part in node.args]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if any(isinstance(operator, ast.Eq | ast.NotEq | ast.In) for operator in node.ops):
            node.left, *node.comparators = map(self._wrapped, [node.left, *node.comparators])
        return node

    def _wrapped(self, node: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Call(ast.Name(_VETTED, ast.Load()), [node], []), node)


class _Vet:
    """Fails on an object that equals everything, also inside a collection. The tests' own objects may."""

    def __init__(self, *, allows_any: bool) -> None:
        self._allows_any = allows_any
        self._steps = _VETTING_STEPS

    def __call__(self, value: Any) -> Any:
        waiting, seen = [value], set()
        while waiting and self._steps > 0:
            if type(part := waiting.pop()) not in _PLAIN and id(part) not in seen:
                seen.add(id(part))
                waiting += (inner := self._inside(part))
                self._steps -= 1 + len(inner)
        return value

    def _inside(self, part: Any) -> list[Any]:
        inner: list[Any] = []
        equality = type(part).__eq__
        if not isinstance(equality, types.WrapperDescriptorType):  # It is written in Python.
            is_of_tests = getattr(getattr(equality, "__code__", None), "co_filename", "") == "tests"
            is_of_tests = is_of_tests or (self._allows_any and type(part).__module__ == "unittest.mock")
            self._steps -= len(_STRANGERS)
            if not is_of_tests and any(_equals(part, stranger) for stranger in _STRANGERS):
                raise AssertionError("the code gave an object that equals everything")
            inner += getattr(part, "__dict__", {}).values()
        if isinstance(part, dict | list | tuple | set | frozenset | collections.deque):
            inner += [*part, *part.values()] if isinstance(part, dict) else part
        return inner


def _equals(value: Any, other: Any) -> bool:
    with contextlib.suppress(Exception):
        return bool(value == other)
    return False


def _program(blocks: list[str], starter: str, tests: str) -> list[tuple[types.CodeType, bool]]:
    """The parts to run, each with whether it may fail. Of the other blocks, only imports and definitions are run."""
    trees: list[ast.Module] = []
    errors = []
    for block in blocks:
        try:
            trees.append(_parsed(block, starter))
        except SyntaxError as error:
            errors.append(error)
    if not trees:
        raise errors[-1]
    tested = _free_names(ast.parse(tests))
    answer = max(reversed(trees), key=lambda tree: (len(_defined(tree) & tested), bool(_defined(tree))))
    helpers = [
        _compiled(ast.Module([statement], []))
        for tree in trees
        for statement in tree.body
        if tree is not answer and isinstance(statement, (*_DEFINITIONS, ast.Import, ast.ImportFrom))
    ]
    with contextlib.suppress(SyntaxError):  # A starter may end in the middle of a function.
        helpers.insert(0, _compiled(starter))
    return [*((helper, True) for helper in helpers), (_compiled(answer), False)]


def _parsed(block: str, starter: str) -> ast.Module:
    """The block as a program of its own, or else as the rest of the starter, whose indent it may have lost."""
    last_line = starter.rstrip().rpartition("\n")[2]
    indent = last_line[: len(last_line) - len(last_line.lstrip())] + "    " * last_line.endswith(":")
    bodies = [block, indent + block.lstrip(), textwrap.indent(block, indent)] if starter else []
    for source in [textwrap.dedent(block), *(f"{starter}\n{body}" for body in bodies)]:
        with contextlib.suppress(SyntaxError):
            _compiled(source)  # Parsing alone accepts a `return` outside a function.
            return ast.parse(source)
    _compiled(block)
    return ast.parse(block)


def _compiled(source: str | ast.Module) -> types.CodeType:
    return compile(source, "program", "exec")


def _defined(tree: ast.Module) -> set[str]:
    return {statement.name for statement in tree.body if isinstance(statement, _DEFINITIONS)}


def _free_names(tests: ast.Module) -> set[str]:
    return {node.id for node in ast.walk(tests) if isinstance(node, ast.Name)} - _defined(tests)


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:_SHOWN_CHARACTERS].removesuffix(": ")


if __name__ == "__main__":
    main()
