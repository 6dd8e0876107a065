"""Results go to stdout or a file, and all else to stderr."""

import contextlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

import typer

from worthit.cli.hangup import discard_writes_after_hangup
from worthit.cli.progress import clear_progress, tell
from worthit.runtime.output_file import require_writable, writing
from worthit.spec.errors import InputError, Interrupted

if TYPE_CHECKING:
    from worthit.report.agents.comparison import Comparison
    from worthit.report.result import Printable
    from worthit.report.run.report import Report

UNEXPECTED, BAD_INPUT, STOPPED, GATE_FAILED = 1, 2, 3, 4

_STDOUT, _STDERR = 1, 2
_FORMATS_BY_ENDING = {".json": "json", ".md": "markdown"}
_ENDINGS = {"junit": ".xml"}

R = TypeVar("R", bound="Printable")


def format_for(format: str | None, output: Path | None, *others: str) -> str:
    """`others` are further formats that the command has, most of them named as their files end."""
    endings = _FORMATS_BY_ENDING | {_ENDINGS.get(name, f".{name}"): name for name in others}
    return format or endings.get(output.suffix.lower() if output else "", "table")


def emit(
    result: "Printable", format: str | None, output: Path | None, volume: int | None = None, full: bool = False
) -> None:
    """Only a report takes a `volume`, and has a summary to print unless `full`."""
    if volume:
        result = cast("Report", result).at_volume(volume)
    match format_for(format, output):
        case "json":
            text = result.to_json()
        case "markdown":
            text = result.to_markdown()
        case "junit":
            text = cast("Report", result).to_junit()
        case _:
            is_terminal = not output and sys.stdout.isatty()
            width = max(40, shutil.get_terminal_size().columns) if is_terminal else None
            text = result._text(width, full=full, bold=is_terminal)
    write(text, output)


def write(text: str, output: Path | None) -> None:
    if output:
        with writing(output) as draft:
            draft.write_text(text, "utf-8", newline="")
        tell(f"Wrote {output}.")
    else:
        encoding = sys.stdout.encoding or "utf-8"
        sys.stdout.write(text.encode(encoding, "replace").decode(encoding))
        sys.stdout.flush()


@contextlib.contextmanager
def prints_to_stderr() -> Iterator[None]:
    """While the user's code runs. Its child processes and the workers inherit the descriptor."""
    sys.stdout.flush()
    saved = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, _STDOUT)
        os.close(saved)
        discard_writes_after_hangup()


def spend_and_emit(
    work: Callable[[], R], format: str | None, output: Path | None, volume: int | None = None, full: bool = False
) -> R:
    """Prints what the work has to show, also when it is interrupted or its file can't be written."""
    if output:
        require_writable(output)
    is_interrupted = False
    try:
        with prints_to_stderr():
            result = work()
    except Interrupted as interruption:
        result, is_interrupted = cast(R, interruption.result), True
    finally:
        clear_progress()
    try:
        emit(result, format, output, volume, full)
    except InputError as error:
        tell(f"{error} The result follows on stdout.")
        emit(result, format_for(format, output), None, volume, full)
    if is_interrupted:
        raise typer.Exit(STOPPED)
    return result


def exit_by(*reports: "Report", strict: bool = False) -> None:
    """Repeats the warnings on stderr, where a log or a person sees them even if stdout goes to a file."""
    if not (sys.stdout.isatty() and sys.stderr.isatty()):
        for warning in dict.fromkeys(warning for report in reports for warning in report.warnings):
            tell(f"Warning: {warning}")
        for report in reports:
            if report.decision.reason == "waiting" and not sys.stdout.isatty():
                tell(f"Run {report.run_id} is waiting for its batches. {report.next_steps[0].in_words()}")
    if any(report.judging_status == "stopped" for report in reports):
        raise typer.Exit(STOPPED)
    require_publishable(*reports, strict=strict)


def require_publishable(*reports: "Report | Comparison", strict: bool) -> None:
    failed = [id for report in reports for id in report.checklist._failed()]
    if strict and failed:
        tell(f"--strict: these checks fail: {', '.join(dict.fromkeys(failed))}.")
        raise typer.Exit(GATE_FAILED)
