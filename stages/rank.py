"""The rank stage: reads the views' means and deltas once, and adds the paired verdicts and effects."""

from typing import Any, NamedTuple

import polars as pl

from worthit.analysis.effects import factor_effects
from worthit.analysis.facts import Facts
from worthit.analysis.verdicts import all_verdicts
from worthit.warehouse.facts import read_facts
from worthit.warehouse.store import Store


class Ranked(NamedTuple):
    facts: Facts
    verdicts: pl.DataFrame
    effects: list[dict[str, Any]]


def rank(store: Store, run_id: str, judging_id: str, baseline: str | None = None) -> Ranked:
    facts = read_facts(store, run_id, judging_id, baseline)
    if facts.test:  # Any other test would take for granted that the size was fixed.
        return Ranked(facts, facts.test.verdicts(), [])
    return Ranked(facts, all_verdicts(facts), factor_effects(facts))
