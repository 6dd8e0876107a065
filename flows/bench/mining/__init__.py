"""Makes tasks of a repository's commits. The manifest grows task by task, so that an interruption loses one at most."""

import contextlib
import json
import os
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from worthit.flows.bench.mining.ledger import Ledger
from worthit.flows.bench.validation import Validator
from worthit.processes.git import commit_of, paths_among, repository_of
from worthit.readers.changes import History, is_huge
from worthit.readers.configurations import load_project
from worthit.readers.document import read_document
from worthit.readers.manifest import require_json, suite_of, write_manifest
from worthit.report.agents.mining import CHECK_THE_COMMAND, Checked, Flaw, Mined
from worthit.runtime.output_file import require_writable
from worthit.runtime.progress import current_progress
from worthit.runtime.stop import Stop
from worthit.spec.agents.manifest import Command, Manifest, Suite, agent_named
from worthit.spec.agents.mining import PYTHON_PROJECT_FILES, TESTS, Change, MiningOptions
from worthit.spec.agents.prompts import doubts_about, without_people
from worthit.spec.agents.runner_output import is_import_error
from worthit.spec.errors import Incomplete, InputError, Interrupted
from worthit.spec.figures import excerpt
from worthit.spec.validation import validate

if TYPE_CHECKING:
    from worthit.flows.bench.mining.writer import Writer

_ID_LENGTH = 10
_PROMPT_CHARACTERS = 20_000
_DROPS_BEFORE_A_HINT = 5


