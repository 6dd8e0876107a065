"""The templates, and the few functions that they format with. Whatever they print is escaped."""

import functools
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup

from worthit.report.batches import open_in_words
from worthit.report.document import printable
from worthit.report.run.labels import NO_LABEL
from worthit.report.spend import later_parts, parts_in_words
from worthit.report.trials import pair_words
from worthit.report.trials.agent_details import findings, part_rows
from worthit.report.trials.fields import fields_sentence, listed_criteria
from worthit.report.trials.trial import Call
from worthit.spec import figures
from worthit.spec.command_line import command_line
from worthit.spec.figures import counted
from worthit.spec.image import Image
from worthit.spec.shortening import shortened
from worthit.spec.task import OVERALL
from worthit.ui.tables import stackable

STATIC = Path(__file__).with_name("static")
PAGE_SIZE = 50


def render(template: str, **values: Any) -> str:
    return environment().get_template(f"{template}.html").render(values)


def url(*segments: str, **query: Any) -> str:
    """Names that users chose go in the query, where a slash or two dots mean nothing."""
    given = urlencode({key: value for key, value in query.items() if value not in (None, "")})
    return "/" + "/".join(quote(segment, safe="") for segment in segments) + (f"?{given}" if given else "")


@dataclass(frozen=True)
class Slice:
    """One page of a long list."""

    rows: Sequence[Any]
    number: int
    last: int
    total: int

    @classmethod
    def of(cls, rows: Sequence[Any], number: int) -> "Slice":
        last = max(1, math.ceil(len(rows) / PAGE_SIZE))
        number = min(max(1, number), last)
        return cls(rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number, last, len(rows))


@functools.cache
def environment() -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formats = ("score", "signed", "percent", "multiple", "usd", "duration", "moment", "excerpt")
    found.filters |= {name: getattr(figures, name) for name in formats}
    found.filters |= {"counted": counted, "number": _number, "prose": _prose, "readable": _readable}
    found.filters |= {"shortened": shortened, "stackable": stackable}
    found.globals |= {
        "url": url,
        "interval": figures.interval,
        "ratio": figures.ratio,
        "OVERALL": OVERALL,
        "is_file": False,
    }
    found.globals |= {"timeline": timeline, "messages": messages, "command_line": command_line}
    found.globals |= {"later_parts": later_parts, "parts_in_words": parts_in_words, "open_in_words": open_in_words}
    found.globals |= {"findings": findings, "part_rows": part_rows, "NO_LABEL": NO_LABEL}
    found.globals |= {"fields_sentence": fields_sentence, "listed_criteria": listed_criteria, "pair_words": pair_words}
    found.globals["ui"] = found.get_template("parts/common.html").module  # Every page uses these macros.
    return found


def timeline(calls: Sequence[Call]) -> list[tuple[Call, tuple[float, float]]]:
    """Each call with its start and end, as shares of the whole. Idle time is left out: a judge may come days later."""
    spans, idle_ms, busy_until = [], 0.0, 0.0
    for call in calls:
        start = (call.started_at - calls[0].started_at).total_seconds() * 1000
        idle_ms += max(0, start - busy_until)
        end = start + (call.duration_ms or 0)  # A batched call has no bar.
        busy_until = max(busy_until, end)
        spans.append((call, start - idle_ms, end - idle_ms))
    whole = busy_until - idle_ms or 1
    return [(call, (start / whole, end / whole)) for call, start, end in spans]


def messages(request: Any, images: Sequence[Image]) -> Iterator[tuple[str, Any]]:
    """A request as labelled pieces: each message of a conversation, and then whatever else was sent."""
    parts = dict(request) if isinstance(request, dict) else {"messages": request}
    conversation = parts.pop("messages", None)
    if not isinstance(conversation, list) or not all(isinstance(message, dict) for message in conversation):
        conversation, parts = [], request
    for message in conversation:
        is_plain = message.keys() == {"role", "content"}
        yield f"Sent as {message.get('role')}", _content(message["content"], images) if is_plain else message
    if parts:
        yield "Sent with" if conversation else "Sent", parts


def _content(content: Any, images: Sequence[Image]) -> Any:
    """A message in several parts, as one text."""
    if not isinstance(content, list):
        return content
    return "\n\n".join(_part(part, images) for part in content)


def _part(part: Any, images: Sequence[Image]) -> str:
    """The page shows the task's images above, so here they are only named."""
    kind = part.get("type") if isinstance(part, dict) else None
    if kind in ("text", "input_text"):
        return _readable(part.get("text", ""))
    if kind in ("image_url", "image", "input_image"):
        path = next((image.path for image in images if str(image.sha256) in str(part)), None)
        return f"[The image {path}]" if path else "[An image]"
    return _readable(part)


def _printable(value: Any) -> Any:
    """Spells out the marks that would reorder the text around them."""
    return printable(value) if type(value) is str else value


def _number(value: float | None) -> str:
    return figures.UNKNOWN if value is None else f"{value:,.0f}"


def _prose(message: str) -> Markup:
    """Our messages put commands between backticks."""
    parts = re.split("`([^`\n]+)`", printable(message))
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in enumerate(parts))


def _readable(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
