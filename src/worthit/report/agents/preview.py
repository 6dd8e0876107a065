"""What an agent benchmark will do, for the user to say yes to."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from worthit.report.document import Block, Heading, Paragraph, Table, Verbatim
from worthit.report.result import Result
from worthit.spec import figures
from worthit.spec.agents.bench import Kind
from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.spec.part import Part
from worthit.stages.rank.reach import Reach

CAUTION = (
    "This runs the commands above on your machine, with your permissions, and may cost money. The clones are"
    " temporary, but they are not a security sandbox."
)
SANDBOXED_CAUTION = "This runs the commands above in a sandbox on your machine, and may cost money."
_PATHS_SHOWN = 20


class PreviewedConfiguration(Part):
    subject: str
    origin: str
    digest: str
    files: list[str]
    home: list[str]
    env: list[str]
    model: str | None
    effort: str | None
    budget_usd: float | None


class PreviewedTask(Part):
    id: str
    commands: dict[str, list[str]]
    """By subject."""
    verify: list[str]
    timeout_ms: int
    revision: str | None
    """Its own, if it has one."""
    setup: list[str] | None
    solution: list[str] | None
    """If it is a command. It is run in a clone of its own."""
    suite: list[str] | None
    hidden_files: list[str]


class Inherited(Part):
    env: list[str]
    auth_env: list[str]
    auth_files: list[str]
    registry_settings: list[str]


class Preview(Result):
    name: str
    kind: Kind
    repository: str
    revision: str
    runs: int
    task_runs: int
    until_clear: bool
    """If so, `task_runs` is the most that it takes."""
    configurations: list[PreviewedConfiguration]
    tasks: list[PreviewedTask]
    inherited: Inherited
    max_cost_usd: float | None
    min_runs: int
    max_cv: float
    jobs: int
    sandbox: bool
    sandbox_reads: list[str]
    """Beyond the system's own files."""
    exposed: list[str]
    """Where `sandbox.read` lets an agent find a solution."""
    is_offline: bool
    meter: bool
    judge_models: list[str]
    reach: Reach | None
    """None for one configuration."""
    warnings: list[str]
    problems: list[str]
    """The run can't start while there is a problem."""
    caution: str = CAUTION

    def _document(self) -> list[Block]:
        return list(_blocks(self))


def _blocks(preview: Preview) -> Iterator[Block]:
    yield Heading(f"Preview of {preview.name}")
    if preview.kind == "study":
        yield Paragraph(_size(preview), is_key=True)
    yield Verbatim(f"{preview.repository}\n{preview.revision}", "Repository and revision")
    for task in preview.tasks:
        commands = {subject: shlex.join(command) for subject, command in task.commands.items()}
        lines = [f"run ({subject}): {command}" for subject, command in commands.items()]
        lines = [f"run: {command}" for command in {*commands.values()}] if len({*commands.values()}) == 1 else lines
        label = f"Task {task.id}, at most {figures.duration(task.timeout_ms)}"
        before = [task.revision and f"revision: {task.revision}", task.setup and f"setup: {shlex.join(task.setup)}"]
        after = [task.hidden_files and f"hidden: {_some(task.hidden_files)}", f"verify: {shlex.join(task.verify)}"]
        after += [f"suite: {shlex.join(task.suite)}"] if task.suite else []
        after += [f"solution: {shlex.join(task.solution)}"] if task.solution else []
        yield Verbatim("\n".join(str(line) for line in [*before, *lines, *after] if line), label)
    sides = preview.configurations
    rows = {
        "from": [side.origin for side in sides],
        "digest": [side.digest for side in sides],
        "files in the clone": [_some(side.files) for side in sides],
        "files in the home": [_some(side.home) for side in sides],
        "variables set": [_some(side.env) for side in sides],
        "model": [side.model or "not set" for side in sides],
        "effort": [side.effort or "not set" for side in sides],
        "budget per trial": [figures.usd(side.budget_usd) if side.budget_usd else "not set" for side in sides],
    }
    subjects = [side.subject for side in sides]
    yield Table(["configuration", *subjects], [[name, *cells] for name, cells in rows.items()], prose=tuple(subjects))
    credentials = ", ".join([*preview.inherited.auth_env, *preview.inherited.auth_files]) or "none"
    yield Paragraph(f"Credentials passed in: {credentials}. Also inherited: {', '.join(preview.inherited.env)}.")
    if settings := preview.inherited.registry_settings:
        yield Paragraph(f"Registry settings passed in: {', '.join(settings)}. Only setup gets the logins in them.")
    if preview.sandbox:
        yield from _sandbox(preview)
    if preview.meter:
        yield Paragraph("Model calls go through worthit's proxy. The providers' keys and logins are not passed in.")
    if preview.judge_models:
        yield Paragraph(f"Diffs are sent to {figures.listed(preview.judge_models)}, to be judged by the rubrics.")
    yield Paragraph(_size(preview))
    if preview.reach:
        yield Paragraph(_reach(preview, preview.reach))
    yield from (Paragraph(f"Warning: {warning}") for warning in preview.warnings)
    yield from (Paragraph(f"Can't start: {problem}") for problem in preview.problems)
    yield Paragraph(preview.caution, is_key=True)


