import asyncio
import subprocess
import sys
import time

import litellm
import pytest

from worthit.models.local import prepare

SMOL, FLAN = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"


async def call(repo_id, content="w1 w2", timeout=120, **params):
    messages = [{"role": "user", "content": content}]
    response = await litellm.acompletion(f"local/{repo_id}", messages, timeout=timeout, max_retries=0, **params)
    choice, usage = response.choices[0], response.usage
    return choice.message.content, choice.finish_reason, usage.prompt_tokens, usage.completion_tokens


def ask(repo_id, *arguments, **params):
    prepare(repo_id, print)
    return asyncio.run(call(repo_id, *arguments, **params))


def together(repo_id, requests):
    async def gather():
        return await asyncio.gather(*(call(repo_id, **it) for it in requests))

    prepare(repo_id, print)
    return asyncio.run(gather())


@pytest.mark.parametrize(
    ("params", "tokens"),
    [({}, 512), ({"max_tokens": 7}, 7), ({"max_completion_tokens": 3}, 3), ({"max_tokens": 999}, 597)],
)
def test_a_reply_is_cut_at_max_tokens_or_the_end_of_the_context(hub, params, tokens):
    text, *rest = ask(hub.publish(), **params)
    assert (len(text.split()), *rest) == (tokens, "length", 3, tokens)


def test_the_end_token_stops_a_reply_and_is_counted_but_not_shown(hub):
    assert ask(hub.publish(ends=True)) == ("", "stop", 3, 1)


@pytest.mark.parametrize(("params", "distinct"), [({}, 4), ({"temperature": 0}, 1), ({"top_p": 0.001}, 1)])
def test_repetitions_differ_unless_sampling_is_turned_off(hub, params, distinct):
    assert len(set(together(hub.publish(), [{"max_tokens": 20, **params}] * 4))) == distinct


def test_each_call_in_a_batch_gets_the_reply_that_it_would_get_alone(hub):
    repo_id = hub.publish()
    requests = [{"content": f"w{n} " * n, "max_tokens": 9 - n, "temperature": 0} for n in (5, 1, 7, 3)]
    assert together(repo_id, requests) == [ask(repo_id, **it) for it in requests]


@pytest.mark.parametrize("options", [["Yes", "No"], ["No", "Yes"]])
def test_one_of_returns_the_likelier_option(hub, options):
    assert ask(hub.publish(), one_of=options) == ("Yes", "stop", 3, 1)


def test_a_prompt_that_leaves_no_room_is_refused(hub):
    repo_id = hub.publish()
    assert ask(repo_id, "w1 " * 598)[1:] == ("length", 599, 1)
    with pytest.raises(litellm.ContextWindowExceededError, match="600 tokens"):
        ask(repo_id, "w1 " * 599)


@pytest.mark.parametrize("content", ["w1</s>w2", "w1\ud800"])
def test_control_tokens_and_broken_characters_stay_text(hub, content):
    assert ask(hub.publish(), content, max_tokens=1)[2] == 2


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"tools": [{"type": "function", "function": {"name": "add"}}]}, "does not support tools"),
        ({"response_format": {"type": "json_object"}}, "does not support response_format"),
        ({"temperature": -1}, "refused temperature"),
        ({"max_tokens": 0}, "refused max_tokens"),
        ({"one_of": []}, "refused one_of"),
        ({"content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}, "plain text"),
    ],
)
def test_what_cannot_be_honoured_is_refused(hub, params, cause):
    with pytest.raises(litellm.BadRequestError, match=cause):
        ask(hub.publish(), **params)


def test_calls_that_time_out_free_the_model(hub):
    repo_id = hub.publish(max_position_embeddings=10**6)
    for _ in range(3):  # more than the model has lanes
        with pytest.raises(litellm.Timeout):
            ask(repo_id, max_tokens=10**5, timeout=0.1)
    assert ask(repo_id, max_tokens=1, timeout=10)[1] == "length"


@pytest.mark.slow
def test_smollm_answers_and_chooses():
    text, reason, read, _ = ask(
        SMOL, "What is the capital of France? Answer in one word.", temperature=0, max_tokens=40
    )
    assert ("Paris" in text, reason, read) == (True, "stop", 42)
    assert ask(SMOL, "Name a fruit.", one_of=["Granite", "Apple"])[0] == "Apple"


@pytest.mark.slow
def test_flan_translates_chooses_and_never_cuts_a_prompt():
    text, reason, *_ = ask(FLAN, "Translate to German: The house is big.", temperature=0)
    assert ("Haus" in text, reason) == (True, "stop")
    assert ask(FLAN, "Translate to German: The house is big.", max_tokens=2, temperature=0)[1::2] == ("length", 2)
    for review, sentiment in [("A wonderful film, I loved it.", "positive"), ("An awful, boring film.", "negative")]:
        question = f"{review} Is this review positive or negative?"
        assert ask(FLAN, question, one_of=["positive", "negative"])[0] == sentiment
    with pytest.raises(litellm.ContextWindowExceededError):
        ask(FLAN, "word " * 512)


@pytest.mark.slow
def test_a_cancelled_call_stops_using_the_processor():
    async def cpu_seconds_after_cancelling():
        task = asyncio.create_task(call(SMOL, "Write a very long story.", temperature=0, max_tokens=4000))
        await asyncio.sleep(1)
        assert task.cancel()
        await asyncio.sleep(0.5)
        before = time.process_time()
        await asyncio.sleep(1)
        return time.process_time() - before

    prepare(SMOL, print)
    assert asyncio.run(cpu_seconds_after_cancelling()) < 0.1


EXIT_IN_MID_GENERATION = f"""
import asyncio, sys, threading, time, litellm
from worthit.models.local import prepare
prepare("{SMOL}", print)
messages = [dict(role="user", content="Write a very long story.")]
call = litellm.acompletion("local/{SMOL}", messages, temperature=0, max_tokens=4000)
caller = threading.Thread(target=asyncio.run, args=(call,), daemon=True)
caller.start()
time.sleep(2)
sys.exit(3 if caller.is_alive() else 1)
"""


@pytest.mark.slow
def test_a_process_exits_cleanly_in_mid_generation():
    prepare(SMOL, print)
    done = subprocess.run([sys.executable, "-c", EXIT_IN_MID_GENERATION], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (3, "")
