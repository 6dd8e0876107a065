"""Why a subject won or lost."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from worthit.flows.sharing import pushing
from worthit.readers.benchmark_file import load_benchmark
from worthit.report.run.explanation import Explanation
from worthit.spec.benchmark import Benchmark
from worthit.spec.environment import Home, home_folder


def explain(
    run: str,
    subject: str,
    *,
    model: str | None = None,
    baseline: str | None = None,
    judging: str | None = None,
    max_cost_usd: float | None = None,
    benchmark: Benchmark | str | Path | None = None,
    models: Mapping[str, Any] | None = None,
    remote: str | Path | None = None,
    home: Home = None,
) -> Explanation:
    """Asks a model to group the subject's largest wins and losses against the baseline into causes, and stores them.

    By default the model is the run's judge, or else a model that its subjects used.
    """
    loaded = load_benchmark(benchmark) if isinstance(benchmark, str | Path) else benchmark
    from worthit.flows.explain import explain_subject
    from worthit.flows.overrides import Overrides

    overrides = Overrides(loaded, models or {}, {"max_cost_usd": max_cost_usd})
    with pushing(home_folder(home), remote, loaded):
        return explain_subject(home_folder(home), run, judging, subject, baseline, model, overrides)