def _sandbox(preview: Preview) -> Iterator[Block]:
    names: dict[str, list[str]] = {}
    for path in map(Path, preview.sandbox_reads):
        is_in_home = path.parent.is_relative_to(Path.home()) and Path.home() != Path("/")
        folder = Path("~") / path.parent.relative_to(Path.home()) if is_in_home else path.parent
        names.setdefault(str(folder).rstrip("/"), []).append(path.name)
    lines = [f"{folder}/{own[0]}" if len(own) == 1 else f"{folder}/{{{_some(own)}}}" for folder, own in names.items()]
    yield Verbatim("\n".join(["the system's programs, libraries and certificates", *lines]), "The sandbox can read")
    network = (
        "Setup has the network, and the agent reaches only the proxy." if preview.is_offline else "The network is open."
    )
    hidden = "The rest of your home, your repository and the solutions are hidden."
    if preview.exposed:
        hidden = f"Warning: `sandbox.read` shows {_some(preview.exposed)}, where an agent can find the solutions."
    yield Paragraph(f"{hidden} Nothing outside a trial can be changed. {network}")


def _size(preview: Preview) -> str:
    sizes = {"task": len(preview.tasks), "repetition": preview.runs, "configuration": len(preview.configurations)}
    factors = " × ".join(counted(size, word) for word, size in sizes.items())
    pace = "one at a time" if preview.jobs == 1 else f"{preview.jobs} at a time"
    ceiling = f"a ceiling of {figures.usd(preview.max_cost_usd)}" if preview.max_cost_usd else "no cost ceiling"
    size = f"{counted(preview.task_runs, 'trial')} ({factors}), {pace}, with {ceiling}."
    if preview.until_clear:
        return f"At most {size} Each configuration stops once its verdict is clear."
    spread = f" and a duration spread of at most {preview.max_cv:g}" * (preview.kind != "study")
    return f"{size} The checklist asks for {counted(preview.min_runs, 'repetition')}{spread}."


def _reach(preview: Preview, reach: Reach) -> str:
    tasks = counted(reach.groups, "task" if reach.groups == len(preview.tasks) else "distinct task")
    if reach.groups < reach.tasks_for_any_verdict:
        rest = "It can still show which side does better on them." if reach.can_differ_on_these_tasks else ""
        return (
            f"With {tasks}, no difference in success, however large, can be shown to hold beyond them. That takes at"
            f" least {reach.tasks_for_any_verdict:,} tasks. {rest or 'Even on them, any difference may be chance.'}"
        )
    if reach.smallest_difference is None:
        size = "a difference in success can be shown only if one side passes about all, and the other about none"
    else:
        size = (
            "the smallest difference in success that is likely to be shown is about"
            f" {figures.rounded_up(reach.smallest_difference)}, or more if results are noisy"
        )
    return f"With {tasks}, {size}.{' With --until-clear it takes a larger one.' * preview.until_clear}"


def _some(names: list[str]) -> str:
    return first_few(names, _PATHS_SHOWN) or "none"
