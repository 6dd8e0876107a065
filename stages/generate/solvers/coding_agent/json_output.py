"""Reads an agent's JSON, whose shape may be any."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def messages_in(output: str) -> Iterator[Json]:
    """The objects of one JSON document, or of one on each line."""
    for text in (output, *output.split("\n")):
        with contextlib.suppress(ValueError, RecursionError):
            data = json.loads(text)
            yield from (item for item in (data if isinstance(data, list) else [data]) if isinstance(item, dict))
            if text is output:
                return


def totals(usages: list[Json]) -> dict[str, int]:
    counts = [
        (key, value) for usage in usages for key, value in usage.items() if type(value) is int and 0 <= value < 2**48
    ]
    return {name: sum(count for key, count in counts if key == name) for name, _ in counts}


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def number(value: Any) -> float:
    return value if isinstance(value, int | float) else 0
