"""Tells when a span describes the same call as its parent or child, as a framework's and a client's spans do."""

from collections import OrderedDict

from worthit.readers.logs.call import LoggedCall, Skipped
from worthit.readers.logs.entry import Lineage

# Related spans end at about the same time, so they are near each other in a log.
_REMEMBERED = 100_000


class Nesting:
    def __init__(self) -> None:
        self._seen: OrderedDict[int, None] = OrderedDict()

    def is_repeat(self, lineage: Lineage, outcome: LoggedCall | Skipped) -> bool:
        if lineage.span is None:
            return False
        ending = outcome.reason if isinstance(outcome, Skipped) else repr(outcome.answer)
        # A span without content adds nothing to a relative that has it.
        endings = [ending, "answered"] if isinstance(outcome, LoggedCall) else [ending]
        sought = [ending, "answered"] if ending == "no content" else [ending]
        relatives = [("span", lineage.span), ("span", lineage.parent), ("parent", lineage.span)]
        is_repeat = any(hash((lineage.trace, key, end)) in self._seen for key in relatives for end in sought)
        for key in (("span", lineage.span), ("parent", lineage.parent)):
            for end in endings:
                self._seen[hash((lineage.trace, key, end))] = None
        while len(self._seen) > _REMEMBERED:
            self._seen.popitem(last=False)
        return is_repeat
