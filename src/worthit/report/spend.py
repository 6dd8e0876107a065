"""All that worthit spent on a run, as one total with its parts. It is the same whichever judging is shown."""

from collections.abc import Iterable, Mapping
from typing import Any

from worthit.spec import figures
from worthit.spec.part import Part

# A purpose is a kind of call, except that a later judging's calls are "rejudge" and a tool's are its subject's.
_IN_THE_RUN = {"subject": "subjects", "user": "simulated users", "judge": "judging"}
_AFTER_THE_RUN = {"rejudge": "re-judging", "audit": "audits", "explain": "explanations"}
PURPOSES = _IN_THE_RUN | _AFTER_THE_RUN


class SpendPart(Part):
    purpose: str
    calls: int
    cost_usd: float | None
    is_cost_partial: bool
    saved_usd: float | None = None

    @property
    def _words(self) -> str:
        if self.cost_usd is None:
            return f"an unknown amount on {PURPOSES[self.purpose]}"
        return f"{figures.usd(self.cost_usd, self.is_cost_partial)} on {PURPOSES[self.purpose]}"


class RunSpend(Part):
    cost_usd: float | None
    is_cost_partial: bool
    saved_usd: float | None = None
    """What batches saved against ordinary prices."""
    parts: list[SpendPart]


def run_spend(rows: Iterable[Mapping[str, Any]]) -> RunSpend:
    """`rows` are one run's, of `spend_by_purpose`."""
    parts = [
        SpendPart(**row | {"cost_usd": _known(row["cost_usd"], row["is_cost_partial"])})
        for row in sorted(map(dict, rows), key=lambda row: list(PURPOSES).index(row["purpose"]))
    ]
    is_partial = any(part.is_cost_partial for part in parts)
    total = _known(sum(part.cost_usd or 0 for part in parts), is_partial)
    saved_usd = round(sum(part.saved_usd or 0 for part in parts), 12) or None
    return RunSpend(cost_usd=total, is_cost_partial=is_partial, saved_usd=saved_usd, parts=parts)


def has_batched_subjects(spend: RunSpend) -> bool:
    return any(part.saved_usd for part in spend.parts if part.purpose == "subject")


def saving_in_words(spend: RunSpend) -> str | None:
    if not spend.saved_usd:
        return None
    words = f"Batches saved {figures.usd(spend.saved_usd)}."
    if has_batched_subjects(spend):
        words += (
            " Subjects are compared at ordinary prices, so their costs add up to more than was spent on them. The"
            " latency of a batched trial is unknown."
        )
    return words


def later_parts(spend: RunSpend) -> list[SpendPart]:
    return [part for part in spend.parts if part.purpose in _AFTER_THE_RUN]


def parts_in_words(parts: Iterable[SpendPart]) -> str:
    return figures.listed([part._words for part in parts])


def _known(cost_usd: float | None, is_partial: bool) -> float | None:
    """None if all that is known is that some calls were free."""
    return None if is_partial and not cost_usd else round(cost_usd or 0, 12)
