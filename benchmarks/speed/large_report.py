"""Times `worthit report` on runs of many trials with three columns of slices, and the last release without slices."""

import csv
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tools
from measure import measure, median
from tools import Command

SUBJECTS, REPETITIONS, CATEGORIES, CRITERIA = 10, 2, 4, 3
SLICES = {"tier": 3, "language": 8, "customer": 20}
"""Each column, and how many values it has."""


def write_scores(path: Path, trials: int) -> None:
    """Scores of a rubric, on tasks that differ in difficulty, by subjects that differ a little."""
    chance = random.Random(0)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["task_id", "category", *SLICES, "subject", "repetition", "score", "cost_usd", "duration_ms"])
        for number in range(trials // SUBJECTS // REPETITIONS):
            values = [f"{column}-{chance.randrange(count)}" for column, count in SLICES.items()]
            task, ease = [f"task-{number}", f"kind-{number % CATEGORIES}", *values], chance.uniform(0.3, 0.9)
            for subject in range(SUBJECTS):
                for repetition in range(1, REPETITIONS + 1):
                    met = sum(chance.random() < ease + 0.01 * subject for _ in range(CRITERIA))
                    cost_usd, duration_ms = chance.uniform(1, 2) * (1 + subject) / 1000, chance.randint(500, 5000)
                    table.writerow([*task, f"subject-{subject}", repetition, met / CRITERIA, cost_usd, duration_ms])


def report_s(program: Path, trials: int, import_flags: list[str], samples: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_scores(folder / "scores.csv", trials)
        measure(Command([program, "import", "scores.csv", "--baseline", "subject-0", *import_flags]), folder)
        return median([measure(Command([program, "report", "latest"]), folder) for _ in range(samples)]).seconds


def rows(samples: int) -> Iterator[list[object]]:
    compared = {
        "With three slices": (tools.BIN / "worthit", ["--slices", ",".join(SLICES)]),
        "Without slices": (tools.BIN / "worthit", []),
        "Version 0.2.0, without slices": (tools.install_release(), []),
    }
    yield ["Report", "10,000 trials", "100,000 trials", "Growth"]
    for name, (program, flags) in compared.items():
        small_s, large_s = (report_s(program, trials, flags, samples) for trials in (10_000, 100_000))
        yield [name, f"{small_s:.2f} s", f"{large_s:.2f} s", f"{large_s / small_s:.1f}×"]
