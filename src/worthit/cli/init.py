"""The `init` command: a starter for each question that worthit answers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import worthit
import worthit.data
from worthit.cli import options
from worthit.cli.progress import tell
from worthit.runtime.output_file import writing
from worthit.spec.command_line import command_line
from worthit.spec.errors import InputError

DATA = Path(worthit.data.__file__).parent
_OTHERS = """
There is a starter for each of four questions:

  worthit init --for patterns        Is debate, a supervisor or another pattern worth it?
  worthit init --for prompts         Is the longer prompt, the higher effort or the bigger model worth it?
  worthit init --for agent           Is your own agent worth it?
  worthit init --for coding-agents   Does your AGENTS.md or CLAUDE.md help?

If you have logs of your traffic, start from those: worthit init --from-logs FILE"""


def init(
    file: Annotated[Path, Argument(metavar="[FILE]", help="Where to write the benchmark.")] = Path("benchmark.yaml"),
    question: Annotated[
        Literal["patterns", "prompts", "agent", "coding-agents"] | None,
        Option("--for", help="What you want to compare. The default is patterns."),
    ] = None,
    from_logs: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Take the tasks and the baseline from this production log. Can be repeated."),
    ] = None,
    encoding: options.Encoding = None,
) -> None:
    """Write a starter benchmark for patterns, prompts and models, your own agent, coding agents, or your logs."""
    if from_logs and question:
        raise InputError("--from-logs and --for each choose the starter. Give only one.")
    if question == "coding-agents":
        _start_coding_agents()
        return
    if file.suffix.lower() not in (".yaml", ".yml") and not file.exists():
        raise InputError(f"{file}: the starter is YAML, so its name should end in .yaml.")
    if from_logs:
        _start_from_logs(file, from_logs, encoding)
        return
    starter = "starter.yaml" if question in (None, "patterns") else f"starter-{question}.yaml"
    agent = {file.with_name("my_agent.py"): "scaffold/my_agent.py"} if question == "agent" else {}
    _copy({file: f"benchmarks/{starter}"} | agent)
    tell(f"Add your models and tasks, and then see what it would cost: {command_line('run', file, '--dry-run')}")
    if not question:
        tell(_OTHERS)


def _start_from_logs(file: Path, logs: list[Path], encoding: str | None) -> None:
    from worthit.api.log_starter import starter_for

    _require_new([file])
    text, tasks = starter_for(logs, file.parent, encoding)
    with writing(file) as draft:
        draft.write_text(text, "utf-8")
    tell(f"Wrote {file}. {tasks.summary.sentence}")
    tell(f"To see what it would cost, and who would receive the data: {command_line('run', file, '--dry-run')}")


def _start_coding_agents() -> None:
    from worthit.processes.git import repository_of

    project = repository_of(Path(), "The current directory") / "worthit.yaml"
    manifest, verifier = worthit.bench_scaffold()
    tell(f"Wrote {manifest} and {verifier}.")
    if project.exists():
        tell(f"{project} was left as it is.")
    else:
        _copy({project: "scaffold/profiles.yaml"})
    study = command_line("bench", "run", "--config", "bare", "--config", "current", "--dry-run")
    tell(f"To see what would run: {study}")


def _require_new(files: Iterable[Path]) -> None:
    for file in filter(Path.exists, files):
        raise InputError(f"{file} already exists, and was left as it is. Name another file or directory.")


def _copy(sources: dict[Path, str]) -> None:
    _require_new(sources)
    for file, source in sources.items():
        with writing(file) as draft:
            draft.write_bytes((DATA / source).read_bytes())
        tell(f"Wrote {file}.")
