"""Turns the calls of production logs into tasks."""

import base64
import dataclasses
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from worthit.readers.file_patterns import matching_files
from worthit.readers.images import image_of
from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.grading import Grading
from worthit.readers.logs.known_answers import KnownAnswers, derived_id
from worthit.readers.logs.messages import image_urls, parts_of, with_numbered_images
from worthit.readers.logs.selection import Drawn, Selection, select
from worthit.runtime.progress import current_progress
from worthit.spec.errors import InputError
from worthit.spec.image import Image
from worthit.spec.log_source import LoggedTasks, LogSource, LogSummary
from worthit.spec.logged import PARAMETERS, TOOL_CALLS, calls_as_output, described, text_of
from worthit.spec.task import Task
from worthit.spec.validation import validate


def load_logs(source: LogSource, folder: Path) -> LoggedTasks:
    """A relative path starts at `folder`."""
    paths = list(dict.fromkeys(path for given in source.logs for path in matching_files(given, folder)))
    known = KnownAnswers(folder / Path(source.labels).expanduser() if source.labels else None, source.encoding)
    selection = select(paths, source, known)
    if selection.drawn:
        known.require_joined()
    grading = Grading(source, selection.drawn, known.answers)
    cached_share = _cached_share(selection.drawn)
    tasks = list(_tasks(selection, grading, is_grouped=source.grouped, is_cached=cached_share > 0))
    summary = LogSummary(
        calls=selection.calls,
        filtered_out=selection.filtered_out,
        skipped=dict(selection.skipped.most_common()),
        tasks=len(tasks),
        free_fields=sorted(grading.uncompared),
        cached_share=cached_share,
        labelled_tasks=sum(bool(task.expected and task.logged and not task.logged.is_reference) for task in tasks),
    )
    examples = [selection.examples[reason] for reason in summary.skipped if reason in selection.examples]
    if not tasks:
        raise InputError("\n".join([f"{paths[0].name}: no call can be used. {summary.sentence}", *examples]))
    for reason, example in selection.examples.items():
        if reason != "failed":
            others = selection.skipped[reason] - 1
            current_progress().warn(f"{example} It is skipped{f', with {others:,} more' * bool(others)}.")
    return LoggedTasks(tasks, summary)


def _cached_share(drawn: list[Drawn]) -> float:
    usages = [each.call.usage for each in drawn if each.call.usage]
    return sum(usage.cached_tokens for usage in usages) / max(1, sum(usage.input_tokens for usage in usages))


def _tasks(selection: Selection, grading: Grading, *, is_grouped: bool, is_cached: bool) -> Iterator[Task]:
    own_ids = Counter(id for drawn in selection.drawn for id in drawn.call.ids)
    sizes = Counter(drawn.group for drawn in selection.drawn)
    systems = Counter(parts_of(drawn.call.messages).system for drawn in selection.drawn)
    group_names: dict[int, str] = {}
    for drawn in selection.drawn:
        call = drawn.call
        id = next((id for id in call.ids if own_ids[id] == 1), None) or derived_id(call)
        group = group_names.setdefault(drawn.group, call.conversation or call.trace or id)
        try:
            images = list(_images(call))
        except ValueError:
            selection.skip("unsupported", call.place, "Its image is damaged, too large, or of an unusual format.")
            continue
        if (graded_by := grading.of(drawn)) is None:
            selection.skip("unreadable", call.place, "The logged answer is cut off, or the checks find none in it.")
            continue
        fields: dict[str, Any] = _asked(call) | graded_by | {"id": id, "images": images}
        fields["group"] = (group if sizes[drawn.group] > 1 else None) if is_grouped else id
        fields["logged"] |= {"answer": _answer(call), "is_reference": _is_reference(drawn, graded_by)}
        fields["logged"]["caches_system"] = is_cached and systems[fields["system"]] > 1
        try:
            yield validate(Task, fields, drawn.place).found_at(drawn.place)
        except InputError as error:
            if drawn.label is not None:  # The user wrote that, and can mend it.
                raise
            selection.skip("unreadable", call.place, str(error).removeprefix(call.place).lstrip(",: "))


def _is_reference(drawn: Drawn, graded_by: dict[str, Any]) -> bool:
    return drawn.label is None and graded_by["expected"] is not None


def _asked(call: LoggedCall) -> dict[str, Any]:
    system, before, asking, after = parts_of(with_numbered_images(call.messages))
    history = described(before)
    params = {name: value for name, value in call.params.items() if name in PARAMETERS}
    request = {"before": [] if history == before else before, "after": after, "tools": call.tools, "params": params}
    request["parts"] = asking["content"] if isinstance(asking["content"], list) else []
    related = {"model": call.model, "conversation_id": call.conversation, "trace_id": call.trace}
    return {
        "category": TOOL_CALLS if call.answer and call.answer.tool_calls else None,
        "system": system,
        "history": history,
        "prompt": text_of(asking),
        "metadata": call.columns | {name: value for name, value in related.items() if value},
        "logged": {"request": request, "model": call.model},
    }


def _answer(call: LoggedCall) -> dict[str, Any] | None:
    if not call.answer:
        return None
    tool_calls = [(each.name, each.arguments) for each in call.answer.tool_calls]
    return {
        "output": calls_as_output(tool_calls) if tool_calls else call.answer.text,
        "is_tool_call": bool(tool_calls),
        "cost_usd": call.cost_usd or None,  # Loggers write 0 for a model whose price they don't know.
        "duration_ms": call.duration_ms,
        **(dataclasses.asdict(call.usage) if call.usage else {}),
    }


def _images(call: LoggedCall) -> Iterator[Image]:
    """Raises ValueError for one that a provider would reject."""
    for number, url in enumerate(image_urls(call.messages), 1):
        try:
            yield image_of(base64.b64decode(url.partition(",")[2]), f"logged image {number}", call.place)
        except InputError as error:
            raise ValueError(str(error)) from None
