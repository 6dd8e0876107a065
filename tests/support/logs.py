"""Small production logs, as OpenAI request and response pairs."""

import json
from pathlib import Path

SYSTEM = "Sort the message into billing or shipping."
WEATHER = {
    "type": "function",
    "function": {"name": "get_weather", "parameters": {"type": "object", "properties": {"city": {"type": "string"}}}},
}


def tool_call(name, **arguments):
    call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def pair(id, said, answer, *, system=SYSTEM, request=None, **keys):
    """`said` is the prompt, or a list of messages. Texts in that list are the user's and the assistant's in turn."""
    messages = [
        {"role": "assistant" if n % 2 else "user", "content": each} if isinstance(each, str) else each
        for n, each in enumerate([said] if isinstance(said, str) else said)
    ]
    message = {"role": "assistant", "content": answer} if isinstance(answer, str) else answer
    opening = [{"role": "system", "content": system}] if system else []
    response = {
        "id": id,
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100},
    }
    return {
        "request": {"model": "gpt-5.4", "messages": opening + messages, **(request or {})},
        "response": response,
    } | keys


def label_of(number):
    return "billing" if number % 2 else "shipping"


def sorted_messages(count, **keys):
    return [pair(f"c{n}", f"Message {n}", label_of(n), latency_ms=700, **keys) for n in range(count)]


def write_log(calls, file="traffic.jsonl"):
    Path(file).write_text("".join(json.dumps(call) + "\n" for call in calls), "utf-8")
    return file
