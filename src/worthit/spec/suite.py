"""What has to hold of tasks that run together."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from worthit.spec.choices import listing
from worthit.spec.errors import InputError, suggest
from worthit.spec.fields import name_of, paths_in, spellings
from worthit.spec.labels import with_labels
from worthit.spec.shuffle import names_a_letter, names_an_option, refers_to_options
from worthit.spec.task import Task

_HAS_KNOWN_FIELDS = "_has_known_fields"
"""Marks a task whose whole file was looked at, since a sample of that may lack a field."""
_WAYS_TO_GRADE = 'Give it "expected", a "rubric" or "checks", or have a judge compare outputs with `pairwise: true`.'


def require_unique_ids(tasks: Sequence[Task]) -> None:
    first_with: dict[str, int] = {}
    for number, task in enumerate(tasks):
        if (earlier := first_with.setdefault(task.id, number)) == number:
            continue
        here, there = task.place, tasks[earlier].place
        if here == there:
            here, there = f"task {number + 1}", f"task {earlier + 1}"
        elif here.partition(", ")[0] == there.partition(", ")[0]:
            there = there.partition(", ")[2]
        if task.id == task.derived_id:
            raise InputError(
                f"{here}: has the same prompt as {there}, so it would get the same id. Remove one, or give each an id."
                " For a task file, tasks: {path: ..., skip_repeats: true} keeps the first."
            )
        raise InputError(f'{here}: "{task.id}" is already the id of {there}. Give each task its own id.')


def with_one_spelling(tasks: list[Task]) -> list[Task]:
    """Categories that differ only in letter case, spacing or Unicode form take their commonest spelling."""
    counts = Counter(task.category for task in tasks)
    firsts: dict[str, str] = {}
    chosen = {
        name: firsts.setdefault(" ".join(unicodedata.normalize("NFKC", name).casefold().split()), name)
        for name in sorted(counts, key=lambda category: (-counts[category], category))
    }
    return [
        task if chosen[task.category] == task.category else task.model_copy(update={"category": chosen[task.category]})
        for task in tasks
    ]


def with_whole_checks(tasks: Sequence[Task]) -> list[Task]:
    """Settles what a check needs to know of all tasks: the labels, and that each field with a setting exists."""
    _require_known_fields(tasks)
    return with_labels(tasks)


def _require_known_fields(tasks: Sequence[Task]) -> None:
    named = [(name, task) for task in tasks for check in task.checks for name in check.fields or ()]
    paths = (
        {path for task in tasks if isinstance(task.expected, dict) for path in paths_in(task.expected)} if named else ()
    )
    known = {name for path in paths for name in spellings(path)}
    for name, task in named:
        if name not in known and not vars(task).get(_HAS_KNOWN_FIELDS):
            hint = suggest(name, {name_of(path, positions=False) for path in paths})
            raise InputError(f'{task.place}: the check "fields" names "{name[:80]}", which no task expects. {hint}')
    for _, task in named:
        vars(task)[_HAS_KNOWN_FIELDS] = True


def may_shuffle(task: Task) -> bool:
    """Not if the prompt lists the options in its own way, or if any text relies on their letters or their order."""
    count, letters = len(task.choices), task.option_letters
    if not count or task.prompt.count(listing(task.choices)) != 1:
        return False
    values = [getattr(check, check.kind) for check in task.checks]
    return not (
        names_an_option(task.prompt, letters)
        or any(refers_to_options(text, count) for text in task.choices)
        or any(names_a_letter(item.text.removeprefix("A "), letters) for item in task.rubric)
        or any(names_a_letter(value, letters) for value in values if isinstance(value, str))
    )


def open_ended(tasks: Sequence[Task]) -> set[str]:
    """The ids of the logged calls whose answer no check can compare. Among labels, such an answer is only a slip."""
    of_labels = {task.category for task in tasks if task.label_check}
    return {
        task.id
        for task in tasks
        if task.category not in of_labels and task.judged_criteria and all(map(task.is_agreement, task.criteria))
    }


def ranked_tasks(tasks: Sequence[Task]) -> list[Task]:
    """Without those that the view `set_apart_tasks` will leave out of the rankings."""
    by_agreement = {task.id for task in tasks if task.logged and any(map(task.is_agreement, task.criteria))}
    on_their_merits = {task.category for task in tasks if not (task.id in by_agreement or task.is_pairwise)}
    return [task for task in tasks if task.id not in by_agreement or task.category not in on_their_merits]


def require_gradable(tasks: Iterable[Task]) -> None:
    ungradable = [task for task in tasks if not any(criterion.weight > 0 for criterion in task.criteria)]
    if not ungradable:
        return
    task, others = ungradable[0], len(ungradable) - 1
    hint = "Give a criterion a positive weight." if task.criteria else _WAYS_TO_GRADE
    more = f" The same applies to {others:,} more." if others else ""
    raise InputError(f"{task.place}: the task has nothing to grade it by. {hint}{more}")
