"""One subject's code changes nothing for the others, or for the command's output."""

import asyncio
import json
import re
import threading
from pathlib import Path

import pytest

import worthit
from support.benchmarks import stat, write_benchmark
from support.cli import finish
from support.wire import Say
from worthit.usercode.async_state import async_state
from worthit.usercode.loading import is_users_file

BLOCKING = """
import time

async def function(prompt):
    time.sleep(2)
    return "x"

async def pattern(brief, model):
    time.sleep(2)
    return await model.ask("Anything")

async def tool():
    '''Blocks.'''
    time.sleep(2)

async def quick():
    '''Returns at once.'''

async def check(output):
    time.sleep(2 * (output == "slow"))
    return True
"""
NOISY = """
import os
print("on import")

def agent(prompt):
    print("by print")
    os.system("echo by a child")
    return "<think>No.</think>Close the tag with </think> here."
"""


@pytest.mark.parametrize(
    "kind", ["function", *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("pattern", "tool", "check"))]
)
def test_code_that_blocks_its_loop_costs_the_baseline_nothing(cli, provider, kind):
    def script(request):
        is_other = request.model == "other"
        if is_other and kind == "tool" and len(request.body["messages"]) == 1:
            return Say(None, tool_calls=[("tool", {})])
        if not is_other and len(request.body["messages"]) == 1:
            return Say(None, tool_calls=[("quick", {})], delay=0.3)
        return Say("slow") if is_other else Say("x", delay=0.3)

    provider.script = script
    Path("blocking.py").write_text(BLOCKING)
    task = {"prompt": "?", "checks": [{"python": "blocking:check"}], "tools": ["blocking:tool", "blocking:quick"]}
    own = {"name": f"blocking-{kind}", kind: f"blocking:{kind}"}
    subject = (
        own
        if kind in ("function", "pattern")
        else {"name": kind, "pattern": "single-generator", "model": "openai/other"}
    )

    report = cli.json("run", write_benchmark(tasks=[task], subjects=[subject], trial_timeout_s=1.5))

    assert stat(report, "single-generator")["mean"] == 1
    assert stat(report, subject["name"])["mean"] == (kind == "check")


@pytest.mark.slow
def test_what_a_function_prints_goes_to_stderr(cli):
    Path("noisy.py").write_text(NOISY)
    task = {"prompt": "?", "checks": [{"contains": "Close the tag"}]}
    file = write_benchmark(tasks=[task], subjects=[{"function": "noisy:agent"}], baseline=False)

    ended = finish(cli.start("run", file, "--format", "json"))

    assert stat(json.loads(ended.out), "agent")["mean"] == 1
    assert all(words in ended.err for words in ("on import", "by print", "by a child"))
    assert cli.value("select output from trials") == "Close the tag with </think> here."


@pytest.mark.slow
def test_a_loop_that_an_earlier_run_left_blocked_is_not_used_again(home):
    go_on = threading.Event()

    async def stuck(prompt):
        go_on.wait()

    async def mended(prompt):
        return "x"

    keys = {"tasks": [{"prompt": "?", "checks": {"exact": "x"}}], "runs": 1, "trial_timeout_s": 0.3}
    means = [
        worthit.run_benchmark(subjects=[{"name": "mine", "function": code}], **keys).stats[0].mean
        for code in (stuck, mended)
    ]
    go_on.set()

    assert means == [0, 1]


SHARING = """
import asyncio, functools, time, httpx

client = httpx.AsyncClient()
later = None

@functools.cache
def cached():
    return httpx.AsyncClient()

def lazy():
    global later
    later = later or httpx.AsyncClient()
    return later

async def ask(url):
    reply = await CLIENT.post(url, json={"model": "m", "messages": []}, timeout=1.2)
    return reply.json()["choices"][0]["message"]["content"]

async def polite(prompt):
    return await ask(prompt)

async def blocking(prompt):
    await ask(prompt)
    time.sleep(1.6 * prompt.endswith("0"))
    await asyncio.sleep(0.1)
    return "x"
"""


@pytest.mark.parametrize(
    "client", ["client", *(pytest.param(way, marks=pytest.mark.slow) for way in ("cached()", "lazy()"))]
)
@pytest.mark.slow
def test_subjects_can_share_an_async_client_and_one_that_blocks_still_harms_only_itself(cli, provider, client):
    provider.script = lambda request: Say("x", delay=0.1)
    Path("sharing.py").write_text(SHARING.replace("CLIENT", client))
    tasks = [{"prompt": f"{provider.url}/v1/chat/completions?{n}", "checks": {"exact": "x"}} for n in range(3)]
    subjects = [{"function": "sharing:blocking"}, {"function": "sharing:polite"}]

    report = cli.json("run", write_benchmark(tasks=tasks, subjects=subjects, baseline=False, trial_timeout_s=1.2))

    assert stat(report, "polite")["mean"] == 1
    assert stat(report, "blocking")["mean"] < 1


def test_only_state_that_belongs_to_a_loop_counts_as_shared():
    lock, pattern, names = asyncio.Lock(), re.compile("x"), ["a"]

    class Agent:
        def __init__(self):
            self.lock = lock

        def answer(self, prompt):
            return prompt

    assert async_state(lambda: (pattern, names, json.dumps, Path)) == set()
    assert async_state(lambda: lock) == async_state(Agent().answer) == {id(lock)}


def test_a_users_directory_may_be_named_worthit():
    assert is_users_file("/home/me/worthit/agent.py")
    assert not is_users_file(async_state.__code__.co_filename)
