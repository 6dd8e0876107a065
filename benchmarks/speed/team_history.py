"""Times the sharing of a year of made-up nightly runs through MinIO on loopback."""

import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from measure import Measured, measure, median
from tools import BIN, Command
from year_of_history import NIGHTS, TASKS, benchmark_of, night

from worthit.warehouse import records
from worthit.warehouse.accepted import FOLLOWERS
from worthit.warehouse.transfer import append

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "tests"))

from support.s3 import BUCKET, S3Server  # noqa: E402

FETCH_REFERENCE = (
    "from worthit.flows.sharing import fetch_reference, remote_for; from worthit.spec.environment import home_folder;"
    " fetch_reference(home_folder(), remote_for(None), 'nightly')"
)


def add_night(home: Path, day: int) -> None:
    """The first is the accepted one, and each other is held against it."""
    run_id, at = f"{day:012}", datetime.now(UTC) + timedelta(days=day - NIGHTS)
    found = list(night(benchmark_of(TASKS), run_id, at, random.Random(day)))
    gate = records.to_json([{"reference_run_id": f"{0:012}", "outcome": "passed", "is_unchanged": True}])
    if day:
        found.append(records.ConclusionRecord(run_id=run_id, judging_id=found[-1].judging_id, kind="gate", rows=gate))
    else:
        found.append(records.AcceptanceRecord(run_id=run_id, is_automatic=True))
    append(home, run_id, found)


def rows(samples: int) -> Iterator[list[object]]:
    if not (minio := shutil.which("minio") or shutil.which(ROOT / "build" / "minio" / "bin" / "minio")):
        raise SystemExit("This table needs MinIO. `.ci/install-minio` installs it, with micromamba.")
    with tempfile.TemporaryDirectory() as name:
        server = S3Server(Path(name), minio)
        server.start()
        try:
            yield from _timed(Path(name), server, samples)
        finally:
            server.stop()


def _timed(folder: Path, server: S3Server, samples: int) -> Iterator[list[object]]:
    def timed(home: str, *arguments: str | Path, says: str) -> Measured:
        places = {"WORTHIT_HOME": str(folder / home), "WORTHIT_REMOTE": f"s3://{BUCKET}/worthit"}
        measured = measure(Command(list(arguments), server.variables | places), folder)
        if says not in (output := (folder / "output.txt").read_text()):
            raise SystemExit(f"The work was not done: {output}")
        return measured

    push, pull = (BIN / "worthit", "push"), (BIN / "worthit", "pull")
    yield ["Work", "Time and peak memory"]
    for day in range(NIGHTS):
        add_night(folder / "origin", day)
    size_mb = sum(path.stat().st_size for path in (folder / "origin" / "archive").iterdir()) / 1e6
    yield [f"`push` of the year, {size_mb:,.0f} MB", timed("origin", *push, says=f"Pushed {NIGHTS} runs")]
    yield ["`pull` of the year into an empty home", timed("copy", *pull, says=f"Pulled {NIGHTS} runs")]
    pushes, pulls = [], []
    for day in range(NIGHTS, NIGHTS + samples):
        add_night(folder / "origin", day)
        pushes.append(timed("origin", *push, says="Pushed 1 run"))
        pulls.append(timed("copy", *pull, says="Pulled 1 run"))
    yield ["`push` of one more night", median(pushes)]
    yield ["`pull` of one more night", median(pulls)]
    fetches = [timed(f"fresh-{n}", sys.executable, "-c", FETCH_REFERENCE, says="") for n in range(samples)]
    if len(list((folder / "fresh-0" / "archive").iterdir())) != 1 + FOLLOWERS:
        raise SystemExit("The reference was not fetched.")
    yield [f"Fetching the reference, {1 + FOLLOWERS} runs, into an empty home", median(fetches)]
