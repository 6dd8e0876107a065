"""The patterns of a registry."""

import inspect
import json
from typing import Any

from worthit.report.document import Block, Table
from worthit.report.result import Listing
from worthit.runtime.subjects import shown_defaults
from worthit.spec.part import Part
from worthit.spec.registry import Registry, declared_calls


class PatternSummary(Part):
    name: str
    description: str
    options: dict[str, Any]
    min_calls: int | None
    max_calls: int | None


class Patterns(Listing[PatternSummary]):
    def _document(self) -> list[Block]:
        rows = [
            [
                row.name,
                "–".join(dict.fromkeys(map(str, (row.min_calls, row.max_calls)))) if row.max_calls else "unknown",
                " ".join([row.description, *(f"{name}={json.dumps(value)}" for name, value in row.options.items())]),
            ]
            for row in self
        ]
        return [Table(["pattern", "calls", "what it does, and its options"], rows, ("what it does, and its options",))]


def describe_patterns(registry: Registry) -> Patterns:
    summaries = Patterns()
    for name, pattern in registry.items():
        fewest, most = declared_calls(pattern, {}) or (None, None)
        description, options = (inspect.getdoc(pattern) or "").partition("\n")[0], shown_defaults(pattern)
        summaries.append(
            PatternSummary(name=name, description=description, options=options, min_calls=fewest, max_calls=most)
        )
    return summaries
