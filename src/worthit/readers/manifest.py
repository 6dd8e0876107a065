"""Reads a manifest, finds its repository, and pins its revision and its verifiers."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any

from worthit.processes.git import commit_of, files_at, is_ancestor, repository_of
from worthit.readers.agent_files import read_files
from worthit.readers.document import read_document
from worthit.runtime.output_file import writing
from worthit.spec.agents.configuration import Files
from worthit.spec.agents.manifest import AgentTask, Manifest, Suite, expanded
from worthit.spec.benchmark import Benchmark
from worthit.spec.digest import digest
from worthit.spec.errors import InputError
from worthit.spec.validation import place, validate


def load_suite(file: Path) -> Suite:
    return suite_of(read_document(file), file)


def suite_of(data: Any, file: Path) -> Suite:
    manifest = validate(Manifest, data, str(file))
    tasks: dict[str, AgentTask] = {}
    for number, task in enumerate(manifest.tasks):
        where = place(str(file), data, ["tasks", number])
        if task.id in tasks:
            raise InputError(f'{where}: "{task.id}" is already the id of another task. Give each task its own id.')
        if task.prompt and not manifest.agent:
            raise InputError(f'{where}: a task with a "prompt" needs an "agent" at the top of the manifest.')
        tasks[task.id] = task
    folder = file.absolute().parent.resolve()
    repository = repository_of(folder / expanded(manifest.repo), place(str(file), data, ["repo"]))
    commit = commit_of(repository, manifest.revision, place(str(file), data, ["revision"]))
    for number, task in enumerate(manifest.tasks):
        tasks[task.id] = _pinned(task, repository, commit, place(str(file), data, ["tasks", number]))
    verifiers = {id: _verifier_digest(task, folder) for id, task in tasks.items()}
    return Suite(folder / file.name, repository, commit, manifest.agent, tasks, verifiers)


def require_json(file: Path) -> None:
    if file.suffix.lower() != ".json":
        raise InputError(f"{file}: a manifest is JSON, so its name should end in .json.")


def write_manifest(manifest: dict[str, Any], file: Path) -> None:
    with writing(file) as draft:
        draft.write_text(json.dumps(manifest, indent=2, ensure_ascii=False) + "\n", "utf-8")


def rubrics_in(file: Path) -> Benchmark | None:
    """A manifest's rubrics, in the form that a re-judging takes them. None if the file is no manifest."""
    data = read_document(file) if file.suffix.lower() in (".json", ".yaml", ".yml") else None
    if not (isinstance(data, dict) and "repo" in data):
        return None
    tasks = validate(Manifest, data, str(file)).tasks
    graded = [{"id": task.id, "prompt": task.prompt or str(task.masked().run), "rubric": task.rubric} for task in tasks]
    return validate(Benchmark, {"tasks": graded}, str(file))


def hidden_files(suite: Suite, task: AgentTask) -> Files:
    if isinstance(task.files, list):
        return files_at(suite.repository, str(task.solution), task.files)
    return _mapped_files(task, suite.folder)


def verifier_problem(suite: Suite, task_id: str) -> str | None:
    with contextlib.suppress(InputError):
        if _verifier_digest(suite.tasks[task_id], suite.folder) == suite.verifier_digests[task_id]:
            return None
    return f"A verifier's file in {suite.folder} was changed or deleted since the preview. Restore it."


def _pinned(task: AgentTask, repository: Path, commit: str, where: str) -> AgentTask:
    given = {key: value for key in ("revision", "solution") if isinstance(value := getattr(task, key), str)}
    commits = {key: commit_of(repository, value, f"{where}.{key}") for key, value in given.items()}
    if "solution" in commits and is_ancestor(repository, commits["solution"], of=commits.get("revision", commit)):
        raise InputError(
            f"{where}.solution: this commit is in the history that the agent gets. Give the task an earlier"
            ' "revision", such as the commit\'s parent.'
        )
    return task.model_copy(update=commits)


def _mapped_files(task: AgentTask, folder: Path) -> Files:
    sources = task.files.items() if isinstance(task.files, dict) else ()
    return read_files({path: folder / expanded(source) for path, source in sources}, f'The files of "{task.id}"')


def _verifier_digest(task: AgentTask, folder: Path) -> str:
    """Of the command, of the files that it, setup and the suite name beside the manifest, and of the hidden files."""
    commands = (task.verify, task.setup, task.suite)
    named = [path for command in commands if command for path in command.named_files(folder)]
    digests: list[Any] = [_file_digest(path) for path in named]
    digests += [[path, hashlib.sha256(file.content).hexdigest()] for path, file in _mapped_files(task, folder).items()]
    return digest([task.verify.command, *task.verify.args], digests)


def _file_digest(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
    except OSError:
        return None
