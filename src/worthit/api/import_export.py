"""Moving runs into and out of a home."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from worthit.api.history import load_report, reading
from worthit.flows.prefect import server
from worthit.flows.sharing import pushing
from worthit.flows.stored_report import read_report
from worthit.readers.importers import read_scores
from worthit.readers.tables import plain_name
from worthit.report.deployment import Deployment
from worthit.report.run.report import Report
from worthit.runtime.output_file import writing
from worthit.runtime.progress import current_progress
from worthit.spec.benchmark import Settings
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError
from worthit.spec.validation import validate
from worthit.warehouse.connection import Unavailable
from worthit.warehouse.judgings import has_running_judging
from worthit.warehouse.loader import load
from worthit.warehouse.lookup import find_judging, find_whole_run
from worthit.warehouse.store import STAGE_PATIENCE_S
from worthit.warehouse.transfer import import_export, is_export, open_export, write_export, write_snapshot


def export_run(
    run: str, file: str | Path | None = None, *, deploy: str | Path | None = None, home: Home = None
) -> Deployment | None:
    """Writes a complete run to one file, which `diff_runs` and `import_run` accept.

    `deploy` names a directory for the subject that the run decided on: its prompts, a Python module, and a benchmark
    that guards it. The result then lists the files, and what to do next.
    """
    if file is None and deploy is None:
        raise InputError("Say what to write: the run with --output FILE, or its chosen subject with --deploy DIR.")
    with reading(home) as store, contextlib.ExitStack() as unless_it_fails:
        run_id, deployment = find_whole_run(store, run), None
        if has_running_judging(store, run_id):
            raise InputError(f"Run {run_id} is still running. Export it when it has ended.")
        if deploy is not None:
            from worthit.flows.deploy import deploying  # A plain export is spared litellm's import.

            deployment = unless_it_fails.enter_context(deploying(store, run_id, Path(deploy)))
        if file is not None:
            if deployment and Path(file).resolve() in [path.resolve() for path in deployment.files]:
                raise InputError(f"{file} is one of the files that --deploy writes. Name another --output.")
            with writing(Path(file)) as draft:
                write_export(store, run_id, draft)
        return deployment


def import_run(
    file: str | Path,
    *more_files: str | Path,
    metric: str | None = None,
    name: str | None = None,
    baseline: str | None = None,
    tags: Sequence[str] = (),
    slices: Sequence[str] = (),
    encoding: str | None = None,
    remote: str | Path | None = None,
    home: Home = None,
) -> Report:
    """Imports an exported run unchanged, or creates one run from score tables and other tools' logs."""
    path = Path(file)
    paths = list(dict.fromkeys(map(Path, (file, *more_files))))
    if exports := list(filter(is_export, paths)):
        if len(paths) > 1:
            raise InputError(f"{exports[0]} is an exported run. Import it by itself.")
        if name or baseline or tags or metric or slices:
            raise InputError(f"{path} is an exported run, which keeps its own name, baseline, tags and slices.")
        with pushing(home_folder(home), remote):
            run_id, added = import_export(home_folder(home), path)
        if not added:
            current_progress().note(f"This home already has all of run {run_id}. Nothing was added.")
        if _load(home_folder(home), run_id):
            return load_report(run_id, home=home)
        with open_export(path) as store:
            return read_report(replace(store, home=home_folder(home)), *find_judging(store, None, run_id))
    scores = read_scores(*paths, encoding=encoding, metric=metric)
    keys = {"name": name or plain_name(path).stem, "tags": tags, "runs": max(score.repetition for score in scores)}
    settings = validate(Settings, keys | {"slices": slices}, path.name)
    server.start_early()
    from worthit.flows.imports import import_scores

    with pushing(home_folder(home), remote):
        report = import_scores(scores, settings, baseline, home_folder(home))
        _load(home_folder(home), report.run_id)
    return report


def _load(home: Path, run_id: str) -> bool:
    """The whole run is in the home by now, so a warehouse that is held or can't grow only delays it."""
    try:
        load(home, STAGE_PATIENCE_S)
    except Unavailable as error:
        current_progress().warn(f"All of run {run_id} is stored, but it will be listed only when it can load. {error}")
        return False
    return True


def snapshot(file: str | Path, *, home: Home = None) -> None:
    """Writes a consistent copy of the warehouse, which a notebook or a BI tool can keep open."""
    with reading(home), writing(Path(file)) as draft:
        write_snapshot(home_folder(home), draft)
