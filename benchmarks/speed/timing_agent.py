"""An agent that times its own calls, straight to the provider and through worthit's proxy, in turns.

It takes the provider's address and the number in flight, and prints the two median times in milliseconds.
"""

import asyncio
import os
import random
import statistics
import sys
import time

import aiohttp

ROUNDS, CALLS_IN_A_ROW = 3, 20
BODY = {"model": "worker", "messages": [{"role": "user", "content": "word " * 400}]}


async def main(provider: str, in_flight: int) -> None:
    times_ms: dict[str, list[float]] = {provider: [], os.environ["OPENAI_BASE_URL"]: []}
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}

    async def keep_calling(session: aiohttp.ClientSession, url: str) -> None:
        await asyncio.sleep(random.uniform(0, 0.25))  # Real agents don't call in step.
        for _ in range(CALLS_IN_A_ROW):
            started = time.perf_counter()
            async with session.post(f"{url}/chat/completions", json=BODY) as reply:
                await reply.read()
            times_ms[url].append(1000 * (time.perf_counter() - started))

    async with aiohttp.ClientSession(headers=headers, raise_for_status=True) as session:
        for url in [*times_ms] * ROUNDS:
            await asyncio.gather(*(keep_calling(session, url) for _ in range(in_flight)))
    print(*map(statistics.median, times_ms.values()))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2])))
