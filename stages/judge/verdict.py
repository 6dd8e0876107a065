"""Finds the judge's own verdict in its reply: not one in its reasoning, and not one quoted from the graded text."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any

from worthit.spec.json_in_text import Candidate, find_json

_THINK_TAG = re.compile(r"</?think(?:ing)?>")
_OBJECT_START = re.compile(r'\{(?=\s*")')
_VERDICT_START = re.compile(r'\{(?=\s*"(?:c\d|c?\\u))')
_PREFERENCE_START = re.compile(r'\{(?=\s*"(?:reason|winner|[a-z]*\\u))')
_CRITERION_KEY = re.compile(r"c\d+")
_WINNER_KEY = re.compile("winner")
_REPEATED = "\0repeated"
_MOST_OBJECTS = 5000

WINNERS = ("A", "B", "tie")
Verdict = dict[str, tuple[bool, str | None]]


class InvalidVerdict(Exception):
    pass


def read_verdict(reply: str, keys: Sequence[str], graded: str) -> Verdict:
    verdicts = [_checked(item, keys) for item in _own_objects(reply, graded, _CRITERION_KEY, _VERDICT_START)]
    _require_one({tuple(verdict[key][0] for key in keys) for verdict in verdicts})
    return verdicts[-1]


def read_preference(reply: str, graded: str) -> tuple[str, str | None]:
    """One of `WINNERS`, and the reason."""
    found = _own_objects(reply, graded, _WINNER_KEY, _PREFERENCE_START)
    if any(_REPEATED in item for item in found):
        raise InvalidVerdict("a key stood twice")
    spellings = {winner.lower(): winner for winner in WINNERS}
    winners = {str(item["winner"]).strip().lower() for item in found}
    if not winners <= spellings.keys():
        raise InvalidVerdict('"winner" was not "A", "B" or "tie"')
    _require_one(winners)
    return spellings[winners.pop()], str(found[-1].get("reason") or "") or None


def require_whole(reply: str) -> None:
    """For a reply that the provider says it ended early."""
    if not (reply.lstrip().startswith("{") and reply.rstrip().endswith("}")):
        raise InvalidVerdict("it was cut off, by the token limit or a filter")


def _own_objects(reply: str, graded: str, key: re.Pattern[str], opening: re.Pattern[str]) -> list[dict[str, Any]]:
    found = [item for item in _outside_reasoning(reply) if any(map(key.fullmatch, item))]
    planted = [item.value for item in _objects(graded, opening, nested=True)] if found else []
    if own := [item for item in found if item not in planted]:
        return own
    raise InvalidVerdict("it only quoted the graded text" if found else "it held no JSON verdict")


def _require_one(verdicts: Collection[object]) -> None:
    if len(verdicts) > 1:
        raise InvalidVerdict("it held verdicts that disagree")


def _outside_reasoning(reply: str) -> list[dict[str, Any]]:
    objects = _objects(reply, _OBJECT_START)
    # A tag inside an object is only quoted.
    gaps = zip([0, *(item.end for item in objects)], [*(item.start for item in objects), len(reply)], strict=True)
    tags = [tag for gap in gaps for tag in _THINK_TAG.finditer(reply, *gap)]
    # With or without an opening tag, all before a closing one was reasoning.
    start = max((tag.end() for tag in tags if tag[0].startswith("</")), default=0)
    end = min((tag.start() for tag in tags if tag.start() >= start), default=len(reply))
    return [item.value for item in objects if start <= item.start < end]


def _objects(text: str, opening: re.Pattern[str], *, nested: bool = False) -> list[Candidate]:
    objects = []
    candidates = find_json(text, opening, limit=_MOST_OBJECTS, decoder=_DECODER, inside_valid=nested)
    for count, candidate in enumerate(candidates, 1):
        if count == _MOST_OBJECTS:
            raise InvalidVerdict("it, or the graded text, held too much JSON to tell the verdict from a quotation")
        if not candidate.error:
            objects.append(candidate)
    return objects


def _checked(item: dict[str, Any], keys: Sequence[str]) -> Verdict:
    if _REPEATED in item or any(isinstance(entry, dict) and _REPEATED in entry for entry in item.values()):
        raise InvalidVerdict("a key stood twice")
    if missing := [key for key in keys if key not in item]:
        raise InvalidVerdict(f"{', '.join(missing)} was missing")
    if len(item) > len(keys):
        raise InvalidVerdict(f"it had other keys than {', '.join(keys)}")
    for key, entry in item.items():
        if not isinstance(entry, dict) or not isinstance(entry.get("met"), bool):
            raise InvalidVerdict(f'"met" of {key} was no boolean')
    return {key: (entry["met"], str(entry.get("reason") or "") or None) for key, entry in item.items()}


def _marking_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    item = dict(pairs)
    return item if len(item) == len(pairs) else item | {_REPEATED: True}


_DECODER = json.JSONDecoder(object_pairs_hook=_marking_repeats, strict=False)
