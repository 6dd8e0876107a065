"""A trial's own time: how long it would have taken with no queue, no backoff and no failed request."""

import contextlib
import time
from collections.abc import Iterator


class Clock:
    """Runs with the wall between calls. While calls are open, it follows the longest chain of answered requests."""

    def __init__(self) -> None:
        self._settled_s = 0.0
        self._running_since = time.perf_counter()
        self._open: set[Call] = set()

    @property
    def elapsed_s(self) -> float:
        if not self._open:
            return self._settled_s + time.perf_counter() - self._running_since
        return max(self._settled_s, *(call.reached_s for call in self._open))

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        call = self.open_call()
        try:
            yield
        finally:
            self.close_call(call)

    def open_call(self) -> "Call":
        if not self._open:
            self._settled_s = self.elapsed_s
        call = Call(self._settled_s)
        self._open.add(call)
        return call

    def close_call(self, call: "Call") -> None:
        self._settled_s = max(self._settled_s, call.reached_s)
        self._open.remove(call)
        self._running_since = time.perf_counter()


class Call:
    def __init__(self, asked_at_s: float) -> None:
        self._asked_at_s = asked_at_s
        self._sent: float | None = None

    @property
    def reached_s(self) -> float:
        return self._asked_at_s + (0 if self._sent is None else time.perf_counter() - self._sent)

    def sent(self) -> None:
        self._sent = time.perf_counter()

    def failed(self) -> None:
        """The request's time is given back: a provider's time-out is not the subject's."""
        self._sent = None
