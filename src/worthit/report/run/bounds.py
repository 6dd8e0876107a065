"""The least and the most that some work would take."""

from worthit.spec import figures
from worthit.spec.part import Part


class Bounds(Part):
    """None is unknown."""

    min_calls: int | None
    max_calls: int | None
    min_cost_usd: float | None
    max_cost_usd: float | None


class Spender(Bounds):
    name: str
    model: str | None


def count_span(low: int | None, high: int | None) -> str:
    return _span(*(None if n is None else f"{n:,}" for n in (low, high)))


def cost_span(bounds: Bounds) -> str:
    return _span(*(None if usd is None else figures.usd(usd) for usd in (bounds.min_cost_usd, bounds.max_cost_usd)))


def _span(low: str | None, high: str | None) -> str:
    if low is None:
        return "unknown"
    return f"at least {low}" if high is None else low if low == high else f"{low} to {high}"
