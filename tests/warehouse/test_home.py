"""The home holds every prompt and output, so git and other users don't get it."""

import gzip
import stat
from pathlib import Path

import pytest

from support.agents import git
from support.benchmarks import write_benchmark
from support.docs import ROOT


def mode_of(folder):
    return stat.S_IMODE(Path(folder).stat().st_mode)


def added_by_git():
    git(".", "init", "--quiet")
    git(".", "add", "--all")
    return git(".", "ls-files").split()


def old_home(name):
    Path(name).mkdir(mode=0o755)
    warehouse = ROOT / "tests/release/format-2/warehouse.duckdb.gz"
    Path(name, "warehouse.duckdb").write_bytes(gzip.decompress(warehouse.read_bytes()))


def test_a_new_home_ignores_itself_and_is_its_owners(cli, provider):
    cli("run", write_benchmark(), "--home", "results/nightly")

    assert (added_by_git(), mode_of("results/nightly")) == (["benchmark.json"], 0o700)


@pytest.mark.slow
def test_the_first_command_protects_an_existing_default_home(cli, monkeypatch):
    monkeypatch.delenv("WORTHIT_HOME")
    old_home(".worthit")

    cli("runs")

    assert (added_by_git(), mode_of(".worthit")) == ([], 0o700)


@pytest.mark.slow
def test_a_directory_that_is_in_other_use_is_left_as_it_is(cli):
    old_home("shared")

    cli("runs", "--home", "shared")

    assert (Path("shared/.gitignore").exists(), mode_of("shared")) == (False, 0o755)


def test_reading_makes_no_home(cli, home):
    cli("runs")

    assert not home.exists()
