"""Finds JSON in a model's text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

ANY_BRACKET = re.compile(r"[{\[]")
_MOST_ATTEMPTS = 50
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


def fenced_blocks(output: str) -> list[str]:
    """Without the name of their language."""
    return [re.sub(r"\A[A-Za-z]++\s", "", block) for block in output.split("```")[1::2]]


def json_in(output: str, *, prefers_object: bool = False) -> Any:
    """The whole output, else its last code block that is JSON, else the longest object or list in its prose.

    Raises ValueError or RecursionError if it has none.
    """
    for text in [output, *reversed(fenced_blocks(output)[-_MOST_ATTEMPTS:])]:
        try:
            return _STRICT.decode(text)
        except json.JSONDecodeError:
            continue
    found = []
    for candidate in find_json(output, limit=_MOST_ATTEMPTS, decoder=_STRICT, inside_broken=False):
        if not candidate.error:
            found.append(candidate)
        elif (
            not isinstance(candidate.error, json.JSONDecodeError) or '"' in output[candidate.start : candidate.end + 1]
        ):
            raise candidate.error  # Broken JSON, not prose: a part from inside it must not pass for the whole.
    if not found:
        raise ValueError("found no object or list")
    if prefers_object:
        found = [candidate for candidate in found if isinstance(candidate.value, dict)] or found
    return max(reversed(found), key=lambda candidate: candidate.end - candidate.start).value


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON value")


_STRICT = json.JSONDecoder(parse_constant=_refuse)
