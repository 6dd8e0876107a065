"""Agent benchmarks: does this coding-agent configuration help?"""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, overload

from worthit.flows.prefect import server
from worthit.processes.sandbox import is_used
from worthit.readers.agent_bench import define_bench
from worthit.readers.configurations import Catalogue
from worthit.readers.manifest import load_suite
from worthit.spec.agents.bench import DEFAULT_MAX_CV, AgentBench, AgentSettings, Kind
from worthit.spec.agents.project import CURRENT
from worthit.spec.benchmark import DEFAULT_MIN_RUNS
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError
from worthit.spec.validation import as_list, validate

if TYPE_CHECKING:
    from worthit.report.agents.comparison import Comparison
    from worthit.report.agents.preview import Preview
    from worthit.report.agents.run import AgentReport
    from worthit.report.run.report import Report

DEFAULT_MANIFEST = Path("bench", "tasks.json")
ARENA_RUNS = 3


@overload
def bench_run(tasks: str | Path = ..., *, config: str = ..., home: Home = None, **options: Any) -> "AgentReport": ...
@overload
def bench_run(tasks: str | Path = ..., *, config: list[str], home: Home = None, **options: Any) -> "Report": ...
def bench_run(
    tasks: str | Path = DEFAULT_MANIFEST, *, config: str | list[str] = CURRENT, home: Home = None, **options: Any
) -> "Report":
    """Runs one configuration on a manifest's tasks, or compares several with the first.

    It does not ask for confirmation.
    The options are `name`, `runs`, `model`, `effort`, `budget_usd`, `max_cost_usd`, `min_runs`, `max_cv`, `tags`,
    `jobs`, `meter`, `judge_model`, `judge_instructions`, `models` and `remote`. With several configurations, there are
    also `until_clear`, `order_seed` and `gate`.
    Commands run in a sandbox. Where there is none, the run needs `allow_unsandboxed=True` or `sandbox=False`.
    """
    return _run(tasks, as_list(config), home, **options)


def bench_arena(
    tasks: str | Path = DEFAULT_MANIFEST, *, left: str, right: str, home: Home = None, **options: Any
) -> "AgentReport":
    """Runs two configurations in alternating repetitions, and names the winner. It takes the options of `bench_run`."""
    return cast("AgentReport", _run(tasks, [left, right], home, is_arena=True, **options))


def bench_ablate(
    tasks: str | Path = DEFAULT_MANIFEST,
    *,
    config: str = CURRENT,
    file: str | None = None,
    home: Home = None,
    **options: Any,
) -> "Report":
    """Runs a configuration, and one variant per instruction section that omits it. Takes `bench_run`'s options."""
    return _run(tasks, [config], home, ablate=file or "", **options)


def _run(
    tasks: str | Path, configurations: Sequence[str], home: Home, remote: str | Path | None = None, **options: Any
) -> "Report":
    return prepare(tasks, configurations, **options).start(home, remote)


def bench_compare(
    left: str, right: str, *, min_runs: int = DEFAULT_MIN_RUNS, max_cv: float = DEFAULT_MAX_CV, home: Home = None
) -> "Comparison":
    """Compares two runs of `bench_run` side by side. They need the same tasks and revision."""
    from worthit.report.agents.comparison import compare
    from worthit.warehouse.lookup import find_judging, find_run
    from worthit.warehouse.read_facts import read_facts
    from worthit.warehouse.store import open_history

    limits = validate(AgentSettings, {"name": "compare", "min_runs": min_runs, "max_cv": max_cv}, "The options")
    with open_history(home_folder(home)) as store:
        a, b = (read_facts(store, *find_judging(store, None, find_run(store, run))) for run in (left, right))
        return compare(store, a, b, limits.min_runs, limits.max_cv)


@dataclass(frozen=True)
class Prepared:
    """`start` runs what `preview` shows, whatever happens to the manifest, branch or configurations meanwhile."""

    preview: "Preview"
    _bench: AgentBench

    def why_not_now(self) -> str | None:
        """Names the run on this machine that has to end first."""
        from worthit.flows.bench.neighbours import why_not_now

        return why_not_now(self._bench)

    def start(self, home: Home = None, remote: str | Path | None = None) -> "Report":
        server.start_early()
        from worthit.flows.bench.run import start_bench
        from worthit.flows.sharing import pushing

        with pushing(home_folder(home), remote):
            return start_bench(self._bench, home_folder(home))


def prepare(
    tasks: str | Path,
    configurations: Sequence[str],
    *,
    is_arena: bool = False,
    ablate: str | None = None,
    name: str | None = None,
    runs: int | None = None,
    until_clear: bool = False,
    order_seed: int | None = None,
    gate: Mapping[str, Any] | None = None,
    model: str | None = None,
    effort: str | None = None,
    budget_usd: float | None = None,
    max_cost_usd: float | None = None,
    min_runs: int | None = None,
    max_cv: float | None = None,
    tags: Sequence[str] | None = None,
    jobs: int | None = None,
    sandbox: bool = True,
    allow_unsandboxed: bool = False,
    meter: bool = False,
    judge_model: str | Sequence[str] | None = None,
    judge_instructions: str | None = None,
    models: Mapping[str, Any] | None = None,
) -> Prepared:
    """For front ends. Several configurations make a study, unless they are the two of an arena."""
    if not configurations:
        raise InputError("Name at least one configuration.")
    kind: Kind = "arena" if is_arena else "bench" if len(configurations) == 1 and ablate is None else "study"
    if until_clear and kind == "bench":
        raise InputError("--until-clear needs something to compare. Add a second --config.")
    if until_clear and (is_arena or ablate is not None):  # They rest on tests of time or cost, which need a fixed size.
        raise InputError("An arena and an ablation have a fixed size. --until-clear is for `bench run`.")
    runs = (1 if kind == "bench" or until_clear else ARENA_RUNS) if runs is None else runs
    setup = {"model": model, "effort": effort, "budget_usd": budget_usd}
    keys = {"name": name, "runs": runs, "max_cost_usd": max_cost_usd, "min_runs": min_runs, "max_cv": max_cv}
    more = {
        "until_clear": until_clear,
        "order_seed": order_seed,
        "gate": gate,
        "tags": tags,
        "jobs": jobs,
        "sandbox": is_used(allow_unsandboxed=allow_unsandboxed or not sandbox),
        "meter": meter,
        "judge_model": judge_model,
        "judge_instructions": judge_instructions,
        "models": models,
    }
    bench = define_bench(load_suite(Path(tasks)), configurations, kind, setup, keys | more, ablate)
    from worthit.flows.bench.preview import preview

    return Prepared(preview(bench), bench)


def configuration_names(tasks: str | Path) -> list[str]:
    """For front ends: `current`, the repository's profiles, its loadouts as `source/name`, and `bare`."""
    with contextlib.closing(Catalogue(load_suite(Path(tasks)).repository)) as catalogue:
        return catalogue.names()
