"""Hands over the subject that a run decided on: its prompts, a Python module, and a benchmark that guards it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from worthit.flows.deploy.chosen import read_chosen
from worthit.flows.deploy.guard import BENCHMARK, guard_of
from worthit.flows.deploy.module import module_of
from worthit.flows.deploy.new_files import creating
from worthit.flows.deploy.prompts import with_prompts_in_files
from worthit.report.deployment import Deployment
from worthit.report.run.data import NextStep
from worthit.spec.command_line import command_line
from worthit.warehouse.store import Store


@contextlib.contextmanager
def deploying(store: Store, run_id: str, folder: Path) -> Iterator[Deployment]:
    """Writes the files, and takes them back if the caller's block fails."""
    chosen, prompts = with_prompts_in_files(read_chosen(store, run_id))
    parts = [module_of(chosen), prompts, guard_of(chosen)]
    files = [file for part in parts for file in part.files]
    benchmark = folder / BENCHMARK
    gated = command_line("run", benchmark, "--against", "accepted", "--fail-on-regression", home=store.home)
    nightly = command_line("schedule", benchmark, "--cron", "0 3 * * *", home=store.home)
    with creating({folder / file.name: file.content for file in files}):
        yield Deployment(
            run_id=run_id,
            subject=chosen.subject.label,
            folder=folder,
            files=[folder / file.name for file in files],
            purposes={file.listed_as or file.name: file.purpose for file in files},
            notes=[*chosen.notes, *(note for part in parts for note in part.notes)],
            next_steps=[
                NextStep(purpose="Record the reference, and later check against it", command=gated),
                NextStep(purpose="Check every night", command=nightly),
            ],
        )
