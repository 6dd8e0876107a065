"""Commands that say what worthit understands, and call nothing."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import worthit
from worthit.cli import options
from worthit.cli.output import emit, prints_to_stderr, write
from worthit.cli.progress import tell


def tasks(
    file: Annotated[str, Argument(metavar="FILE", help="A task file, a benchmark file, or builtin:coordination.")],
    logs: Annotated[bool, Option("--logs", help="Read FILE as a production log.")] = False,
    encoding: options.Encoding = None,
    output: options.Output = None,
) -> None:
    """Print a task file as worthit reads it, with one JSON object per line."""
    from worthit.readers.benchmark_file import is_benchmark_file
    from worthit.readers.logs.tasks import load_logs
    from worthit.readers.prompt_files import with_prompt_files
    from worthit.readers.task_file import load_tasks
    from worthit.spec.figures import counted
    from worthit.spec.log_source import LogSource
    from worthit.spec.validation import validate

    summary = None
    if logs:
        logged = load_logs(validate(LogSource, {"logs": file, "encoding": encoding}, "The options"), Path())
        found, summary = list(logged), logged.summary
    elif not encoding and is_benchmark_file(Path(file)):
        with prints_to_stderr():
            benchmark = worthit.load_benchmark(file)
        found = with_prompt_files(benchmark, benchmark.folder).briefed_tasks()
        summary = benchmark.log_summary
    else:
        found = load_tasks({"path": file, "encoding": encoding}, Path())
    is_ascii = not output and (sys.stdout.encoding or "").lower() != "utf-8"
    write("".join(_line(_shown(task), is_ascii) for task in found), output)
    tell(summary.sentence if summary else f"{counted(len(found), 'task')}.")


def _line(task: dict[str, Any], is_ascii: bool) -> str:
    """Any script stays readable. Control codes and invisible characters are escaped."""
    line = json.dumps(task, ensure_ascii=is_ascii)
    return (
        line if line.isprintable() else "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in line)
    ) + "\n"


def _shown(task: "worthit.Task") -> dict[str, Any]:
    """A line is itself a valid task. The usual keys stand in every one."""
    usual = dict.fromkeys(("id", "category", "prompt", "system", "expected", "rubric")) | {"category": task.category}
    return usual | task.stored() | task.model_dump(mode="json", include={"rubric", "metadata"})


def patterns(format: options.Format = None, output: options.Output = None) -> None:
    """List the built-in patterns, with their options and calls."""
    from worthit.patterns import default_registry
    from worthit.report.registry.patterns import describe_patterns

    emit(describe_patterns(default_registry()), format, output)
