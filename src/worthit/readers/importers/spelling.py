"""Gives one spelling to names that were written in several ways."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from worthit.readers.importers.score import ScoreRow
from worthit.spec.suite import with_one_spelling
from worthit.spec.task import Task

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")
"""A terminal's colour codes, padding and spaces of no width, which come along when a name is copied."""


def composed(text: str) -> str:
    """The same for é as one character, and as an e with a combining accent."""
    return unicodedata.normalize("NFC", text)


def folded_name(name: str) -> str:
    return " ".join(composed(_INVISIBLE.sub("", name)).casefold().split())


def respelled(scores: Sequence[ScoreRow]) -> list[ScoreRow]:
    """Categories follow the rule of task files. In an id, letter case counts, as it does there."""
    given = [score.category for score in scores if score.category]
    tasks = {name: Task(category=name, prompt=name) for name in set(given)}
    spelled = with_one_spelling([tasks[name] for name in given])
    categories = {name: composed(task.category) for name, task in zip(given, spelled, strict=True)}
    subjects = _subjects(scores)
    ids: dict[str, str] = {}
    result = []
    for score in scores:
        names = {
            "subject": subjects[score.subject],
            "task_id": ids.setdefault(composed(score.task_id), score.task_id),
            "category": score.category and categories[score.category],
        }
        is_same = all(getattr(score, field) == name for field, name in names.items())
        result.append(score if is_same else score.model_copy(update=names))
    return result


def _subjects(scores: Sequence[ScoreRow]) -> dict[str, str]:
    """`Plain` and `plain` are one subject, unless each has a score of its own on some trial."""
    trials: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for score in scores:
        trials[score.subject].add((composed(score.task_id), score.repetition))
    alike: dict[str, list[str]] = defaultdict(list)
    for name in trials:
        alike[folded_name(name)].append(name)
    chosen = {}
    for names in alike.values():
        own = [trials[name] for name in names]
        is_one = len(set().union(*own)) == sum(map(len, own))
        commonest = max(names, key=lambda name: len(trials[name]))
        chosen.update({name: composed(commonest) if is_one else name for name in names})
    return chosen
