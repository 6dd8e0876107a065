"""Benchmarks for runs with batches, and what must hold of every such run once it is complete."""

from collections import Counter

import pytest

from support.benchmarks import CALL_USD, PRICE, tasks, write_benchmark

VENDORS = ("openai", "anthropic")
PILOT = 4
"""Blocks, for one subject and no ceiling."""


def write_batched(vendor="openai", count=10, settings=None, **keys):
    models = {f"{vendor}/{name}": {"price": PRICE, **(settings or {})} for name in ("worker", "judge")}
    usual = {"model": f"{vendor}/worker", "judge_model": f"{vendor}/judge", "models": models, "tasks": tasks(count)}
    return write_benchmark(**usual | {"batch": True} | keys)


def sizes(provider, model=None):
    return [len(it.requests) for it in provider.batches.all if model in (None, it.model) and not it.is_foreign]


def ordinary(provider):
    return [request for request in provider.requests if not request.batch]


def in_turns(cli, provider, *command):
    """Runs it with --no-wait, and resumes it after each round until it no longer waits. Returns each command's end."""
    ends = [cli(*command, "--no-wait", "--format", "json", code=3)]
    while ends[-1].json["stopReason"] == "waiting":
        assert len(ends) < 20
        provider.batches.finish()
        ends.append(cli("resume", "latest", "--format", "json", code=None))
    return ends


def assert_bought_once(cli, provider, trials):
    """For the baseline and one judge, with every request answered."""
    assert Counter(request.model for request in provider.requests) == {"worker": trials, "judge": trials}
    batched = len(provider.requests) - len(ordinary(provider))
    [calls] = cli.sql("select count(*) as n, count(distinct call_id) as ids, sum(cost_usd) as usd from calls")
    assert calls["n"] == calls["ids"] == 2 * trials
    assert calls["usd"] == pytest.approx(CALL_USD * (2 * trials - batched / 2))
    assert cli.value("select count(*) from scores where score = 0.5") == trials
    assert cli.value("select count(*) from calls anti join trials using (attempt_id)") == 0
    assert_nothing_is_left(provider)


def assert_nothing_is_left(provider):
    assert not provider.batches.files
    own = [batch for batch in provider.batches.all if not batch.is_foreign]
    assert not any(batch.is_open or (batch.vendor == "anthropic" and not batch.is_deleted) for batch in own)
