"""How long it takes to draw a sample from a large production log, and how much memory."""

import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tools
from measure import measure
from tools import Command

SIZES_MB = (500, 2000)
LABELS = ("billing", "shipping", "returns", "account", "other")
SYSTEM = f"Sort each message of a shop's customers into one of these: {', '.join(LABELS)}. " * 4


def write_log(path: Path, megabytes: int) -> int:
    """Pairs of about 1 kB. A fifth are second turns, and one in fifty repeats a request. Returns their number."""
    chance, calls, said = random.Random(0), 0, []
    with path.open("w") as file:
        while calls % 1000 or file.tell() < megabytes * 10**6:
            calls += 1
            if calls % 50:
                said = said if calls % 5 == 1 else []
                said = [*said, {"role": "user", "content": f"Order {calls}: {chance.randbytes(100).hex()}"}]
            else:
                said = said[:-1]
            answer = {"role": "assistant", "content": chance.choice(LABELS)}
            request = {"model": "gpt-5.4", "messages": [{"role": "system", "content": SYSTEM}, *said]}
            response = {
                "id": f"chatcmpl-{calls}",
                "object": "chat.completion",
                "model": "gpt-5.4",
                "choices": [{"index": 0, "message": answer, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 200, "completion_tokens": 2, "total_tokens": 202},
            }
            file.write(json.dumps({"request": request, "response": response, "latency_ms": 400}) + "\n")
            said = [*said, answer]
    return calls


def rows() -> Iterator[list[object]]:
    yield ["Log", "Calls", "Time", "For each GB", "Peak memory"]
    benchmark = {"tasks": {"logs": "traffic.jsonl", "sample": 500}, "subjects": [{"model": "openai/gpt-5.4-mini"}]}
    for megabytes in SIZES_MB:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            calls = write_log(folder / "traffic.jsonl", megabytes)
            (folder / "benchmark.json").write_text(json.dumps(benchmark))
            taken = measure(Command([tools.BIN / "worthit", "run", "benchmark.json", "--dry-run"]), folder)
            if f"The log has {calls:,} calls" not in (folder / "output.txt").read_text():
                raise SystemExit("The log was not read whole.")
        times = [f"{seconds:.0f} s" for seconds in (taken.seconds, taken.seconds * 1000 / megabytes)]
        yield [f"{megabytes / 1000:g} GB", f"{calls:,}", *times, f"{taken.peak_mb:,.0f} MB"]
