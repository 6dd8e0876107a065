"""Finds the run or the judging that a user means."""

from collections.abc import Collection, Iterable

from worthit.spec.command_line import command_line
from worthit.spec.errors import InputError, suggest
from worthit.spec.listing import first_few
from worthit.warehouse.history import run_names
from worthit.warehouse.store import Store

LATEST = "latest"


def find_run(store: Store, run: str) -> str:
    """The id of a run given by id, name (its newest run), `latest` or a unique prefix."""
    runs = run_names(store)
    if not runs:
        raise InputError(" ".join(["This home has no run yet. Start one, or name another --home.", *store.notes]))
    exact = [row for row in runs if row["run_id"] == run] or [row for row in runs if run in (row["name"], LATEST)]
    if exact:
        return str(exact[0]["run_id"])
    hint = " ".join([suggest(run, {LATEST, *(row["name"] for row in runs[:20])}), *store.notes])
    return _by_prefix("run", run, [row["run_id"] for row in runs], hint)


def find_whole_run(store: Store, run: str) -> str:
    """For work that builds on a run. While rows wait, a name or `latest` may mean a run that is not loaded yet."""
    run_id = find_run(store, run)
    store.require_all_of(run_id)
    if store.waiting_runs and not run_id.startswith(run):
        for unseen in store.waiting_runs - set(store.frame("select run_id from raw.runs")["run_id"]):
            store.require_all_of(unseen)
    return run_id


def find_judging(store: Store, judging: str | None, run_id: str | None = None) -> tuple[str, str]:
    """The run and the id of a judging given by id or unique prefix. None is the run's default."""
    rows = store.rows(
        "select judging_id, run_id, is_default from judgings where $run in (run_id, '')", run=run_id or ""
    )
    runs = {row["judging_id"]: row["run_id"] for row in rows if judging is not None or row["is_default"]}
    if not runs and run_id:
        raise InputError(f"Run {run_id} ended before its definition was stored, so it has nothing to show.")
    query = command_line("sql", "from judgings", home=store.home)
    hint = f"Run {run_id} has: {', '.join(runs)}." if run_id else f"`{query}` lists them."
    found = next(iter(runs)) if judging is None else _by_prefix("judging", judging, list(runs), hint)
    return runs[found], found


def require_known(kind: str, names: Iterable[str | None], known: Collection[str]) -> None:
    for name in names:
        if name is not None and name not in known:
            raise InputError(f'This run has no {kind} "{name}". {suggest(name, known)}')


def _by_prefix(kind: str, prefix: str, ids: list[str], hint: str) -> str:
    matches = [id for id in ids if prefix and id.startswith(prefix)]
    if not matches:
        raise InputError(f'No {kind} is called "{prefix}". {hint}')
    if len(matches) > 1:
        raise InputError(f'"{prefix}" could be any {kind} of {first_few(matches)}. Give a longer prefix of the id.')
    return matches[0]
