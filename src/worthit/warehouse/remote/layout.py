"""Where a run's files are on a remote, and which of them count.

    runs/RUN/SHIPMENT/FILE    A file of the archive. Those that one push sends together are a shipment.
    runs/RUN/deleted          With this, nothing else of the run counts.

A shipment is named for how many files the run had before it, and for the names and sizes of its own. So a listing
alone tells whether it is whole. That needs no lock and no atomic write, which not every remote has.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from worthit.spec.digest import digest
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few
from worthit.warehouse.remote.storage import Remote

RUN_ID = r"[\w-]{1,100}"

_DELETED = "deleted"
_FILE = re.compile(
    rf"(?P<run>{RUN_ID})/(?:{_DELETED}|(?P<shipment>\d{{1,9}}-[\da-f]+)/(?P<journal>(?P=run)\.[\w.-]{{1,100}}\.jsonl)\.gz)"
)
_FEW_RUNS = 20


@dataclass
class RemoteRun:
    journals: dict[str, str] = field(default_factory=dict)
    """The path of each that counts, in the order of their shipments."""
    sizes: dict[str, int] = field(default_factory=dict)
    """Of every file, by its path."""
    is_deleted: bool = False
    has_gaps: bool = False
    """Whether some journal is only in a shipment that is not whole."""


def shipment_paths(run_id: str, run: RemoteRun, sizes: Mapping[str, int]) -> dict[str, str]:
    """Where to put journals of these sizes."""
    return {journal: f"runs/{run_id}/{len(run.journals)}-{digest(sizes)}/{journal}.gz" for journal in sizes}


def deletion_path(run_id: str) -> str:
    return f"runs/{run_id}/{_DELETED}"


def list_run(remote: Remote, run_id: str) -> RemoteRun:
    return list_runs(remote, [run_id]).get(run_id, RemoteRun())


def find_remote_run(remote: Remote, prefix: str, *, also_unusable: bool = False) -> str | None:
    """The id of a run given by id or unique prefix. One that is deleted or unfinished may still have files."""

    def counts(run: RemoteRun) -> bool:
        return bool(run.journals or (also_unusable and (run.sizes or run.is_deleted)))

    if not re.fullmatch(RUN_ID, prefix):
        return None
    if counts(list_run(remote, prefix)):
        return prefix
    ids = sorted(run_id for run_id, run in list_runs(remote).items() if run_id.startswith(prefix) and counts(run))
    if len(ids) > 1:
        raise InputError(f'"{prefix}" could be any run of {first_few(ids)}. Give a longer prefix of the id.')
    return ids[0] if ids else None


def list_runs(remote: Remote, run_ids: Collection[str] | None = None) -> dict[str, RemoteRun]:
    """At least those with these ids, if the remote has them. Files with other names are not worthit's."""
    if run_ids is None or len(run_ids) > _FEW_RUNS:
        sizes = remote.sizes("runs")
    else:
        valid = [id for id in run_ids if re.fullmatch(RUN_ID, id)]
        sizes = {f"{id}/{path}": size for id in valid for path, size in remote.sizes(f"runs/{id}").items()}
    runs: dict[str, RemoteRun] = defaultdict(RemoteRun)
    shipments: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for found in filter(None, map(_FILE.fullmatch, sizes)):
        if found["shipment"]:
            runs[found["run"]].sizes[f"runs/{found[0]}"] = sizes[found[0]]
            shipments[found["run"]][found["shipment"]][found["journal"]] = sizes[found[0]]
        else:
            runs[found["run"]].is_deleted = True
    for run_id, own in shipments.items():
        if not runs[run_id].is_deleted:
            _take_whole(run_id, runs[run_id], own)
    return dict(runs)


def _take_whole(run_id: str, run: RemoteRun, shipments: Mapping[str, Mapping[str, int]]) -> None:
    for name in sorted(shipments, key=lambda name: (int(name.partition("-")[0]), name)):
        before, _, contents = name.partition("-")
        if contents == digest(shipments[name]) and int(before) <= len(run.journals):
            for journal in sorted(shipments[name]):
                run.journals.setdefault(journal, f"runs/{run_id}/{name}/{journal}.gz")
    run.has_gaps = any(journal not in run.journals for sizes in shipments.values() for journal in sizes)
