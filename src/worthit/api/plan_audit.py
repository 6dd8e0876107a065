"""How much more data a verdict needs, and how far to trust the judge."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from worthit.flows.audit.people import PeopleAudit
from worthit.flows.sharing import pushing
from worthit.readers.benchmark_file import load_benchmark
from worthit.report.audit import Audit
from worthit.report.plan import Plan
from worthit.report.plan.build import build_plan
from worthit.spec.benchmark import Benchmark
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError
from worthit.warehouse.lookup import find_judging, find_run
from worthit.warehouse.store import open_history

MAX_SAMPLE = 2000


def plan(
    run: str = "latest", *, detect: float = 0.05, power: float = 0.8, judging: str | None = None, home: Home = None
) -> Plan:
    """Estimates the tasks, repetitions and cost needed to find a true difference of `detect` with the given `power`."""
    with open_history(home_folder(home)) as store:
        return build_plan(store, *find_judging(store, judging, find_run(store, run)), detect, power)


def audit(
    run: str = "latest",
    *,
    judging: str | None = None,
    sample: int = 40,
    max_cost_usd: float | None = None,
    dry_run: bool = False,
    sheet: str | Path | None = None,
    labels: str | Path | None = None,
    random_sample: bool = False,
    agreement: bool = False,
    encoding: str | None = None,
    benchmark: Benchmark | str | Path | None = None,
    models: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    remote: str | Path | None = None,
    home: Home = None,
) -> Audit:
    """Probes a run's judge on `sample` of its stored outputs. The result is added to the run's checklist.

    `sheet` writes random tasks out for a person to mark. `labels` stores those marks, or a team's own scores, which
    correct the report's figures only with `random_sample`. `agreement` ranks the run's judgings by the stored labels.
    None of these calls a model.
    """
    if dry_run + (sheet is not None) + (labels is not None) + agreement > 1:
        raise InputError("Give only one of --dry-run, --sheet, --labels and --agreement. None of them calls a model.")
    if random_sample and labels is None:
        raise InputError("--random-sample says how the tasks in a file were chosen, so it needs --labels FILE.")
    if not 1 <= sample <= MAX_SAMPLE:
        raise InputError(f"sample is {sample}, but must be a number of outputs from 1 to {MAX_SAMPLE:,}.")
    loaded = load_benchmark(benchmark) if isinstance(benchmark, str | Path) else benchmark
    folder = home_folder(home)
    if sheet is not None:
        return PeopleAudit(folder, run, judging).sheet(Path(sheet), sample)
    if labels is not None or agreement:
        people = PeopleAudit(folder, run, judging)
        with pushing(folder, remote, loaded):
            return people.agreement() if labels is None else people.load(Path(labels), encoding, random_sample)
    from worthit.flows.audit.auditing import Auditing
    from worthit.flows.overrides import Overrides

    overrides = Overrides(loaded, models or {}, {"max_cost_usd": max_cost_usd, "concurrency": concurrency})
    auditing = Auditing(folder, run, judging, sample, overrides)
    if dry_run:
        return auditing.dry_run()
    with pushing(folder, remote, loaded):
        return auditing.probe()
