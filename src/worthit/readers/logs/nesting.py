"""Drops a span that describes the same call as another, as a framework's and a client's spans do."""

from collections import OrderedDict, deque
from collections.abc import Iterator

from worthit.readers.logs.call import LoggedCall, Skipped
from worthit.readers.logs.entry import Lineage

# Related spans end at about the same time, so they are near each other in a log.
_MARKS_KEPT = 100_000
_MOST_HELD = 1024
_ANY_CONTENT = "content"


class Nesting:
    def __init__(self) -> None:
        self._marks: OrderedDict[int, None] = OrderedDict()
        self._held: deque[tuple[Lineage, Skipped]] = deque()

    def sift(self, lineage: Lineage, outcome: LoggedCall | Skipped) -> Iterator[LoggedCall | Skipped]:
        """A span without content is held back for a while, since a relative that has it may follow."""
        if lineage.span is None:
            yield outcome
        elif isinstance(outcome, Skipped) and outcome.reason == "no content":
            self._held.append((lineage, outcome))
            if len(self._held) > _MOST_HELD:
                yield from self._release()
        else:
            ending = outcome.reason if isinstance(outcome, Skipped) else repr(outcome.answer)
            if not self._has_relative(lineage, ending):
                yield outcome
            self._mark(lineage, ending)
            if ending != "failed":
                self._mark(lineage, _ANY_CONTENT)

    def rest(self) -> Iterator[Skipped]:
        while self._held:
            yield from self._release()

    def _release(self) -> Iterator[Skipped]:
        lineage, skipped = self._held.popleft()
        if not self._has_relative(lineage, _ANY_CONTENT) and not self._has_relative(lineage, skipped.reason):
            yield skipped
        self._mark(lineage, skipped.reason)

    def _has_relative(self, lineage: Lineage, ending: str) -> bool:
        """Its parent, a child, a span with the same response, or itself, which exports that overlap have twice."""
        keys = [
            ("span", lineage.parent),
            ("child of", lineage.span),
            ("span", lineage.span),
            ("reply", lineage.response),
        ]
        return any(hash((lineage.trace, key, ending)) in self._marks for key in keys)

    def _mark(self, lineage: Lineage, ending: str) -> None:
        for key in (("span", lineage.span), ("child of", lineage.parent), ("reply", lineage.response)):
            if key[1] is not None:
                self._marks[hash((lineage.trace, key, ending))] = None
        while len(self._marks) > _MARKS_KEPT:
            self._marks.popitem(last=False)
