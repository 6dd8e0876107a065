"""Takes a call's ids, timing and columns from the attributes around it."""

import functools
import math
import re
from collections.abc import Container, Mapping
from typing import Any

from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.values import Json, as_amount, as_id, as_object, elapsed_ms, first, ids_of
from worthit.spec.credentials import Suspicion, spans_in, suspicion_of

MAX_COLUMN_CHARACTERS = 200
MAX_COLUMNS = 100
_MAX_DEPTH = 3

# These are names as `_plain` spells them, with the one to prefer first.
_IDS = ("id", "requestid", "customid", "callid", "logid")
_CONVERSATIONS = ("conversationid", "sessionid", "threadid", "chatid")
_MILLISECONDS = ("latencyms", "durationms", "elapsedms", "responsetimems")
_SECONDS = tuple(name + unit for name in ("latency", "duration", "elapsed") for unit in ("s", "sec", "seconds"))
_STARTS = ("starttime", "startedat", "starttimestamp", "requesttime", "start")
_ENDS = ("endtime", "endedat", "finishedat", "completedat", "endtimestamp", "end")
_COSTS = ("costusd", "totalcostusd", "cost", "totalcost", "responsecost")
_FACTS = {*_IDS, *_CONVERSATIONS, *_MILLISECONDS, *_SECONDS, *_STARTS, *_ENDS, *_COSTS, "traceid"}

_BAGS = {"metadata", "meta", "attributes", "properties", "tags", "labels", "extra", "context"}
_NO_COLUMN = re.compile(
    r"cookie|tokencount|apibase|baseurl|(^|\.)(system|instructions)$"
    r"|(headers?|tokens|usage|messages?|prompts?|completions?|content|input|output|(?<!con)text|body|query|question"
    r"|answer|response|reply)(\.|$)"
)


def describe(call: LoggedCall, attributes: Mapping[str, Any], without: Container[str] = ()) -> None:
    """Fills in what the call still lacks from attributes with the usual names. The others become its columns."""
    if not attributes:
        return
    facts: Json = {}
    for name, value in _flat({name: value for name, value in attributes.items() if name not in without}).items():
        if (plain := _plain(name)) in _FACTS:
            facts.setdefault(plain, value)
        elif len(call.columns) < MAX_COLUMNS and _is_column(name, value):
            call.columns.setdefault(name, value)
    if not facts:
        return
    call.ids = ids_of(*call.ids, *map(facts.get, _IDS))
    call.conversation = call.conversation or as_id(first(facts, *_CONVERSATIONS))
    call.trace = call.trace or as_id(facts.get("traceid"))
    if call.cost_usd is None:
        call.cost_usd = as_amount(first(facts, *_COSTS))
    if call.duration_ms is None:
        call.duration_ms = _duration_ms(facts)


def _duration_ms(facts: Json) -> float | None:
    """A bare `latency` is not read, since it is as often in seconds as in milliseconds."""
    if (milliseconds := as_amount(first(facts, *_MILLISECONDS))) is not None:
        return milliseconds
    if (seconds := as_amount(first(facts, *_SECONDS))) is not None:
        return seconds * 1000
    return elapsed_ms(first(facts, *_STARTS), first(facts, *_ENDS))


def _flat(attributes: Mapping[str, Any], prefix: str = "", depth: int = 0) -> Json:
    flat: Json = {}
    inner: Json = {}
    for name, value in attributes.items():
        if name in _BAGS:
            value = as_object(value) or value
        if isinstance(value, dict):
            if depth < _MAX_DEPTH and _may_be_column(name):
                inner |= _flat(value, prefix if name in _BAGS else f"{prefix}{name}.", depth + 1)
        elif isinstance(value, list):
            if name == "tags" and all(isinstance(tag, str) for tag in value):
                flat[prefix + name] = ", ".join(sorted(value))
        elif value is not None and value != "":
            flat[prefix + name] = value
    return inner | flat


@functools.lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    """The same for `session_id`, `sessionId` and `session.id`."""
    return re.sub(r"[-_. ]", "", name.lower())


@functools.lru_cache(maxsize=4096)
def _may_be_column(name: str) -> bool:
    return suspicion_of(name) < Suspicion.CERTAIN and not _NO_COLUMN.search(re.sub(r"[-_ ]", "", name.lower()))


def _is_column(name: str, value: Any) -> bool:
    if not _may_be_column(name):
        return False
    if isinstance(value, str):
        return 0 < len(value) <= MAX_COLUMN_CHARACTERS and not _has_credential(name, value)
    return not isinstance(value, float) or math.isfinite(value)


@functools.lru_cache(maxsize=4096)
def _has_credential(name: str, value: str) -> bool:
    return bool(spans_in(value, suspicion_of(name)))
