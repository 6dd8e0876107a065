"""A provider on loopback that costs as little CPU as it can, and counts and times the calls that it gets.

Run: python provider.py WORK, where WORK is the fields of `Work` as JSON. It prints its port. GET / returns `Traffic`.
"""

import asyncio
import json
import random
import sys
import time
from dataclasses import dataclass

from batch_service import BatchService

SUBJECT_MODEL, JUDGE_MODEL = "worker", "judge"
INPUT_TOKENS, OUTPUT_TOKENS = 100, 20
LONGEST_IN_MEDIANS = 15
# By the first part of the path, which each tool is given as its own.
VERDICTS = {
    "worthit": json.dumps({"c1": {"reason": "It does.", "met": True}}),
    "inspect": "It does.\n\nGRADE: C",
    "promptfoo": json.dumps({"reason": "It does.", "pass": True, "score": 1}),
}


@dataclass(frozen=True)
class Work:
    calls: int
    """Half of them go to the subject's model, and half to the judge."""
    subject_median_s: float = 0
    judge_median_s: float = 0
    sigma: float = 0
    """Of the lognormal latency. At 0, every call takes the median."""
    answer_bytes: int = 100
    runs: int = 1
    in_flight: int = 64
    """The most requests that a tool may have open, on both models together."""
    slots: int = 64
    """How many requests each model serves at once. A further one waits, or gets a 429 if it `refuses`."""
    refuses: bool = False

    @property
    def tasks(self) -> int:
        return self.calls // 2 // self.runs


@dataclass(frozen=True)
class Traffic:
    calls: dict[str, int]
    batched_calls: int
    """How many of the calls came in a batch."""
    refusals: int
    peak_in_flight: int
    peak_by_model: dict[str, int]
    span_s: float
    """From the first request to the last reply."""
    own_s: float
    """The busiest model's summed latency, divided by its slots. No tool can take less."""


class Model:
    def __init__(self, name: str, median_s: float, work: Work) -> None:
        self.median_s, self.sigma = median_s, work.sigma
        self.slots = asyncio.Semaphore(work.slots)
        self.random = random.Random(name)  # So a model's nth request takes as long for every tool.
        self.calls = self.in_flight = self.peak_in_flight = 0
        self.busy_s = 0.0

    async def work_on_request(self) -> None:
        latency_s = self.median_s * min(self.random.lognormvariate(0, self.sigma), LONGEST_IN_MEDIANS)
        async with self.slots:
            await asyncio.sleep(latency_s)
        self.calls += 1
        self.busy_s += latency_s


class Provider:
    def __init__(self, work: Work) -> None:
        self.work = work
        medians_s = {SUBJECT_MODEL: work.subject_median_s, JUDGE_MODEL: work.judge_median_s}
        self.models = {name: Model(name, median_s, work) for name, median_s in medians_s.items()}
        self.batch_service = BatchService(self.complete_in_batch)
        self.peak_in_flight = self.refusals = self.batched_calls = 0
        self.first_request_at = self.last_reply_at = 0.0

    def traffic(self) -> Traffic:
        return Traffic(
            calls={name: model.calls for name, model in self.models.items()},
            batched_calls=self.batched_calls,
            refusals=self.refusals,
            peak_in_flight=self.peak_in_flight,
            peak_by_model={name: model.peak_in_flight for name, model in self.models.items()},
            span_s=self.last_reply_at - self.first_request_at,
            own_s=max(model.busy_s for model in self.models.values()) / self.work.slots,
        )

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                method, target, _ = head.decode().split(" ", 2)
                status, answer = await self.route(method, target, await read_body(reader, head.lower()))
                reply = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
                writer.write(
                    b"HTTP/1.1 %b\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
                    % (status, len(reply), reply)
                )
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def route(self, method: str, target: str, body: bytes) -> tuple[bytes, dict[str, object] | bytes]:
        tool, _, rest = target[1:].partition("/")
        if rest.startswith(("files", "batches")):
            answer = self.batch_service.serve(tool, method, rest, body)
            return (b"404 Not Found", {"error": {"message": "Not found"}}) if answer is None else (b"200 OK", answer)
        answer = await self.complete(tool, body) if method == "POST" else vars(self.traffic())
        return b"429 Too Many Requests" if "error" in answer else b"200 OK", answer

    async def complete(self, tool: str, body: bytes) -> dict[str, object]:
        name = json.loads(body)["model"]
        model = self.models[name]
        self.first_request_at = self.first_request_at or time.perf_counter()
        if self.work.refuses and model.in_flight >= self.work.slots:
            self.refusals += 1
            return {"error": {"message": "Too many concurrent requests"}}
        model.in_flight += 1
        model.peak_in_flight = max(model.peak_in_flight, model.in_flight)
        self.peak_in_flight = max(self.peak_in_flight, sum(model.in_flight for model in self.models.values()))
        await model.work_on_request()
        model.in_flight -= 1
        self.last_reply_at = time.perf_counter()
        return self.completion(tool, name)

    def complete_in_batch(self, tool: str, name: str) -> dict[str, object]:
        self.models[name].calls += 1
        self.batched_calls += 1
        self.last_reply_at = time.perf_counter()
        self.first_request_at = self.first_request_at or self.last_reply_at
        return self.completion(tool, name)

    def completion(self, tool: str, name: str) -> dict[str, object]:
        text = VERDICTS[tool] if name == JUDGE_MODEL else random.randbytes(self.work.answer_bytes * 3 // 7).hex(" ", 3)
        return {
            "id": "reply",
            "object": "chat.completion",
            "created": 0,
            "model": name,
            "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
            "usage": {
                "prompt_tokens": INPUT_TOKENS,
                "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            },
        }


async def read_body(reader: asyncio.StreamReader, head: bytes) -> bytes:
    if b"transfer-encoding: chunked" not in head:
        return await reader.readexactly(int(head.partition(b"content-length:")[2].partition(b"\r\n")[0] or 0))
    chunks = []
    while size := int(await reader.readuntil(b"\r\n"), 16):
        chunks.append((await reader.readexactly(size + 2))[:-2])
    await reader.readexactly(2)
    return b"".join(chunks)


async def main() -> None:
    provider = Provider(Work(**json.loads(sys.argv[1])))
    server = await asyncio.start_server(provider.serve, "127.0.0.1", 0, backlog=512)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
