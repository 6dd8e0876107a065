"""The `init` command: a starter for each question that worthit answers."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import worthit
import worthit.data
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
  worthit init --for coding-agents   Does your AGENTS.md or CLAUDE.md help?"""


def init(
    file: Annotated[Path, Argument(metavar="[FILE]", help="Where to write the benchmark.")] = Path("benchmark.yaml"),
    question: Annotated[
        Literal["patterns", "prompts", "agent", "coding-agents"] | None,
        Option("--for", help="What you want to compare. The default is patterns."),
    ] = None,
) -> None:
    """Write a starter benchmark for patterns, prompts and models, your own agent, or coding agents."""
    if question == "coding-agents":
        _start_coding_agents()
        return
    if file.suffix.lower() not in (".yaml", ".yml") and not file.exists():
        raise InputError(f"{file}: the starter is YAML, so its name should end in .yaml.")
    starter = "starter.yaml" if question in (None, "patterns") else f"starter-{question}.yaml"
    agent = {file.with_name("my_agent.py"): "scaffold/my_agent.py"} if question == "agent" else {}
    _copy({file: f"benchmarks/{starter}"} | agent)
    tell(f"Add your models and tasks, and then see what it would cost: {command_line('run', file, '--dry-run')}")
    if not question:
        tell(_OTHERS)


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


def _copy(sources: dict[Path, str]) -> None:
    for file in filter(Path.exists, sources):
        raise InputError(f"{file} already exists, and was left as it is. Name another file or directory.")
    for file, source in sources.items():
        with writing(file) as draft:
            draft.write_bytes((DATA / source).read_bytes())
        tell(f"Wrote {file}.")
