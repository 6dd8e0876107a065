"""The flows that are deployed: the nightly sweep, and re-judging on demand. Their parameters are public."""

from pathlib import Path
from typing import Any, cast

from prefect.artifacts import create_markdown_artifact
from prefect.states import Completed, Failed

from worthit.flows.against import NIGHTLY, for_a_new_run
from worthit.flows.overrides import Overrides
from worthit.flows.prefect.orchestration import as_flow
from worthit.flows.rejudge import Rejudging
from worthit.flows.sharing import pushing, remote_for
from worthit.flows.sweep import run_sweep
from worthit.readers.benchmark_file import load_benchmark
from worthit.report.document import printable
from worthit.report.result import Printable
from worthit.report.run.next_steps import ACCEPTING
from worthit.report.run.report import Report
from worthit.spec.benchmark import Benchmark
from worthit.spec.digest import digest
from worthit.spec.environment import home_folder
from worthit.spec.errors import InputError, Interrupted
from worthit.spec.secrets import Secrets
from worthit.spec.workers import Workers
from worthit.warehouse.journal import claim


@as_flow("nightly")
def nightly(benchmark: str, home: str, max_cost_usd: float | None = None, allow_unsandboxed: bool = False) -> Any:
    """Runs a benchmark file, and holds it against its accepted reference.

    It fails on a regression, on an early stop, and if the comparison can't be made.
    """
    try:
        defined, folder = nightly_benchmark(Path(benchmark), max_cost_usd), _absolute(home)
        with claim(folder, defined.name, "The nightly sweep", key=f"{NIGHTLY}-{digest(defined.name)}"):
            remote = remote_for(None, defined)
            against = for_a_new_run(folder, defined, remote)
            report = run_sweep(defined, folder, Workers(allow_unsandboxed=allow_unsandboxed), None, against, remote)
    except Interrupted as interruption:
        report = cast(Report, interruption.result)
    except InputError as error:
        return _ending(str(error), has_failed=True)
    _publish(report.model_copy(update={"gate": None}), "scorecard", report.name, printed=report)
    stop = [] if report.status == "complete" else [_stop_message(report)]
    if not (gate := report.gate):
        first = "There is no earlier nightly run to compare with."
        return _ending(f"Run {report.run_id}:", report.headline, *stop, first, has_failed=bool(stop))
    _publish(gate.without_prompts(), "diff", report.name, printed=gate)
    has_failed = bool(stop) or gate.outcome != "passed"
    notes = [f"Warning: {warning}" for warning in gate.warnings]
    notes += [step.in_words() for step in report.next_steps if step.purpose == ACCEPTING]
    return _ending(f"Run {report.run_id}:", gate.headline, *stop, *notes, has_failed=has_failed)


@as_flow("rejudge-on-demand")
def rejudge(
    home: str,
    run: str = "latest",
    judge_model: str | None = None,
    benchmark: str | None = None,
    max_cost_usd: float | None = None,
    promote: bool = False,
    allow_unsandboxed: bool = False,
    batch: bool | None = None,
) -> Any:
    """Scores a run's stored outputs again, as `worthit rejudge` does."""
    keys = {"judge_model": judge_model, "max_cost_usd": max_cost_usd, "batch": batch, "wait": True}
    try:
        workers = Workers(allow_unsandboxed=allow_unsandboxed)
        overrides = Overrides(load_benchmark(benchmark) if benchmark else None, {}, keys, workers)
        with pushing(_absolute(home), None, overrides.benchmark):
            report = Rejudging(_absolute(home), run, overrides).run(promote=promote)
    except InputError as error:
        return _ending(str(error), has_failed=True)
    _publish(report, "rejudged", report.name)
    stop = [] if report.judging_status == "complete" else [_stop_message(report)]
    return _ending(f"Judging {report.judging_id}:", report.headline, *stop, has_failed=bool(stop))


def nightly_benchmark(file: Path, max_cost_usd: float | None) -> Benchmark:
    loaded = load_benchmark(file)
    # Nothing would come back to collect its batches, so it waits for them.
    benchmark = loaded.changed("The options", max_cost_usd=max_cost_usd, tags=[*loaded.tags, NIGHTLY], wait=True)
    if benchmark.max_cost_usd is None:
        raise InputError(f"{file.name}: a nightly run is unattended, so it needs a cost ceiling. Set `max_cost_usd`.")
    return benchmark


def _absolute(home: str) -> Path:
    home_folder(home)  # It refuses a URL.
    if not Path(home).is_absolute():
        raise InputError(
            f'The home "{home}" has to be an absolute path: a worker may start each run in a new directory.'
        )
    return Path(home)


def _stop_message(report: Report) -> str:
    return f"It stopped early ({report.stop_reason}). {report.next_steps[0].in_words()}"


def _publish(result: Printable, what: str, name: str, printed: Printable | None = None) -> None:
    """An artifact's key collects its versions night by night, and takes only lower-case letters, digits and dashes."""
    print(printed or result, flush=True)
    plain = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in name.lower())
    create_markdown_artifact(result.to_markdown(), f"worthit-{plain[:100]}-{what}")


def _ending(*sentences: str, has_failed: bool) -> Any:
    message = printable(Secrets().mask_error(" ".join(sentences)))
    print(message, flush=True)
    return (Failed if has_failed else Completed)(message=message)
