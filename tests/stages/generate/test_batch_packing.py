"""How a round's requests are split into batches."""

from datetime import timedelta

import pytest

from worthit.models.batch.wire import Route
from worthit.models.pricing import Prices
from worthit.runtime.batches.replays import Queued
from worthit.spec.model_settings import ModelSettings, Price
from worthit.stages.generate.batches.packing import Reservations, pack
from worthit.stages.generate.batches.refusals import Refusals
from worthit.warehouse.records import BatchRecord, now

OPENAI, ANTHROPIC = "openai/worker", "anthropic/worker"
AMPLE = dict.fromkeys((OPENAI, ANTHROPIC), float("inf"))
STATED = "Enqueued token limit reached for worker. Limit: 1,000 enqueued tokens."


def prices():
    return Prices(dict.fromkeys(AMPLE, ModelSettings(price=Price(input=0, output=2e6))))


def queued(model=OPENAI, size=100, path="chat/completions", limit=1):
    return Queued(model, Route(path, ""), 10, limit, size, 0, 0)


def packed_from(queue, left_usd=1e9, known=None):
    reservations = Reservations()
    reservations.price(queue, known or prices())
    return pack(queue, reservations.usd, AMPLE, left_usd, [])


def sizes(packed):
    return [len(it.requests) for it in packed.packs]


def batch(ending, tokens=100, error=None, hours_ago=0):
    at = now() - timedelta(hours=hours_ago)
    ids = {"run_id": "r", "judging_id": "j", "model": OPENAI, "requests": 1, "reserved_usd": 0}
    return BatchRecord(**ids, ending=ending, estimated_tokens=tokens, error=error, recorded_at=at)


@pytest.mark.parametrize(
    ("queue", "expected"),
    [
        ([queued()] * 50_001, [50_000, 1]),
        ([queued(size=70_000_000)] * 3, [2, 1]),
        ([queued(ANTHROPIC, size=70_000_000)] * 4, [3, 1]),
        ([queued(), queued(path="responses"), queued(ANTHROPIC), queued()], [2, 1, 1]),
    ],
)
def test_a_batch_has_one_model_and_route_and_stays_within_the_providers_limits(queue, expected):
    assert sizes(packed_from(queue)) == expected


def test_a_batch_reserves_the_longest_replies_at_the_batch_price_and_the_rest_waits():
    packed = packed_from([queued(limit=3)] * 5, 10)

    assert (sizes(packed), packed.packs[0].reserved_usd, packed.unaffordable) == ([3], 9, 2)


def test_each_reply_vouches_for_the_length_of_ten_more_unless_there_is_a_limit():
    known = prices()
    known[OPENAI].recall(2, longest_tokens=1)

    [free], [limited] = (packed_from([queued(limit=limit)] * 21, known=known).packs for limit in (None, 100))

    assert (free.reserved_usd, limited.reserved_usd) == (20 + 2000, 21 * 100)


@pytest.mark.parametrize(
    ("batches", "room"),
    [
        ([batch("queue_full", 9000, STATED)], 800),
        ([batch("queue_full", 700, STATED)], 350),
        ([batch("queue_full", 700, STATED), batch("completed"), batch("completed")], 800),
        ([batch("queue_full", 100, STATED)], float("inf")),
        ([batch("queue_full", 100, "Over the limit of 30 requests")], 50),
        ([batch("queue_full", 100, "Over the limit of 30 requests"), batch("completed")], 100),
    ],
)
def test_the_room_in_a_queue(batches, room):
    assert Refusals.of(batches).room_tokens == room


def test_a_full_queue_is_waited_for_longer_each_time_and_given_up_after_a_day():
    many = [batch("queue_full")] * 20

    assert Refusals.of(many[:3]).delay_s(many[0].recorded_at) == 2
    assert Refusals.of(many).delay_s(many[0].recorded_at) == 600
    assert not Refusals.of(many).are_hopeless(8)
    assert Refusals.of([batch("queue_full", hours_ago=26), *many]).are_hopeless(8)
