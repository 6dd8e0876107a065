"""worthit tells you whether extra machinery around a language model earns its cost."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from worthit.api.bench import (
        bench_ablate as bench_ablate,
        bench_arena as bench_arena,
        bench_compare as bench_compare,
        bench_run as bench_run,
    )
    from worthit.api.deleting import delete_runs as delete_runs
    from worthit.api.explain import explain as explain
    from worthit.api.gate import accept as accept, assert_no_regression as assert_no_regression, diff_runs as diff_runs
    from worthit.api.history import (
        list_runs as list_runs,
        list_trials as list_trials,
        load_report as load_report,
        task_gaps as task_gaps,
    )
    from worthit.api.import_export import export_run as export_run, import_run as import_run, snapshot as snapshot
    from worthit.api.mining import bench_mine as bench_mine, bench_validate as bench_validate
    from worthit.api.optimizing import optimize as optimize
    from worthit.api.plan_audit import audit as audit, plan as plan
    from worthit.api.rerunning import (
        promote as promote,
        rejudge as rejudge,
        rejudge_runs as rejudge_runs,
        resume as resume,
    )
    from worthit.api.scaffold import bench_scaffold as bench_scaffold
    from worthit.api.sharing import pull as pull, push as push
    from worthit.api.sql import query as query, saved_queries as saved_queries
    from worthit.api.sweeps import (
        compare_patterns as compare_patterns,
        dry_run as dry_run,
        run_benchmark as run_benchmark,
    )
    from worthit.api.upkeep import repair as repair, rerank as rerank
    from worthit.readers.benchmark_file import define_benchmark as define_benchmark, load_benchmark as load_benchmark
    from worthit.report.run.report import Report as Report
    from worthit.spec.errors import Incomplete as Incomplete, InputError as InputError
    from worthit.spec.solver import Answer as Answer, Brief as Brief, Model as Model, Tool as Tool
    from worthit.spec.subject import Subject as Subject, baseline_subject as baseline_subject
    from worthit.spec.task import Task as Task

# Each name is imported at its first use, so that `--help` and a pattern's module pay for no library.
_EXPORTS = {
    "api.plan_audit": "audit plan",
    "api.bench": "bench_ablate bench_arena bench_compare bench_run",
    "api.deleting": "delete_runs",
    "api.explain": "explain",
    "api.gate": "accept assert_no_regression diff_runs",
    "api.history": "list_runs list_trials load_report task_gaps",
    "api.import_export": "export_run import_run snapshot",
    "api.mining": "bench_mine bench_validate",
    "api.optimizing": "optimize",
    "api.rerunning": "promote rejudge rejudge_runs resume",
    "api.scaffold": "bench_scaffold",
    "api.sharing": "pull push",
    "api.sql": "query saved_queries",
    "api.sweeps": "compare_patterns dry_run run_benchmark",
    "api.upkeep": "repair rerank",
    "report.run.report": "Report",
    "readers.benchmark_file": "define_benchmark load_benchmark",
    "spec.errors": "Incomplete InputError",
    "spec.solver": "Answer Brief Model Tool",
    "spec.subject": "Subject baseline_subject",
    "spec.task": "Task",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'worthit' has no attribute {name!r}")
        return getattr(importlib.import_module(f"worthit.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
