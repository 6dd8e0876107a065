"""Writes values as Python source. A text stays a text, and a masked credential is read from a variable."""

import math
import re
from dataclasses import dataclass
from typing import Any

from worthit.spec.secrets import MASK

_WIDTH = 120
_INDENT = "    "


@dataclass(frozen=True)
class Code:
    """An expression of our own making."""

    source: str


def literal(value: Any, depth: int = 0) -> str:
    """`depth` is the indentation of the line on which it starts."""
    if isinstance(value, Code):
        return value.source
    if isinstance(value, str):
        # Without a quotation mark in it, the text reads the same between double ones.
        return repr(value) if {'"', "'"} & set(value) else f'"{repr(value)[1:-1]}"'
    if isinstance(value, dict):
        items, ends = [f"{literal(key)}: {literal(part, depth + 1)}" for key, part in value.items()], "{}"
    elif isinstance(value, list):
        items, ends = [literal(part, depth + 1) for part in value], "[]"
    else:
        return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)
    line = ", ".join(items)
    if "\n" not in line and len(line) < _WIDTH - 30 - len(_INDENT) * depth:
        return f"{ends[0]}{line}{ends[1]}"
    return "\n".join([ends[0], *(f"{_INDENT * (depth + 1)}{item}," for item in items), _INDENT * depth + ends[1]])


class Variables:
    """Names an environment variable for each credential that a run did not store."""

    def __init__(self) -> None:
        self.places: dict[str, str] = {}
        """What each one stands for."""

    def reading(self, *path: str, within: str = MASK) -> str:
        """`path` leads to the credential, from the model's name. `within` is the stored text that it is a part of."""
        name = re.sub(r"[^A-Z0-9]+", "_", f"{path[0]} {' '.join(path[1:])}".upper()).strip("_")
        self.places[name := f"ANSWER_{name}"] = f"{'.'.join(path[1:])} of {path[0]}"
        if within != MASK:
            self.places[name] += f', for the … in "{within.replace(MASK, "…")}"'
        return f'os.environ["{name}"]'

    def unmasked(self, value: Any, *path: str) -> Any:
        if isinstance(value, dict):
            return {key: self.unmasked(part, *path, key) for key, part in value.items()}
        if isinstance(value, list):
            return [self.unmasked(part, *path, str(number)) for number, part in enumerate(value, 1)]
        if not isinstance(value, str) or MASK not in value:
            return value
        first, *rest = value.split(MASK)
        terms = [literal(first)]
        for number, after in enumerate(rest, 1):
            own_path = (*path, str(number)) if len(rest) > 1 else path
            terms += [self.reading(*own_path, within=value), literal(after)]
        return Code(" + ".join(term for term in terms if term != '""'))
