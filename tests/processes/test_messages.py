import subprocess
import sys

import pytest

from worthit.processes.messages import ChildEnded, ask

CHILD = """
import os, sys
from worthit.processes.messages import Parent

parent = Parent()
for request in parent.requests():
    if request == "die":
        os._exit(7)
    print("by print")
    os.system("echo by a child")
    parent.reply((request, sys.stdin.read()))
"""


@pytest.fixture
def child():
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", CHILD], stdin=pipe, stdout=pipe, stderr=pipe) as process:
        yield process


def test_other_code_in_the_child_neither_reads_requests_nor_spoils_replies(child):
    for request in ({"a": 1}, "x" * 200_000):
        assert ask(child, request) == (request, "")

    child.stdin.close()

    assert child.wait() == 0
    assert child.stderr.read() == b"by print\nby a child\n" * 2


def test_a_child_that_dies_is_reported_with_its_code(child):
    with pytest.raises(ChildEnded, match="code 7"):
        ask(child, "die")


def test_a_child_may_have_died_before_it_is_asked(child):
    child.kill()
    child.wait()

    with pytest.raises(ChildEnded, match="code -9"):
        ask(child, "anything")
