"""Finds which logs are of one data set, and makes each data set a category."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from worthit.readers.importers.score import Log, Logs

_LONGEST_ARGUMENTS = 40


@dataclass
class _DataSet:
    logs: dict[Path, Log] = field(default_factory=dict)
    contents: set[str] = field(default_factory=set)

    @property
    def first(self) -> Log:
        return next(iter(self.logs.values()))

    def takes(self, log: Log, contents: set[str]) -> bool:
        """The name is not enough: Inspect calls both math/test.jsonl and law/test.jsonl `test`."""
        if log.data_set != self.first.data_set:
            return False
        if any(_origin(log) == _origin(other) for other in self.logs.values()):
            return True
        # Two of Inspect's tasks that differ only in their solver have the same samples, and are worth comparing.
        return 2 * len(contents & self.contents) > min(len(contents), len(self.contents))


def with_categories(logs: Logs) -> Logs:
    """If there are several data sets, each task's id starts with its category, since they all count from one."""
    data_sets: list[_DataSet] = []
    for path, samples in logs.items():
        if log := samples[0].log:
            contents = {sample.content for sample in samples}
            if not (data_set := next((it for it in data_sets if it.takes(log, contents)), None)):
                data_sets.append(data_set := _DataSet())
            data_set.logs[path] = log
            data_set.contents |= contents
    has_several = len(data_sets) + any(not samples[0].log for samples in logs.values()) > 1
    result = dict(logs)
    for data_set, name in zip(data_sets, _names([it.first for it in data_sets]), strict=True):
        prefix = f"{name}/" if has_several else ""
        for path in data_set.logs:
            result[path] = [
                it.model_copy(update={"category": name, "task_id": prefix + it.task_id}) for it in logs[path]
            ]
    return result


def _origin(log: Log) -> tuple[str, str, str]:
    return log.task, log.arguments, log.location


def _names(logs: list[Log]) -> Iterator[str]:
    """That of the task. If it ran on several data sets, its arguments or a number tell them apart."""
    uses = Counter(log.task for log in logs)
    taken: set[str] = set()
    for log in logs:
        shows_arguments = uses[log.task] > 1 and 0 < len(log.arguments) <= _LONGEST_ARGUMENTS
        base = f"{log.task}({log.arguments})" if shows_arguments else log.task
        name = next(it for it in itertools.chain([base], numbered(base)) if it not in taken)
        taken.add(name)
        yield name


def numbered(name: str) -> Iterator[str]:
    return (f"{name}-{number}" for number in itertools.count(2))
