"""A stored run's report comes from the same last two stages as a live run's. It needs neither Prefect nor litellm."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from worthit.report.build import build_report
from worthit.report.run.report import Report
from worthit.spec.errors import InputError
from worthit.stages.checklist import Checked, checklist
from worthit.stages.rank import rank
from worthit.warehouse.people_labels import stale_judgings
from worthit.warehouse.read_facts import read_facts
from worthit.warehouse.records import ConclusionRecord, to_json
from worthit.warehouse.store import Store, open_history
from worthit.warehouse.transfer import write_journal

_OF_A_GATE = {"reference_run_id", "outcome", "headline", "is_unchanged", "shows_a_decline"}


def read_report(
    store: Store, run_id: str, judging_id: str, baseline: str | None = None, by: Sequence[str] = ()
) -> Report:
    return build_report(checklist(rank(read_facts(store, run_id, judging_id, baseline), by)))


def conclusions(checked: Checked) -> list[ConclusionRecord]:
    """What the last two stages found, as a snapshot for SQL and for lists of runs."""
    ranked, report = checked.ranked, build_report(checked)
    answer: dict[str, Any] = {"choice": report.choice, "headline": report.headline}
    if people := ranked.facts.people:
        answer |= {"label_records": people.records}
    is_held = ranked.gate and ranked.gate.reference
    rows: dict[Any, list[dict[str, Any]]] = {
        "verdicts": [comparison.row() for comparison in ranked.comparisons],
        "effects": ranked.effects,
        "checks": [check.model_dump() for check in report.checklist.checks],
        "decision": [ranked.decision.model_dump(by_alias=False) | answer],
        "gate": [report.gate.model_dump(by_alias=False, include=_OF_A_GATE)] if report.gate and is_held else [],
    }
    return [
        ConclusionRecord(run_id=report.run_id, judging_id=report.judging_id, kind=kind, rows=to_json(found))
        for kind, found in rows.items()
        if found or kind == "verdicts"
    ]


def conclude_again(home: Path, judgings: Iterable[tuple[str, str]]) -> None:
    """Stores what the last two stages find now, for each run's and judging's id. The next reader loads it."""
    for run_id, judging_id in judgings:
        with open_history(home) as store:
            facts = read_facts(store, run_id, judging_id)
        write_journal(home, run_id, conclusions(checklist(rank(facts))))


@contextlib.contextmanager
def open_concluded(home: Path) -> Iterator[Store]:
    """The history, with conclusions that allow for every label. A mark has no time for that, so its readers do it."""
    with open_history(home) as store:
        if not (stale := stale_judgings(store)):
            yield store
            return
    with contextlib.suppress(InputError):  # A home that can't be written can still be read.
        conclude_again(home, stale)
    with open_history(home) as store:
        yield store
