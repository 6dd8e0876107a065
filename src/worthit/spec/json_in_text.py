"""Finds JSON in a model's text. Which of the values is the answer is for the caller to say."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

ANY_BRACKET = re.compile(r"[{\[]")
_PLAIN = json.JSONDecoder()


@dataclass(frozen=True)
class Candidate:
    """What follows an opening bracket: a value, or else an error. Then `end` is where it stopped being JSON."""

    start: int
    end: int
    value: Any = None
    error: ValueError | RecursionError | None = None


def find_json(
    text: str,
    opening: re.Pattern[str] = ANY_BRACKET,
    *,
    limit: int,
    decoder: json.JSONDecoder = _PLAIN,
    inside_valid: bool = False,
    inside_broken: bool = True,
) -> Iterator[Candidate]:
    """A candidate for each match of `opening`, which has to end with the bracket.

    Each may read the whole text, so there are at most `limit`. The flags say whether to look inside a candidate too.
    """
    position = 0
    for _ in range(limit):
        if not (bracket := opening.search(text, position)):
            return
        candidate = _read(text, bracket.end() - 1, decoder)
        looks_inside = inside_broken if candidate.error else inside_valid
        position = bracket.end() if looks_inside else max(candidate.end, bracket.end())
        yield candidate


def _read(text: str, start: int, decoder: json.JSONDecoder) -> Candidate:
    try:
        value, end = decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        return Candidate(start, error.pos, error=error)
    except (ValueError, RecursionError) as error:
        return Candidate(start, start, error=error)
    return Candidate(start, end, value)
