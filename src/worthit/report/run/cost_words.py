"""What a subject costs against its reference, as part of a sentence."""

from worthit.spec import figures
from worthit.stages.rank import Ranked
from worthit.stages.rank.comparison import Comparison


def at_what_cost(ranked: Ranked, row: Comparison) -> str:
    if row.cost_ratio is not None:
        return f", for {difference_in_cost(ranked, row)}"
    if has_unknown_cost(ranked, row):
        return ", at a cost that is not fully known"
    costs = ranked.costs.means(ranked.facts.trials)
    return f", but {row.reference} is free" if costs.get(row.subject) and costs.get(row.reference) == 0 else ""


def has_unknown_cost(ranked: Ranked, row: Comparison) -> bool:
    """In a run with no costs at all, that goes without saying."""
    has_costs = ranked.costs.known or ranked.facts.trials["cost_usd"].count()
    return bool(has_costs) and not {row.subject, row.reference} <= set(ranked.costs.known)


def difference_in_cost(ranked: Ranked, row: Comparison) -> str:
    """Such as "22% more money"."""
    ratio, is_money = row.cost_ratio or 0, ranked.costs.unit == "cost"
    unit, less = ("money", "less") if is_money else ("tokens", "fewer")
    change = abs(ratio - 1)
    if not ratio:
        words = f"no {unit}"
    elif ratio >= 2:
        words = f"{figures.multiple(ratio)} the {unit}"
    elif change < 0.0005:
        words = "the same money" if is_money else "as many tokens"
    else:
        share = f"{change:.0%}" if change >= 0.01 and ratio >= 0.01 else f"{change:.1%}"
        words = f"{share} {less if ratio < 1 else 'more'} {unit}"
    return words + where_known(ranked, row)


def where_known(ranked: Ranked, row: Comparison) -> str:
    stats = [ranked.facts.overall[name] for name in (row.subject, row.reference)]
    is_partial = ranked.costs.unit == "cost" and any(stat["is_cost_partial"] for stat in stats)
    return " on the trials whose cost is known" if is_partial else ""
