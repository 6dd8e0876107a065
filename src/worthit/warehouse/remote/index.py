"""Empty files on a remote, whose names say which runs matter without any run being read.

    index/accepted/NAME/RUN.manual.TIME    An acceptance, or `automatic`. NAME is a digest, and TIME in microseconds.
    index/followers/REFERENCE/RUN.TIME     An unchanged run that was held against the reference, and when it started.
    index/reusers/SOURCE/RUN               A run that reused trials of the source.

Each is made from stored rows, after its run has been sent. So any push makes up for one that was cut short.
"""

import contextlib
import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from worthit.spec.digest import digest
from worthit.warehouse.connection import in_memory
from worthit.warehouse.lines import insert
from worthit.warehouse.records import AcceptanceRecord, RunRecord
from worthit.warehouse.remote.layout import RUN_ID, list_runs
from worthit.warehouse.remote.storage import Remote
from worthit.warehouse.store import Store

_ACCEPTANCES = "select run_id, name, is_automatic, epoch_us(recorded_at) from acceptances"
# All that `accepted_references` may choose from, whichever judging is the default later.
_FOLLOWERS = """
    select distinct run_id, reference_run_id, epoch_us(started_at)
    from gates inner join raw.runs using (run_id)
    where is_unchanged and reference_run_id is not null
"""
_REUSES = "select distinct run_id, reused_from from raw.attempts where reused_from is not null"

_ACCEPTANCE = re.compile(rf"({RUN_ID})\.(manual|automatic)\.(\d{{1,17}})")
_FOLLOWER = re.compile(rf"({RUN_ID})\.(\d{{1,17}})")
_REUSE = re.compile(rf"({RUN_ID})/({RUN_ID})")
_ENTRY = re.compile(rf"(?:accepted|followers|reusers)/{RUN_ID}/({RUN_ID})(?:\.\w+)*")
_EPOCH = datetime.fromtimestamp(0, UTC)


def home_entries(store: Store) -> dict[str, str]:
    """What the index should say about the home's runs: each path, and its run."""
    paths = [
        f"accepted/{digest(name)}/{run_id}.{'automatic' if is_automatic else 'manual'}.{time}"
        for run_id, name, is_automatic, time in store.frame(_ACCEPTANCES).iter_rows()
    ]
    paths += [f"followers/{of}/{run_id}.{time}" for run_id, of, time in store.frame(_FOLLOWERS).iter_rows()]
    paths += [f"reusers/{source}/{run_id}" for run_id, source in store.frame(_REUSES).iter_rows()]
    return _entries(paths)


def remote_entries(remote: Remote) -> dict[str, str]:
    return _entries(remote.sizes("index"))


def _entries(paths: Collection[str]) -> dict[str, str]:
    return {f"index/{found[0]}": found[1] for found in map(_ENTRY.fullmatch, paths) if found}


def acceptances(remote: Remote, name: str) -> list[AcceptanceRecord]:
    found = filter(None, map(_ACCEPTANCE.fullmatch, remote.sizes(f"index/accepted/{digest(name)}")))
    return [
        AcceptanceRecord(
            run_id=it[1], is_automatic=it[2] == "automatic", recorded_at=_EPOCH + timedelta(microseconds=int(it[3]))
        )
        for it in found
    ]


def current_acceptance(records: Collection[AcceptanceRecord]) -> AcceptanceRecord:
    """The view `acceptances` has the rule, so it is asked, with runs that have only an id."""
    runs = [
        RunRecord(
            run_id=run_id, name="", kind="sweep", model=None, suite_hash="", repetitions=1, min_runs=1, margin=0,
            settings="{}", origin="{}",
        )
        for run_id in {record.run_id for record in records}
    ]  # fmt: skip
    with contextlib.closing(in_memory()) as connection:
        insert(connection, [*runs, *records])
        query = "select run_id, is_automatic, recorded_at from acceptances where is_current"
        return AcceptanceRecord(**Store(connection).row(query))


def has_acceptance(store: Store, record: AcceptanceRecord) -> bool:
    query = "from acceptances where run_id = $run and recorded_at = $at"
    return bool(store.rows(query, run=record.run_id, at=record.recorded_at))


def possible_followers(remote: Remote, run_id: str) -> list[str]:
    """Oldest first."""
    found = filter(None, map(_FOLLOWER.fullmatch, remote.sizes(f"index/followers/{run_id}")))
    return [it[1] for it in sorted(found, key=lambda it: int(it[2]))]


def remote_reuses(remote: Remote) -> list[tuple[str, str]]:
    """Each source, with a run that reused it and has not been deleted."""
    pairs = [(it[1], it[2]) for it in map(_REUSE.fullmatch, remote.sizes("index/reusers")) if it]
    runs = list_runs(remote, {reuser for _, reuser in pairs})
    return [(source, reuser) for source, reuser in pairs if reuser in runs and not runs[reuser].is_deleted]
