"""Loads tasks from a file or a built-in suite."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import worthit.data
from worthit.readers.code_checks import with_own_tests
from worthit.readers.file_patterns import matching_files
from worthit.readers.images import with_image_data
from worthit.readers.sampling import sample_of
from worthit.readers.tables import NoHeader, plain_name, read_rows
from worthit.readers.task_columns import TaskColumns, with_structured_expected
from worthit.readers.template import unknown_column
from worthit.runtime.progress import current_progress
from worthit.spec.answer_key import AnswerKey
from worthit.spec.benchmark import TaskLoader
from worthit.spec.errors import InputError, suggest
from worthit.spec.groups import GROUP
from worthit.spec.log_source import LogSource
from worthit.spec.suite import require_unique_ids, with_one_spelling, with_whole_checks
from worthit.spec.task import Task
from worthit.spec.task_source import TaskSource
from worthit.spec.validation import validate

BUILTIN = "builtin:"

_DEFAULTS = ("category", "system", "rubric", "checks", "tools", "index_base", "shuffle_choices")
_ENCODING_HINT = 'Save it as UTF-8, or name its "encoding", as in tasks: {path: ..., encoding: cp1252}.'


def task_loader(folder: Path) -> TaskLoader:
    def load(source: str | Path | TaskSource | LogSource) -> list[Task]:
        if not isinstance(source, LogSource):
            return load_tasks(source, folder)
        from worthit.readers.logs.tasks import load_logs  # Other task files are spared its imports.

        return load_logs(source, folder)

    return load


def load_tasks(source: str | Path | Mapping[str, Any] | TaskSource, folder: Path) -> list[Task]:
    """A relative path starts at `folder`."""
    given = validate(TaskSource, source, "tasks")
    read = [(task, path.parent) for path, own in _files(given, folder) for task in _read(path, own)]
    folders = {task.id: own for task, own in reversed(read)}
    return with_image_data((task, folders[task.id]) for task in _chosen([task for task, _ in read], given))


def _chosen(tasks: list[Task], given: TaskSource) -> list[Task]:
    tasks = _without_repeats(tasks) if given.skip_repeats else tasks
    require_unique_ids(tasks)
    tasks = with_one_spelling(with_whole_checks(tasks))[: given.limit]
    if given.columns.get(GROUP, GROUP) is None:  # A task's own group overrules the columns that group by default.
        tasks = [task.model_copy(update={"group": task.id}) for task in tasks]
    return tasks if given.sample is None else sample_of(tasks, given.sample, given.seed)


def _without_repeats(tasks: Iterable[Task]) -> list[Task]:
    firsts: dict[tuple[str, str], Task] = {}
    for task in tasks:
        firsts.setdefault((task.id, task.derived_id), task)
    return list(firsts.values())


def _files(source: TaskSource, folder: Path) -> list[tuple[Path, TaskSource]]:
    """Each file to read, with its defaults. Those that a `*` finds are a category each."""
    if source.path.startswith(BUILTIN):
        return [(path, source) for path in _suite(source.path.removeprefix(BUILTIN))]
    found = matching_files(source.path, folder)
    if "*" not in source.path:
        return [(found[0], source)]
    return [(path, source.model_copy(update={"category": source.category or plain_name(path).stem})) for path in found]


def _suite(name: str) -> list[Path]:
    folder = Path(worthit.data.__file__).with_name("suites")
    suites = {path.stem: [path] for path in folder.glob("*.yaml")}
    for path in sorted(folder.glob("*/*.yaml")):
        suites.setdefault(path.parent.name, []).append(path)
    if name not in suites:
        raise InputError(f'"{BUILTIN}{name}" is not a built-in suite. {suggest(name, suites)}')
    return suites[name]


def _read(path: Path, source: TaskSource) -> list[Task]:
    columns = TaskColumns(source.columns, source.template)
    try:
        rows = read_rows(path, is_header=columns.is_header, encoding=source.encoding, hint=_ENCODING_HINT)
        if rows and not any(map(columns.has_opening, rows)):
            raise NoHeader(rows[0].place if len(rows) == 1 else path.name, rows[0].cells)
    except NoHeader as error:
        if columns.template:
            raise unknown_column(columns.template.names[0], error) from None
        chosen = source.columns.get("prompt")
        hint = (
            f'"columns" names "{chosen}".'
            if chosen
            else "Name a column prompt, input or question, or choose a column with tasks: {path: ..., columns:"
            " {prompt: NAME}}. For a production log, write tasks: {logs: ...}."
        )
        raise InputError(f"{error.source}: no prompt column. Columns found: {error.found}. {hint}") from None
    if not rows:
        raise InputError(f"{path.name}: has no tasks.")
    if missing := columns.missing(rows):
        found = NoHeader(path.name, rows[0].cells).found
        raise InputError(f'{path.name}: "columns" names "{missing[0]}", which no row has. Columns found: {found}.')
    defaults = {field: value for field in _DEFAULTS if (value := getattr(source, field)) not in (None, "", [])}
    given = [_filled_in(columns.fields(row), with_own_tests(defaults, row), source.user) for row in rows]
    given = list(map(with_structured_expected, given))
    key = AnswerKey(given)
    tasks = [
        validate(Task, fields, row.place, answer_key=key).found_at(row.place)
        for row, fields in zip(rows, given, strict=True)
    ]
    for warning in columns.warnings(rows):
        current_progress().warn(f"{path.name}: {warning}")
    return tasks


def _filled_in(fields: dict[str, Any], defaults: dict[str, Any], user: Mapping[Any, str]) -> dict[str, Any]:
    messages = fields["prompt"] if isinstance(fields["prompt"], list) else []
    if any(isinstance(one, dict) and str(one.get("role")).lower() in ("system", "developer") for one in messages):
        defaults = defaults | {"system": None}
    if isinstance(own := fields.get("user"), str | dict):
        fields = fields | {"user": {**user, **(own if isinstance(own, dict) else {"goal": own})}}
    return fields | {field: value for field, value in defaults.items() if fields.get(field) in (None, [])}