class Mining:
    def __init__(self, file: Path, folder: Path, options: MiningOptions, home: Path) -> None:
        require_json(file)
        require_writable(file)
        self._file, self._options, self._stop = file, options, Stop()
        self._repository = repository = repository_of(folder, "--repo")
        head = commit_of(repository, "HEAD", "--repo")
        self._history = History(repository, head, options.since, options.test_globs)
        self._top = {
            "version": 1,
            "repo": os.path.relpath(repository, file.absolute().parent.resolve()),
            "revision": head,
            "agent": agent_named(options.agent),
        }
        # A task with these commands finds a mistake in them before the first commit is tried.
        commands = options.task_for(Change("", "", [], [], frozenset(), 0))
        suite = commands.pop("suite", commands["verify"])
        sample = {"id": "sample", "prompt": "sample", **commands}
        samples = [sample, sample | {"id": "suite", "verify": suite}]
        validate(Manifest, self._top | {"tasks": samples}, "The options")
        self._validator = Validator(self._suite_of(*samples), self._stop, home, sandbox=options.sandbox)
        self._ledger = Ledger.open(home, file, repository, options)
        self._home = home
        self._writer: Writer | None = None
        self._has_installed = False

    def run(self) -> Mined:
        if not self._options.writer:
            return self._mined()
        from worthit.flows.bench.mining.writer import open_writer  # Mining without one is spared litellm's import.

        project = load_project(self._repository)
        with open_writer(self._options, project, self._ledger, self._home, self._stop) as self._writer:
            return self._mined()

    def _mined(self) -> Mined:
        started, ledger, stop_message = time.perf_counter(), self._ledger, None
        try:
            with self._stop.on_signals(), contextlib.closing(self._validator):
                self._mine()
        except (Incomplete, InputError) as error:
            if isinstance(error, InputError) and not self._stop.signal:
                raise
            stop_message = self._stop.message or str(error)
        tasks = self._manifest()["tasks"]
        if not tasks and not stop_message:
            ledger.delete()  # The cause is probably outside the repository, and the next try should start again.
        mined = Mined(
            file=str(self._file),
            commits=self._history.commits_read,
            tasks=[str(task["id"]) for task in tasks],
            flagged=[str(task["id"]) for task in tasks if task.get("note")],
            without_suite=[str(task["id"]) for task in tasks if self._wants_suite and not task.get("suite")],
            dropped=ledger.dropped,
            writer_cost_usd=self._writer.cost_usd if self._writer else None,
            duration_ms=(time.perf_counter() - started) * 1000,
            stop_message=stop_message,
        )
        if self._stop.signal:
            raise Interrupted(mined)
        return mined

    def _mine(self) -> None:
        tasks, limit = self._manifest()["tasks"], self._options.limit
        seen = {*(checked.id for checked in self._ledger.checked), *(task["id"] for task in tasks)}
        changes = (change for change in self._history.changes() if change.commit[:_ID_LENGTH] not in seen)
        while len(tasks) < limit and (change := next(changes, None)):
            if self._stop.reason:
                raise Incomplete
            checked = self._try(change)
            self._ledger.add(checked)
            tasks = self._manifest()["tasks"]
            outcome = f"dropped. {checked._sentence()}" if checked.flaw else f"kept. {tasks[-1].get('note', '')}"
            current_progress().note(f"[{len(tasks)} of {limit}] {checked.id} {outcome}".strip())
            suspects = [each for each in self._ledger.checked if each._may_be_the_commands_fault]
            if not tasks and suspects[_DROPS_BEFORE_A_HINT - 1 :] == [checked]:  # A long history would take hours.
                current_progress().note(f"No candidate commit has become a task yet. {CHECK_THE_COMMAND}")

    def _try(self, change: Change) -> Checked:
        id = change.commit[:_ID_LENGTH]
        if flaw := self._plain_flaw(change):
            return Checked(id=id, flaw=flaw)
        code, tests = (self._history.patch(change, paths) for paths in (change.code, change.tests))
        message = without_people(self._history.message(change)[:_PROMPT_CHARACTERS], self._people, code + tests)
        if self._writer:
            self._writer.require_money()
        elif not message:
            return Checked(id=id, flaw="no-message")
        task = {"id": id, "prompt": message or id, **self._options.task_for(change)}
        checked = self._check(task)
        if self._may_need_installing(change, checked):
            task, checked = self._with_install(task, checked)
        if problem := self._suite_problem(task, checked):
            current_progress().note(f'{id} gets no "suite". With the solution: {problem}')
            del task["suite"]
            checked = checked.model_copy(update={"flaw": None, "output": ""})
        if not checked.flaw:
            self._keep(task | ({"minPassed": checked.tests_passed} if checked.tests_passed else {}), code, tests)
        return checked

    def _check(self, task: dict[str, Any]) -> Checked:
        return self._validator.check(self._suite_of(task).tasks[task["id"]], times=2)

    def _may_need_installing(self, change: Change, checked: Checked) -> bool:
        """An install may generate a module, such as _version.py, or the metadata that a package reads."""
        if self._options.setup or checked.flaw != "fails-after" or not is_import_error(checked.output):
            return False
        return bool(paths_among(self._repository, change.parent, PYTHON_PROJECT_FILES))

    def _with_install(self, task: dict[str, Any], without: Checked) -> tuple[dict[str, Any], Checked]:
        setup = self._options.install_command()
        checked = self._check(task | {"setup": setup})
        if checked.flaw == "setup":
            output = f"{without.output}. `{Command(**setup)}` was tried as setup. {checked.output}"
            return task, without.model_copy(update={"output": output, "log": checked.log})
        if checked.flaw in (None, "no-suite") and not self._has_installed:
            self._has_installed = True
            current_progress().note(
                f"The tests need the project to be installed ({without.output}). Tasks that do get the setup"
                f" `{Command(**setup)}`."
            )
        return task | {"setup": setup}, checked

    def _suite_problem(self, task: dict[str, Any], checked: Checked) -> str | None:
        """The task is still worth keeping."""
        if checked.flaw == "no-suite":
            return excerpt(checked.output, 300)
        is_ours = "suite" in task and self._options.suite is True
        if is_ours and checked.tests_passed and not checked.suite_passed:
            return f"Without {TESTS}, --test finds no tests."
        return None

    @property
    def _wants_suite(self) -> bool:
        options = self._options
        return TESTS in options.test if options.suite is True else bool(options.suite)

    def _keep(self, task: dict[str, Any], code: str, tests: str) -> None:
        prompt, doubts = task["prompt"], []
        if self._writer:
            written = self._writer.write(prompt, code, tests).replace("\0", "")[:_PROMPT_CHARACTERS]
            if written := without_people(written, self._people, code + tests):
                prompt = written
            else:
                doubts.append("The writer gave no prompt, so this is the commit's message.")
        doubts += doubts_about(prompt, code, tests)
        manifest = self._manifest()
        manifest["tasks"].append(task | {"prompt": prompt} | ({"note": " ".join(doubts)} if doubts else {}))
        write_manifest(manifest, self._file)

    def _plain_flaw(self, change: Change) -> Flaw | None:
        if is_huge(change):
            return "huge"
        if TESTS in self._options.test and not self._options.arguments_for(change):
            return "no-tests"
        return "revert" if self._history.restores_old_code(change) else None

    def _suite_of(self, *tasks: dict[str, Any]) -> Suite:
        """With the repository's full path, since the manifest's folder may not exist yet."""
        return suite_of(self._top | {"repo": str(self._repository), "tasks": list(tasks)}, self._file)

    @cached_property
    def _people(self) -> set[str]:
        return self._history.people()

    def _manifest(self) -> dict[str, Any]:
        """It is read each time, so that edits to it are kept."""
        if not self._file.exists():
            return self._top | {"tasks": []}
        validate(Manifest, read_document(self._file), str(self._file))
        return dict(json.loads(self._file.read_text("utf-8-sig")))
