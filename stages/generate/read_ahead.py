"""Stored outputs that waiting blocks will need. Many are read at once, and memory stays flat."""

import itertools
from collections.abc import Callable, Iterable, Sequence

from worthit.runtime.context import RunContext
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.store import Store

_READ_AT_ONCE = 2048


class ReadAhead:
    def __init__(self, context: RunContext, read: Callable[[Store, str, list[str]], dict[str, StoredTrial]]) -> None:
        self._context, self._read = context, read
        self._found: dict[str, StoredTrial | None] = {}

    def has(self, trial_ids: Sequence[str]) -> bool:
        return self._found.keys() >= set(trial_ids)

    def read(self, needed: Sequence[str], later: Iterable[str]) -> None:
        trial_ids = list(dict.fromkeys([*needed, *itertools.islice(later, _READ_AT_ONCE)]))
        with self._context.open_run() as store:
            self._found = dict.fromkeys(trial_ids) | self._read(store, self._context.run_id, trial_ids)

    def take(self, trial_ids: Sequence[str]) -> dict[str, StoredTrial]:
        """Those that exist."""
        return {trial_id: trial for trial_id in trial_ids if (trial := self._found.pop(trial_id))}
