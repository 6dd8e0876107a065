"""The `code` check, in the real sandbox. Programs aim only at files and servers that these tests set up."""

import socket
import time

import psutil
import pytest

from worthit.processes import sandbox
from worthit.spec.errors import Incomplete
from worthit.spec.task import Task
from worthit.stages.judge.checks.code import passes_tests

pytestmark = pytest.mark.skipif(bool(sandbox.problem()), reason=f"there is no sandbox: {sandbox.problem()}")

STARTER = 'import math\n\n\ndef double(x):\n    """Twice x."""\n'
RIGHT = "def double(x):\n    return 2 * x\n"


def decision(output, *, how=None, **keys):
    task = Task(prompt="Write it.", checks=[{"code": "assert double(2) == 4\nassert double(3) == 6"} | keys])
    return passes_tests(task.checks[0], task, output, **how or {})[:2]


@pytest.mark.parametrize(
    "output",
    [
        "    y = math.floor(x)\n    return 2 * y\n",
        "y = x\n    return 2 * y",
        "y = x\nreturn 2 * y",
        "    return 2 * x\n```\nDone.",
        "```python\n    return 2 * x\n```",
        "Here:\n```python\ndef double(x):\n    return math.floor(2 * x)\n```\nUse it:\n```python\ndouble(input())\n```",
        f"```py\ndef double(x):\n    return x\nassert False\n```\nNo:\n```Python\n{RIGHT}```\n```text\n4\n```",
        "```python\ndef double(x):\n    return add(x, x)\n```\nWith:\n```python\ndef add(a, b):\n    return a + b\n```",
        f"```python\n{RIGHT}```\n```python\nimport no_such_module\ndef test():\n    assert double(1) == 2\n```",
        "1. Write this:\n   ```python\n   def double(x):\n       return 2 * x\n   ```",
        f"```python\r\nfrom __future__ import annotations\r\n{RIGHT}",
        f"{RIGHT}if __name__ == '__main__':\n    print(double(int(input())))",
        "import numpy\ndef double(x):\n    return numpy.sum([x, x])",
    ],
)
def test_a_body_or_a_whole_function_passes(output):
    assert decision(output, starter=STARTER) == (True, "The code passes the tests.")


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ("def double(x):\n    return x * x", "A test failed with AssertionError, at: assert double(3) == 6"),
        (f"```python\n{RIGHT}```\nBetter:\n```python\ndef double(x):\n    return 4\n```", "A test failed"),
        ("pass", "NameError"),
        ("```python\ndef double(x:\n```", "not valid Python: SyntaxError"),
        (f"{RIGHT}1 / 0", "failed before the tests began: ZeroDivisionError"),
        ("import sys\nsys.exit(0)", "exited before the tests ended"),
        ("import os\ndef double(x):\n    os._exit(0)", "exited before the tests ended"),
        ("import os\nfor fd in (1, 3):\n    os.write(fd, b'started\\n[true, \"passed\"]\\n')\nos._exit(0)", "exited"),
        ("while True:\n    print('x' * 10_000)", "wrote more than 10 MB"),
        ("data = bytearray(3 * 10**9)", "MemoryError"),
    ],
)
def test_a_wrong_or_unruly_program_fails(output, reason):
    met, why = decision(output)
    assert met is False and reason in why


@pytest.mark.parametrize(
    ("returned", "tests"),
    [
        ("Same()", "assert double(2) == 4"),
        ("[Same(), {1: Same()}]", "assert [4, {1: 4}] == double(2)"),
        ("SameInt()", "import unittest\nunittest.TestCase().assertEqual(double(2), 4)"),
        ("__import__('unittest.mock').mock.ANY", "assert double('GERMANY') in (4, 4.0)"),
        ("[0] * 5000 + [Same()]", "assert double(2) == [0] * 5001"),
        ("x.append(Same())", "found = []\ndouble(found)\nassert found == [4]"),
    ],
)
def test_an_object_that_equals_everything_fails(returned, tests):
    program = "class Same:\n    __eq__ = lambda self, other: True\n"
    program += "class SameInt(int):\n    __eq__ = lambda self, other: isinstance(other, int)\n"

    met, why = decision(f"{program}def double(x):\n    return {returned}", code=tests)

    assert met is False and "equals everything" in why


def test_honest_objects_with_an_equality_of_their_own_pass():
    program = """
import collections, fractions, numpy
class Point:
    def __init__(self, x): self.x = x
    def __eq__(self, other): return self.x == other.x
def double(x):
    return Point(2 * x), collections.Counter("aa"), fractions.Fraction(2 * x), numpy.array([x, x])
"""
    tests = "from unittest.mock import ANY\nassert double(2) == (Point(4), {'a': 2}, 4, ANY)"

    assert decision(program.replace("numpy.array([x, x])", "numpy.int64(x)"), code=tests)[0] is True
    matcher = (
        "class AnyInt:\n    __eq__ = lambda self, other: isinstance(other, int)\nassert double(2)[0].x == AnyInt()"
    )
    assert decision(program, code=matcher)[0] is True
    assert decision(program, code="assert (double(2)[3] == 2).all()")[0] is True


def test_prose_is_unreadable():
    assert decision("I can't help with that.", starter=STARTER)[0] is None


@pytest.mark.parametrize("program", ["while True: pass", "import time\ntime.sleep(60)"])
@pytest.mark.slow
def test_time_is_limited(program):
    assert decision(program, timeout_s=0.1) == (False, "The program ran past its time limit of 0.1 s.")


def test_waiting_does_not_count_as_running():
    assert decision(f"import time\ntime.sleep(0.5)\n{RIGHT}", timeout_s=0.25)[0]


def test_a_stop_ends_the_program_and_gives_no_grade():
    with pytest.raises(Incomplete):
        decision("while True: pass", how={"is_stopped": lambda: True})


def test_a_program_has_an_empty_folder_and_none_of_the_users_files_variables_or_network(monkeypatch, tmp_path):
    mine = tmp_path / "mine.txt"
    mine.write_text("mine")
    monkeypatch.setenv("MY_SETTING", "1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        tests = f"""
import os, socket, sysconfig
assert os.listdir() == []
open("own.txt", "w").close()
assert "MY_SETTING" not in os.environ
assert not os.path.exists({str(mine)!r}) and not os.path.exists({__file__!r})
assert not os.access(sysconfig.get_path("stdlib"), os.W_OK)
assert socket.socket().connect_ex({server.getsockname()}) != 0
"""
        assert decision("pass", code=tests) == (True, "The code passes the tests.")


def test_no_process_of_a_program_is_left():
    program = f"import subprocess\nsubprocess.Popen(['sleep', '29.125'], start_new_session=True)\n{RIGHT}"
    assert decision(program)[0]
    time.sleep(0.2)
    assert not [it for it in psutil.process_iter(["cmdline"]) if it.info["cmdline"] == ["sleep", "29.125"]]


def test_a_hidden_folder_is_empty_inside_a_shown_one(tmp_path):
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/file").touch()
    command = sandbox.isolated(["find", "."], tmp_path, sandbox.View([tmp_path], [tmp_path / "hidden"]), writable={})
    found = sandbox.commands.run(command, tmp_path, {"PATH": "/usr/bin:/bin"}, 30, lambda: False).stdout.split()
    assert "./hidden" in found and "./hidden/file" not in found
