"""A few numbers for each call of a log. They are enough to find repeats and groups, and to draw a sample."""

import hashlib
import json
import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.messages import text_of
from worthit.readers.sampling import whole_groups

MOST_CONTINUATIONS = 3
"""An exchange that more calls go on from is a common opening, such as a greeting, and not one conversation."""

Numbers = NDArray[Any]
Key = tuple[int, int, int]
"""A call's record, and the hashes of its place and its request."""


class Chosen(NamedTuple):
    group: int
    label: int | None


@dataclass(frozen=True)
class Draw:
    chosen: dict[Key, Chosen]
    unanswered: int
    repeats: int


class _Column:
    """The hashes of the calls that have some value."""

    def __init__(self) -> None:
        self._calls, self._hashes = array("i"), array("Q")

    def add(self, call: int, value: int) -> None:
        self._calls.append(call)
        self._hashes.append(value)

    def arrays(self) -> tuple[Numbers, Numbers]:
        return np.asarray(self._calls), np.asarray(self._hashes)


class CallIndex:
    def __init__(self, seed: int) -> None:
        self._seed = str(seed)
        self._records, self._requests, self._exchanges = array("q"), array("Q"), array("Q")
        self._places, self._has_answer = array("I"), array("B")
        self._conversations, self._traces, self._continued = _Column(), _Column(), _Column()
        self._labels: dict[int, int] = {}
        self.request_bytes = 0

    def __len__(self) -> int:
        return len(self._records)

    def key_of(self, call: LoggedCall) -> Key:
        return call.record, _short_hash(call.place), _hash(self._seed + request_text(call))

    def add(self, call: LoggedCall, label: int | None, *, has_answer: bool) -> None:
        number, request = len(self), request_text(call)
        self.request_bytes += len(request)
        self._records.append(call.record)
        self._places.append(_short_hash(call.place))
        self._requests.append(_hash(self._seed + request))
        self._has_answer.append(has_answer)
        exchange, continued = _exchanges(call)
        self._exchanges.append(_hash(exchange))
        if call.trace:
            self._traces.add(number, _hash(call.trace))
        if call.conversation:
            self._conversations.add(number, _hash(call.conversation))
        elif continued:
            self._continued.add(number, _hash(continued))
        if label is not None:
            self._labels[number] = label

    def draw(self, size: int | None, *, is_grouped: bool) -> Draw:
        """Whole groups, and those with a label first. Neither the order of the calls nor their ids matter."""
        requests, has_answer = np.asarray(self._requests), np.asarray(self._has_answer, bool)
        # A log of requests alone, such as a batch's input, still makes tasks.
        usable = has_answer if has_answer.any() else ~has_answer
        is_labelled = np.zeros(len(self), bool)
        is_labelled[list(self._labels)] = True
        # Of equal requests, the first is kept, or the first that has a label.
        kept = np.lexsort((~is_labelled, requests)).astype(np.int32)
        kept = kept[usable[kept]]
        kept = kept[_are_firsts(requests[kept])]
        groups = self._groups(kept) if is_grouped else np.arange(len(self), dtype=np.int32)
        hint = "set `grouped: false` beside it"
        drawn = whole_groups(_in_order(kept, groups, requests, is_labelled), size or len(kept), hint)
        chosen = {
            (self._records[n], self._places[n], self._requests[n]): Chosen(int(groups[n]), self._labels.get(n))
            for n in drawn
        }
        return Draw(chosen, unanswered=int((~usable).sum()), repeats=int(usable.sum()) - len(kept))

    def _groups(self, kept: Numbers) -> Numbers:
        from scipy.sparse import coo_array, csgraph

        links = [_sharing(*column.arrays(), len(self)) for column in (self._conversations, self._traces)]
        one, other = np.hstack([*links, self._continuing(kept)])
        graph = coo_array((np.ones(len(one), bool), (one, other)), shape=(len(self), len(self)))
        return np.asarray(csgraph.connected_components(graph, directed=False)[1])

    def _continuing(self, kept: Numbers) -> Numbers:
        """Links each call to the one whose messages and answer it begins with. Examples in a prompt have none."""
        calls, continued = self._continued.arrays()
        is_kept = np.isin(calls, kept)
        _, places, counts = np.unique(continued[is_kept], return_inverse=True, return_counts=True)
        is_rare = counts[places] <= MOST_CONTINUATIONS
        calls, continued = calls[is_kept][is_rare], continued[is_kept][is_rare]
        exchanges = np.asarray(self._exchanges)
        order = np.argsort(exchanges, kind="stable")
        earlier = order[np.searchsorted(exchanges, continued, sorter=order).clip(max=len(order) - 1)]
        return np.vstack([calls, earlier])[:, exchanges[earlier] == continued].astype(np.int32)


def request_text(call: LoggedCall) -> str:
    """The same for exact repeats, whichever model they went to."""
    return json.dumps([call.messages, call.tools, call.params], sort_keys=True)


def _exchanges(call: LoggedCall) -> tuple[str, str | None]:
    """What was said up to and with the call's answer, and what was said up to the answer before it."""
    said, answered = [], 0
    for message in call.messages:
        if message["role"] != "system":  # It may change from turn to turn.
            tools = [each["function"]["name"] for each in message.get("tool_calls") or ()]
            said.append(f"{text_of(message).strip()}{tools}")
            answered = len(said) if message["role"] == "assistant" else answered
    if call.answer:
        said.append(f"{call.answer.text.strip()}{[each.name for each in call.answer.tool_calls]}")
    return "\0".join(said), "\0".join(said[:answered]) if answered else None


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()[:8])


def _short_hash(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "surrogatepass"))


def _are_firsts(in_order: Numbers) -> Numbers:
    return np.concatenate([[True], in_order[1:] != in_order[:-1]])[: len(in_order)]


def _sharing(calls: Numbers, hashes: Numbers, all_calls: int) -> Numbers:
    """Links the calls that have the same value. One that every call has says nothing."""
    order = np.argsort(hashes)
    calls, is_further = calls[order], ~_are_firsts(hashes[order])[1:]
    if len(calls) == all_calls and is_further.all():
        is_further[:] = False
    return np.vstack([calls[:-1][is_further], calls[1:][is_further]])


def _in_order(
    kept: Numbers, groups: Numbers, requests: Numbers, is_labelled: Numbers
) -> Iterator[tuple[str, list[int]]]:
    """The groups in the order in which they are drawn, each with its calls. `kept` is sorted by request."""
    calls = kept[np.lexsort((~is_labelled[kept], groups[kept]))]
    starts = np.flatnonzero(_are_firsts(groups[calls])).astype(np.int32)
    # The lowest hash of a large group is lower, but its last bits are not.
    turns = np.lexsort((requests[calls[starts]].astype(np.uint32), ~is_labelled[calls[starts]]))
    for turn in turns:
        end = starts[turn + 1] if turn + 1 < len(starts) else len(calls)
        yield "of one conversation or trace", calls[starts[turn] : end].tolist()
