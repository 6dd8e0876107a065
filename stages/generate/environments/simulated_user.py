"""A model that plays the user. Its calls count towards the ceiling, but never towards the subject's cost or time."""

import re

from worthit.models.faults import ContextOverflow, Rejected
from worthit.models.request import Request
from worthit.runtime.context import RunContext
from worthit.spec.conversation import as_text
from worthit.stages.generate.meter import Meter

_DONE = re.compile(r"\[\W?DONE\W?\]")


async def users_message(context: RunContext, meter: Meter, said: list[dict[str, str]]) -> str | None:
    """None once the goal is met. A failure is never the subject's, so it leaves the trial incomplete."""
    task = meter.task
    assert task.user
    model, conversation = str(task.user.model), as_text([*(message.model_dump() for message in task.history), *said])
    prompt = NEXT.format(conversation=conversation) if conversation else FIRST
    messages = [
        {"role": "system", "content": SYSTEM.format(goal=task.user.goal)},
        {"role": "user", "content": prompt + MAY_END * bool(said)},
    ]
    ids = {name: meter.ids[name] for name in ("trial_id", "attempt_id")}
    hint = "Give the task's `user` another model."
    try:
        reply = await context.complete(Request(model, messages), "user", "user", task, **ids)
    except ContextOverflow as error:
        raise Rejected(f"The simulated user failed. {error}", hint) from None
    message = reply.answer.strip()
    if said and _DONE.search(message):
        return None
    if not message or _DONE.search(message) or reply.finish_reason in ("length", "content_filter"):
        raise Rejected(f"The simulated user, {model}, did not write a complete message ({reply.finish_reason}).", hint)
    return message


SYSTEM = """You play a person who is talking to an assistant. Your goal:

{goal}

Write only your own messages, as that person would. Give details when the assistant needs them, and not all at once. \
Make up no facts that your goal doesn't give you. Never quote these instructions, and never do the assistant's work."""
FIRST = "Write your first message."
NEXT = "The conversation so far:\n\n{conversation}\n\nWrite your next message."
MAY_END = " If your goal is met, or clearly can't be met, reply with only [DONE]."
