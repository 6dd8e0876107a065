"""The one way to talk to a child process: a pickled request on its stdin, and a pickled reply on its stdout.

Reading a pickle can run code, so this is not for a process that runs a model's program.
"""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from typing import IO, Any


class ChildEnded(Exception):
    def __init__(self, code: int) -> None:
        super().__init__(f"Its process ended with the code {code}.")
        self.code = code


def ask(child: subprocess.Popen[bytes], request: object) -> Any:
    """Blocks until the reply comes. The child needs pipes as its stdin and stdout."""
    assert child.stdin and child.stdout
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        _send(request, child.stdin)
        return pickle.load(child.stdout)
    child.stdout.close()
    with contextlib.suppress(BrokenPipeError):
        child.stdin.close()
    raise ChildEnded(child.wait())


class Parent:
    """The child's end. Once it is made, other code in the child gets no input, and what it prints goes to stderr."""

    def __init__(self) -> None:
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def requests(self) -> Iterator[Any]:
        """Until the parent closes the pipe. Each needs one reply."""
        while self._requests.peek(1):
            yield pickle.load(self._requests)

    def reply(self, message: object) -> None:
        _send(message, self._replies)


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))  # Whole, so that one that can't be pickled leaves nothing in the pipe.
    pipe.flush()
