"""Logs of one model on different tasks are one subject. On the same tasks, each is a subject of its own."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from worthit.readers.importers.data_sets import numbered
from worthit.readers.importers.score import LoggedScore, Logs


@dataclass
class _Subject:
    model: str | None
    task_ids: set[str] = field(default_factory=set)
    solvers: dict[str | None, tuple[str, str]] = field(default_factory=dict)
    """By category."""

    def takes(self, samples: list[LoggedScore]) -> bool:
        first = samples[0]
        is_same_solver = not first.log or self.solvers.get(first.category, _solver(first)) == _solver(first)
        return is_same_solver and self.task_ids.isdisjoint(sample.task_id for sample in samples)

    def add(self, samples: list[LoggedScore]) -> None:
        self.task_ids.update(sample.task_id for sample in samples)
        self.solvers[samples[0].category] = _solver(samples[0])


def with_subjects(logs: Logs) -> Logs:
    groups: dict[tuple[Path, str], list[LoggedScore]] = defaultdict(list)
    usual: dict[str | None, tuple[str, str]] = {}
    models: dict[tuple[str, str | None], set[str | None]] = defaultdict(set)
    for path, samples in logs.items():
        for sample in samples:
            groups[path, sample.subject].append(sample)
            usual.setdefault(sample.category, _solver(sample))
            models[sample.subject, sample.category].add(sample.model)
    # Such as one model from two providers. Each has to keep its name from one data set to the next.
    namesakes = {name for (name, _), ids in models.items() if len(ids) > 1}
    subjects: dict[str, _Subject] = {}
    names = {}
    # Whatever the order of the files, a model's plain name goes to the same solver as for the other models.
    for key, group in sorted(groups.items(), key=lambda item: _solver(item[1][0]) != usual[item[1][0].category]):
        first = group[0]
        task = _solver(first)[0]
        own = [first.subject] if task in ("", usual[first.category][0]) else [first.subject, f"{first.subject}+{task}"]
        for name in itertools.chain(own, numbered(first.subject)):
            subject = subjects.setdefault(name, _Subject(first.model))
            if (subject.model == first.model or first.subject not in namesakes) and subject.takes(group):
                subject.add(group)
                names[key] = name
                break
    return {
        path: [sample.model_copy(update={"subject": names[path, sample.subject]}) for sample in samples]
        for path, samples in logs.items()
    }


def _solver(sample: LoggedScore) -> tuple[str, str]:
    """In Inspect, the task and its arguments say how the model is asked."""
    return (sample.log.task, sample.log.arguments) if sample.log else ("", "")
