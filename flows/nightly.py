"""The flows that are deployed: the nightly sweep, and re-judging on demand. Their parameters are public."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prefect.artifacts import create_markdown_artifact
from prefect.states import Completed, Failed

from worthit.flows.against import Incomparable
from worthit.flows.overrides import Overrides
from worthit.flows.prefect.orchestration import as_flow
from worthit.flows.rejudge import Rejudging
from worthit.flows.sweep import finished_sweep
from worthit.readers.benchmark_file import load_benchmark
from worthit.report.diff import Diff, diff
from worthit.report.document import printable
from worthit.report.result import Printable
from worthit.report.run.report import Report
from worthit.runtime.context import RunContext
from worthit.spec.benchmark import Benchmark
from worthit.spec.digest import digest
from worthit.spec.errors import InputError
from worthit.spec.secrets import Secrets
from worthit.spec.workers import Workers
from worthit.warehouse.connection import Unavailable
from worthit.warehouse.history import last_full_sweep
from worthit.warehouse.journal import claim
from worthit.warehouse.lookup import find_judging
from worthit.warehouse.read_facts import read_setup
from worthit.warehouse.setup import Setup
from worthit.warehouse.store import open_history

NIGHTLY = "nightly"


@dataclass(frozen=True)
class _History:
    last_night: Setup | None
    notes: list[str]
    is_first_night: bool = False


@as_flow("nightly")
def nightly(benchmark: str, home: str, max_cost_usd: float | None = None, allow_unsandboxed: bool = False) -> Any:
    """Runs a benchmark file, and compares it with its last complete nightly run of a fixed size.

    It fails on a regression, on an early stop, and if the comparison can't be made.
    """
    try:
        defined, folder = nightly_benchmark(Path(benchmark), max_cost_usd), _absolute(home)
        with claim(folder, defined.name, "The nightly sweep", key=f"{NIGHTLY}-{digest(defined.name)}"):
            report, changes, history = _run_and_compare(defined, folder, Workers(allow_unsandboxed=allow_unsandboxed))
    except InputError as error:
        return _ending(str(error), has_failed=True)
    _publish(report, "scorecard", report.name)
    if changes:
        _publish(changes, "diff", report.name)
    headline = [f"Run {report.run_id}:", changes.headline if changes else report.headline]
    stop = [] if report.status == "complete" else [_stop_message(report)]
    has_passed = changes.comparable and not changes.regression if changes else history.is_first_night
    return _ending(*headline, *stop, *history.notes, has_failed=bool(stop) or not has_passed)


@as_flow("rejudge-on-demand")
def rejudge(
    home: str,
    run: str = "latest",
    judge_model: str | None = None,
    benchmark: str | None = None,
    max_cost_usd: float | None = None,
    promote: bool = False,
    allow_unsandboxed: bool = False,
) -> Any:
    """Scores a run's stored outputs again, as `worthit rejudge` does."""
    keys = {"judge_model": judge_model, "max_cost_usd": max_cost_usd}
    try:
        workers = Workers(allow_unsandboxed=allow_unsandboxed)
        overrides = Overrides(load_benchmark(benchmark) if benchmark else None, {}, keys, workers)
        report, _ = Rejudging(_absolute(home), run, overrides).run(promote=promote)
    except InputError as error:
        return _ending(str(error), has_failed=True)
    _publish(report, "rejudged", report.name)
    stop = [] if report.status == "complete" else [_stop_message(report)]
    return _ending(f"Judging {report.judging_id}:", report.headline, *stop, has_failed=bool(stop))


def nightly_benchmark(file: Path, max_cost_usd: float | None) -> Benchmark:
    loaded = load_benchmark(file)
    benchmark = loaded.changed("The options", max_cost_usd=max_cost_usd, tags=[*loaded.tags, NIGHTLY])
    if benchmark.max_cost_usd is None:
        raise InputError(f"{file.name}: a nightly run is unattended, so it needs a cost ceiling. Set `max_cost_usd`.")
    return benchmark


def _absolute(home: str) -> Path:
    if not Path(home).is_absolute():
        raise InputError(
            f'The home "{home}" has to be an absolute path: a worker may start each run in a new directory.'
        )
    return Path(home)


def _run_and_compare(benchmark: Benchmark, home: Path, workers: Workers) -> tuple[Report, Diff | None, _History]:
    history = _read_history(benchmark.name, home)
    with contextlib.ExitStack() as stack:
        context, report = _sweep(stack, benchmark, home, workers, history.last_night)
        if not history.last_night:
            return report, None, history
        if context.stop.signal:
            return (
                report,
                None,
                _History(None, ["The run was interrupted, so it was not compared with an earlier run."]),
            )
        with context.open_run() as store:
            return report, diff(history.last_night, read_setup(store, context.run_id, context.judging_id)), history


def _sweep(
    stack: contextlib.ExitStack, benchmark: Benchmark, home: Path, workers: Workers, earlier: Setup | None
) -> tuple[RunContext, Report]:
    """A night that stops early leaves too few scores for the next. So one with no earlier run runs in full."""
    if benchmark.until_clear and earlier:
        with contextlib.suppress(Incomparable):
            return stack.enter_context(finished_sweep(benchmark, home, workers, against=earlier))
    in_full = benchmark.changed("The options", until_clear=False, runs=benchmark.runs)
    return stack.enter_context(finished_sweep(in_full, home, workers))


def _read_history(name: str, home: Path) -> _History:
    try:
        with open_history(home) as store:
            if run_id := last_full_sweep(store, name, NIGHTLY):
                warnings = [
                    f"Warning: the run to compare with may not be the latest one. {note}" for note in store.notes
                ]
                return _History(read_setup(store, *find_judging(store, None, run_id)), warnings)
            for waiting in store.waiting_runs:  # It may be last night's.
                store.require_all_of(waiting)
            return _History(None, ["There is no earlier nightly run to compare with."], is_first_night=True)
    except Unavailable as error:
        return _History(
            None, [f"The run was not compared with an earlier run, because the history can't be read. {error}"]
        )


def _stop_message(report: Report) -> str:
    return f"It stopped early ({report.stop_reason}). {report.next_steps[0].in_words()}"


def _publish(result: Printable, what: str, name: str) -> None:
    """An artifact's key collects its versions night by night, and takes only lower-case letters, digits and dashes."""
    print(result, flush=True)
    plain = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in name.lower())
    create_markdown_artifact(result.to_markdown(), f"worthit-{plain[:100]}-{what}")


def _ending(*sentences: str, has_failed: bool) -> Any:
    message = printable(Secrets().mask_error(" ".join(sentences)))
    print(message, flush=True)
    return (Failed if has_failed else Completed)(message=message)
