"""The agents in examples/, with their real frameworks. `make test-slow` installs those."""

import json
import os
import re
import shutil
import threading
from pathlib import Path

import pytest

import worthit
from support.any_format import Reply
from support.benchmarks import CALL_USD, PRICE, stat, write_benchmark

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[2] / "examples"
SUBJECTS = worthit.load_benchmark(EXAMPLES / "benchmark.yaml").subjects
AT_ONCE, PILOT = 8, 4


@pytest.mark.parametrize("subject", SUBJECTS, ids=lambda subject: subject.name)
def test_each_call_is_stored_with_its_own_trial_at_its_exact_cost(cli, provider, monkeypatch, subject):
    if not (installed := os.environ.get("EXAMPLES_ENVIRONMENT")):
        pytest.skip("make test-slow installs the frameworks")
    monkeypatch.setenv("PATH", f"{installed}/bin:{os.environ['PATH']}")
    shutil.copy(EXAMPLES / subject.command[1], ".")
    Path("node_modules").symlink_to(f"{installed}/node_modules")
    everyone = threading.Barrier(AT_ONCE, timeout=120)

    def script(request):
        body = json.dumps(request.body)
        order = re.search(r"order (\d+)", body)[1]
        if "was shipped" in body:
            if int(order) >= PILOT:
                everyone.wait()
            return Reply(f"Order {order} left on Monday.")
        return (
            Reply(tool="order_status", arguments={"order": order})
            if "order_status" in body
            else Reply(tool="transfer_to_orders", arguments={})
        )

    provider.script = script
    tasks = [
        {
            "id": n,
            "prompt": f"Where is order {n}?",
            "checks": [
                {"tool_called": "order_status", "arguments": {"order": n}},
                {"exact": f"Order {n} left on Monday."},
            ],
        }
        for n in range(PILOT + AT_ONCE)
    ]
    models = {model: {"price": PRICE} for model in ("openai/gpt-5.4-mini", "anthropic/claude-haiku-4-5")}
    given = subject.model_dump(exclude_defaults=True)

    report = cli.json("run", write_benchmark(tasks=tasks, subjects=[given], baseline=False, models=models))

    calls = cli.sql("select task_id, request from calls inner join trials using (trial_id)")
    assert stat(report, subject.name)["mean"] == 1
    assert len(calls) == len(provider.requests) == len(tasks) * (3 if subject.name == "openai-agents" else 2)
    assert all(f"Where is order {call['task_id']}?" in call["request"] for call in calls)
    assert report["totalCostUsd"] == stat(report, subject.name)["costUsd"] == round(len(calls) * CALL_USD, 9)
    assert "→ Order 3 was shipped on Monday." in cli("show", "--task", 3).out
    assert not report["warnings"]
