"""Decides which of a round's requests go out now, in which batches, and what is reserved for each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from worthit.models.batch.support import APIS
from worthit.models.batch.wire import Route
from worthit.models.price_list import provider_of
from worthit.models.pricing import Prices
from worthit.runtime.batches.replays import Queued

_BYTES_AROUND_A_REQUEST = 200


class Reservations:
    """Of each request in a round's queue, worked out as that grows."""

    def __init__(self) -> None:
        self.usd: list[float] = []
        self.total_usd = 0.0
        self._before: Counter[str] = Counter()

    def price(self, queue: list[Queued], prices: Prices) -> None:
        for request in queue[len(self.usd) :]:
            pricing, before = prices[request.model], self._before[request.model]
            self.usd.append(pricing.likely_most_in_a_batch(request.tokens, request.reply_limit, before))
            self.total_usd += self.usd[-1]
            self._before[request.model] += 1


@dataclass
class Pack:
    """The requests of one batch."""

    model: str
    route: Route
    requests: list[Queued] = field(default_factory=list)
    size: int = 0
    reserved_usd: float = 0

    @property
    def tokens(self) -> float:
        return sum(request.tokens for request in self.requests)


@dataclass
class Packed:
    packs: list[Pack] = field(default_factory=list)
    crowded: set[str] = field(default_factory=set)
    """The models whose queue had no room for some."""
    unaffordable: int = 0


def pack(
    queue: list[Queued],
    reserved_usd: list[float],
    room_tokens: Mapping[str, float],
    left_usd: float,
    busy: Iterable[str],
) -> Packed:
    """Earlier requests go first, so that whole blocks finish. `busy` has the models of the open batches.

    A model's first request goes whatever its size, unless the room is 0.
    """
    packed, busy, room = Packed(), set(busy), dict(room_tokens)
    apis = {model: APIS[provider_of(model)] for model in room}
    by_route: dict[tuple[str, Route], list[Pack]] = defaultdict(list)
    for number, (request, usd) in enumerate(zip(queue, reserved_usd, strict=True)):
        model, size = request.model, request.size + _BYTES_AROUND_A_REQUEST
        if model in packed.crowded or not room[model] or (request.tokens > room[model] and model in busy):
            packed.crowded.add(model)
            continue
        if left_usd <= 0 or usd > left_usd:
            packed.unaffordable = len(queue) - number
            break
        own, api = by_route[model, request.route], apis[model]
        if not own or len(own[-1].requests) == api.MOST_REQUESTS or own[-1].size + size > api.MOST_BYTES:
            own.append(Pack(model, request.route))
            packed.packs.append(own[-1])
        own[-1].requests.append(request)
        own[-1].size += size
        own[-1].reserved_usd += usd
        left_usd -= usd
        room[model] -= request.tokens
        busy.add(model)
    return packed
