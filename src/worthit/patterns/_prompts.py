"""Pieces of prompt that several patterns share."""

import json
from collections.abc import Iterable

from worthit.spec.conversation import as_text
from worthit.spec.logged import described
from worthit.spec.solver import Brief


def describe(brief: Brief) -> str:
    """The task as told to a planner, critic or selector, whose calls carry no system text and no tools."""
    parts = [f"Instructions that come with the task:\n{brief.system}"] if brief.system else []
    if brief.history:
        parts.append(
            f"The conversation so far, in which the task is the user's next message:\n{as_text(brief.history)}"
        )
    parts.append(f"Task:\n{brief.prompt}")
    if brief.logged and brief.logged.after:
        parts.append(f"What has happened since:\n{as_text(described(brief.logged.after))}")
    if brief.logged and brief.logged.tools:
        parts.append(
            "Whoever works on the task may answer by calling these tools (you may not). Such an answer is shown as"
            f" JSON, with the arguments under the tool's name:\n{json.dumps(brief.logged.tools, ensure_ascii=False)}"
        )
    if brief.tools:
        tools = (f"- {tool.name}: " + tool.description.partition("\n")[0] for tool in brief.tools)
        parts.append("Whoever works on the task has these tools (you do not):\n" + "\n".join(tools))
    return "\n\n".join(parts)


def sections(entries: Iterable[tuple[str, str]]) -> str:
    """Texts under their titles."""
    return "\n\n".join(f"[{title}]\n{text}" for title, text in entries) or "(none yet)"


def numbered(title: str, texts: Iterable[str]) -> str:
    return sections((f"{title} {number}", text) for number, text in enumerate(texts, 1))


WHOLE_TASK = "Solve the whole task."

FINAL_FORM = (
    "Reply with only your complete answer to the task, in the form that the task asks for. Do not mention these notes."
)
