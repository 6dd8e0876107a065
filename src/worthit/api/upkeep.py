"""Repairing a home, and bringing its verdicts up to date."""

from pathlib import Path

from worthit.api.history import reading
from worthit.flows.stored_report import conclude_again
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError
from worthit.warehouse.history import outdated_judgings
from worthit.warehouse.loader import load
from worthit.warehouse.repair import repair_warehouse


def repair(*, home: Home = None) -> Path | None:
    """Rebuilds the warehouse from the archive. Returns where the old file is kept, if there was one.

    If a run could not be restored completely, the others are restored, and then `InputError` names it.
    """
    done = repair_warehouse(home_folder(home))
    if done.losses:
        kept = [f"The old file is kept as {done.old_file}."] * bool(done.old_file)
        raise InputError(
            "\n".join(["The warehouse was rebuilt, but some data could not be restored.", *done.losses, *kept])
        )
    return done.old_file


def rerank(*, home: Home = None) -> list[str]:
    """Stores today's verdicts and decision for the runs of earlier releases, and returns their ids.

    It calls no model, and changes no score. Reports never need it, since they are always recomputed.
    """
    folder = home_folder(home)
    with reading(home) as store:
        outdated = outdated_judgings(store)
    conclude_again(folder, outdated)
    load(folder)
    return list(dict.fromkeys(run_id for run_id, _ in outdated))
