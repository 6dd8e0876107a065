"""What progress says of batches."""

import dataclasses
import time
from datetime import timedelta

from worthit.cli.progress import watching
from worthit.runtime.progress import current_progress
from worthit.warehouse.records import BatchRecord, now


def test_it_shows_each_open_batch_and_the_saving_and_does_not_fill_a_log_while_nothing_changes(capsys, monkeypatch):
    ids = {"run_id": "r", "judging_id": "j", "estimated_tokens": 1, "reserved_usd": 1}
    batch = BatchRecord(**ids, model="openai/worker", requests=1200)
    clock = [0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    with watching():
        for clock[0] in range(0, 700, 10):
            current_progress().show_batches([dataclasses.replace(batch, started_at=now() - timedelta(hours=1))], 0.5)
            current_progress().update(4, 1204, 0.7)

    lines = "4 of 1,204 trials, $0.70 spent, $0.50 saved by batches\n"
    lines += "  A batch of 1,200 requests to openai/worker has waited 1 h 0 min.\n"
    assert capsys.readouterr().err == 2 * lines
