"""Runs a test command in a workspace, and finds out which tests passed."""

import json
import secrets
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from worthit.processes.commands import Ended
from worthit.spec.agents import runner_options
from worthit.spec.agents.manifest import Command
from worthit.spec.agents.runner_output import count_passed
from worthit.spec.agents.runner_reports import count_of, passed_in_file, passed_in_output
from worthit.stages.generate.environments.repository.report_files import ReportFiles
from worthit.stages.generate.environments.repository.workspace import Workspace


@dataclass(frozen=True)
class RunnerResult:
    ended: Ended
    passed: Counter[str]
    """By name. It is empty if the runner names no tests."""
    count: int


def run_plainly(workspace: Workspace, command: Command) -> RunnerResult:
    return _result(workspace, workspace.run(command), [])


def run_with_report(workspace: Workspace, command: Command, *, goes_on: bool = False) -> RunnerResult:
    """With `goes_on`, a test that fails or can't be imported doesn't keep the others from running."""
    files = ReportFiles(workspace.clone, workspace.tmp)
    stem = f"report-{secrets.token_hex(8)}"  # Nothing can have been put there beforehand.
    xml, jest = workspace.tmp / f"{stem}.xml", workspace.tmp / f"{stem}.json"
    scripts, given = _scripts(files, workspace.clone), workspace.variables.get("PYTEST_ADDOPTS", "")
    settings = files.read([workspace.clone / name for name in runner_options.PYTEST_SETTINGS])
    lines = [given, " ".join(command.args), scripts.get("test", "")]
    named = runner_options.own_reports(lines, [content.decode(errors="replace") for content in settings])
    own = [_on_the_host(workspace, path) for path in named]
    files.remove([*own, *files.of_build_tools()])

    # pytest writes only one report, and the user's script may read theirs.
    options = runner_options.pytest_options(given, None if own else str(workspace.inside(xml)), goes_on=goes_on)
    asking = runner_options.with_report(command, scripts, str(workspace.inside(jest)), goes_on=goes_on)
    ended = workspace.run(asking, {"PYTEST_ADDOPTS": options})
    if ended.code and not ended.cut_by and runner_options.refuses_report(ended.output):
        ended = workspace.run(command)
    return _result(workspace, ended, list(files.read([xml, jest, *own, *files.of_build_tools()])))


def _result(workspace: Workspace, ended: Ended, reports: list[bytes]) -> RunnerResult:
    readable = [names for names in map(passed_in_file, reports) if names is not None]
    names = [name for part in readable for name in part] if readable else passed_in_output(ended.stdout, ended.stderr)
    # Without a sandbox, each run has a folder of another name, and a test's name may contain a path.
    clone, folder = f"{workspace.inside(workspace.clone)}/", workspace.snapshot.folder.name
    # A command that starts its runner twice leaves only the last report, so the summaries can count more.
    count = max(count_of(names, ended.stdout), count_passed(ended.output))
    return RunnerResult(ended, Counter(name.replace(clone, "").replace(folder, "trial") for name in names), count)


def _on_the_host(workspace: Workspace, path: str) -> Path:
    clone = workspace.inside(workspace.clone)
    return workspace.clone / (Path(path).relative_to(clone) if Path(path).is_relative_to(clone) else path)


def _scripts(files: ReportFiles, clone: Path) -> dict[str, str]:
    try:
        scripts = json.loads(b"".join(files.read([clone / "package.json"])))["scripts"]
        return {name: script for name, script in scripts.items() if isinstance(script, str)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
