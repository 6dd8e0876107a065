"""The warehouse opens in DuckDB's own program, of the series 1.x. `make test-slow` installs it."""

import gzip
import json
import os
import subprocess
from pathlib import Path

import pytest

import worthit
from worthit.api.sql import schema

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent
SHELL = os.environ.get("DUCKDB_SHELL")


@pytest.mark.skipif(not SHELL, reason="DUCKDB_SHELL is not set")
@pytest.mark.parametrize("made_from", ["format-1", "format-2", "an archive"])
def test_every_view_and_saved_query_has_its_rows_in_a_stock_shell(home, made_from):
    file = home / "warehouse.duckdb"
    if made_from == "an archive":  # So today's code makes the file.
        (home / "journals").mkdir(parents=True)
        packed = {home / "journals" / it.stem: it for it in (STORED / "format-2/archive").iterdir()}
    else:
        home.mkdir()
        packed = {file: STORED / made_from / "warehouse.duckdb.gz"}
    for path, source in packed.items():
        path.write_bytes(gzip.decompress(source.read_bytes()))
    queries = {it.name: f"from {it.name}" for it in schema()} | worthit.saved_queries()
    counts = {name: worthit.query(query).height for name, query in queries.items()}

    # Each row becomes text, so that every column is computed.
    script = "".join(
        f"select '{name}' as name, count(it::varchar) as rows from ({query.rstrip().removesuffix(';')}\n) as it;\n"
        for name, query in queries.items()
    )
    settings = "set autoinstall_known_extensions = false;\n"
    command = [SHELL, "-init", os.devnull, "-bail", "-readonly", "-jsonlines", file]
    ended = subprocess.run(command, input=settings + script, capture_output=True, text=True, check=False)

    assert ended.returncode == 0, ended.stderr
    assert {row["name"]: row["rows"] for row in map(json.loads, ended.stdout.splitlines())} == counts
    assert counts["rankings"] and counts["cost-by-role"]
