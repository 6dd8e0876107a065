"""A report's headline, which says whether it was worth it, and its best guess at what to use."""

from typing import NamedTuple

import polars as pl

from worthit.analysis.facts import Facts
from worthit.analysis.fragile import solid_from, unseen_share
from worthit.analysis.good_enough import Selection
from worthit.analysis.paired import EQUAL_WITHIN
from worthit.analysis.sequential import AGAINST
from worthit.analysis.sweep_checks import LIKE_COST
from worthit.analysis.value import Expenses, Unit, cheapest_not_beaten, verdict_between
from worthit.report import figures
from worthit.report.data import Checklist, ControlTest, Ranking, Recommendation
from worthit.report.diff import regression_headline

_PLAIN_KINDS = ("baseline", "control")


class Headline(NamedTuple):
    finding: str
    subject: str | None = None
    """The one whose gain or saving the finding states."""
    caveat: str | None = None


def headline(
    facts: Facts,
    overall: list[Ranking],
    controls: list[ControlTest],
    checklist: Checklist,
    unit: Unit,
    selection: Selection,
    other_cost: set[str],
) -> Headline:
    """`other_cost` are the subjects whose cost is shown to differ from the baseline's, allowing for their number."""
    if not facts.overall:
        return Headline("Too early to say: no task has been scored for all subjects.")
    comparisons = facts.test.comparisons if facts.test else []
    changes = {each.subject: each.bet.verdict for each in comparisons if each.family == AGAINST}
    if changes and (checklist.publishable or "worse" in changes.values()):  # A regression may be why a check fails.
        return Headline(regression_headline(changes))
    if not checklist.publishable:
        return Headline(f"Can't say whether it was worth it: {checklist._failures()}, so don't rely on these figures.")
    if len(overall) == 1:
        return Headline(
            f"Only {overall[0].subject} ran, and it scored {figures.score(overall[0].mean)}: add another subject."
        )
    if not facts.baseline:
        return Headline(f"There is no baseline to compare with; {overall[0].subject} {_lead(facts)}.")
    others = [row for row in overall if row.subject != facts.baseline]
    machinery = [row for row in others if facts.kinds[row.subject] not in _PLAIN_KINDS] or others
    chosen = selection.chosen.subject if selection.chosen else None
    if winners := [row for row in machinery if row.verdict == "better"]:
        winners.sort(key=lambda row: row.subject != chosen)
        tests = {control.subject: control for control in controls}
        proven = [row for row in winners if row.subject not in tests or tests[row.subject].verdict == "better"]
        row = (proven or winners)[0]
        caveat = _fragility(row, facts.overall[facts.baseline]["mean"]) if row.fragile else None
        return Headline(_gain(row, tests.get(row.subject), facts.baseline, unit), row.subject, caveat)
    priced = sorted((row for row in machinery if row.subject in other_cost), key=lambda row: row.cost_ratio or 0)
    if cheaper := [row for row in priced if (row.cost_ratio or 0) < 1]:
        return _saving(cheaper, facts, chosen, unit)
    has_variants = any(facts.kinds[row.subject] == "variant" for row in machinery)
    several = "other configuration" if facts.is_of_agents else "other subject" if has_variants else "pattern or agent"
    names = machinery[0].subject if len(machinery) == 1 else several
    plain_gains = [row.subject for row in others if row.verdict == "better"]
    aside = f", though {figures.listed(plain_gains)} did" if plain_gains else ""
    if any(row.verdict == "inconclusive" for row in machinery):
        claim = f"{names} was not" if len(machinery) == 1 else f"no {names} was"
        doubt = "this much data can't rule out a difference"
        price = f"; it takes {price_of(priced[0], unit)}" if priced and len(machinery) == 1 else ""
        return Headline(f"Not shown to be worth it: {claim} shown to beat {facts.baseline}{aside}, and {doubt}{price}.")
    outcomes = {row.verdict for row in machinery}
    how = " or ".join(
        words for verdict, words in (("equivalent", "equivalent to"), ("worse", "worse than")) if verdict in outcomes
    )
    who = names if len(machinery) == 1 else f"every {names}"
    # It can't be ruled out as long as it is the safe choice.
    opening = "Not shown to be worth it" if any(row.subject == chosen for row in machinery) else "Not worth it"
    sentence = f"{opening}: {who} was {how} {facts.baseline}{aside.replace(' did', ' beat it')}"
    if same := next((row for row in priced if row.verdict == "equivalent"), None):
        giver = "it" if len(machinery) == 1 else same.subject
        return Headline(f"{sentence}; {giver} gives the same quality for {price_of(same, unit)}.")
    return Headline(f"{sentence}.")


def _saving(cheaper: list[Ranking], facts: Facts, chosen: str | None, unit: Unit) -> Headline:
    """No subject beat the baseline, but these cost less. They come cheapest first."""
    order = ["equivalent", "inconclusive", "worse"]
    row = min(cheaper, key=lambda row: (row.subject != chosen, order.index(row.verdict or "inconclusive")))
    scored = f"{row.subject} scored {figures.signed(row.paired_delta)} against {facts.baseline}{spread_of(row)}"
    if row.subject == chosen or (facts.test and row.verdict == "equivalent"):
        opening = "Good enough and cheaper" if row.verdict == "worse" else "As good and cheaper"
    else:
        opening = "Cheaper but worse" if row.verdict == "worse" else "Cheaper, but not yet shown to be good enough"
    return Headline(f"{opening}: {scored}, for {price_of(row, unit)}.", row.subject)


def price_of(row: Ranking, unit: Unit) -> str:
    """Such as "22% more money", against the baseline."""
    ratio, is_money = row.cost_ratio or 0, unit == "cost"
    if ratio >= 2:
        return f"{figures.multiple(ratio)} the {'money' if is_money else 'tokens'}"
    less = "less money" if is_money else "fewer tokens"
    more = "more money" if is_money else "more tokens"
    share = f"{100 * abs(ratio - 1):.{0 if abs(ratio - 1) >= 0.01 and ratio >= 0.01 else 1}f}%"
    return f"{share} {less if ratio < 1 else more}"


def spread_of(row: Ranking) -> str:
    return "" if row.ci_low is None else f" (95% interval {figures.interval(row.ci_low, row.ci_high)})"


def _fragility(row: Ranking, baseline_mean: float) -> str:
    return (
        f"The win is fragile: {row.tasks_used:,} tasks can miss a kind of task that makes up"
        f" {figures.percent(unseen_share(row.tasks_used))} of the work, and failing on those would erase it."
        f" The same gain on {solid_from(row.paired_delta or 0, baseline_mean):,} tasks would be solid."
    )


def _gain(row: Ranking, control: ControlTest | None, baseline: str, unit: Unit) -> str:
    times = row.cost_multiple
    price = "" if times is None else f", at {figures.multiple(times, 1 if times >= 1 else 2)} its {unit}"
    gain = f"{row.subject} beat {baseline} by {figures.score(row.paired_delta)}{spread_of(row)}{price}"
    if not control:
        return f"A real gain: {gain}."
    ratio, (low, high) = control.cost_ratio, LIKE_COST
    share = "an unknown share of" if ratio is None else figures.multiple(ratio, 2)
    cost = "similar cost" if ratio is not None and low <= ratio <= high else f"{share} its {control.matched_on}"
    sampling = f"plain sampling at {cost} ({control.control})"
    if control.verdict == "better":
        # Beating a control that spent much less shows nothing about equal cost.
        return f"{'Worth it' if (ratio or 0) >= low else 'A real gain'}: {gain}, and also beat {sampling}."
    outcome = {"worse": "lost to", "equivalent": "only matched"}.get(control.verdict or "", "was not shown to beat")
    return f"Not shown to be worth it: {gain}, but {outcome} {sampling}."


def recommendation(facts: Facts, verdicts: pl.DataFrame, spent: Expenses) -> Recommendation:
    choice = cheapest_not_beaten(facts, verdicts, spent)
    subject, best = choice.subject, choice.best
    saving, margin = _at_cost(spent, subject, best), f"±{facts.run['margin']:g}"
    if choice.basis == "equivalent":
        why = f"it is equivalent to the best, {best}, within {margin}{saving}"
    elif choice.basis == "inconclusive":
        why = f"it is not shown to be worse than the best, {best}{saving}"
        why += "; that rests on too little data, not on equivalence"
    elif not spent.per_trial.keys() >= facts.overall.keys():
        rivals = [name for name in facts.overall if name != best and verdict_between(verdicts, name, best) != "worse"]
        doubt = f"though with costs unknown, {figures.listed(rivals)} may do as well for less"
        why = f"it {_lead(facts)}, {doubt if rivals else 'and every other subject is shown to be worse'}"
    elif min(spent.per_trial.values()) < spent.per_trial[subject]:
        why = f"it {_lead(facts)}, and everything cheaper is shown to be worse"
    else:
        why = f"it {_lead(facts)}, and nothing is cheaper"
    sentences = [f"Use {subject}: {why}."]
    for alone in facts.overall:
        if facts.kinds[alone] == "baseline" and alone not in (subject, best, facts.baseline):
            how = {
                "better": f"It beats {alone}",
                "worse": f"It loses to {alone}",
                "equivalent": f"It matches {alone} within {margin}",
                "inconclusive": f"This much data can't distinguish it from {alone}",
            }[verdict_between(verdicts, subject, alone)]
            sentences.append(f"{how}{_at_cost(spent, subject, alone)}.")
    return Recommendation(subject=subject, basis=choice.basis, sentence=" ".join(sentences))


def _at_cost(spent: Expenses, subject: str, other: str) -> str:
    share = spent.multiple(subject, of=other)
    return "" if share is None else f", at {figures.multiple(share, 2)} its {spent.unit}"


def _lead(facts: Facts) -> str:
    """What the first in the ranking can claim."""
    top, *others = facts.overall.values()
    tied = [row["subject"] for row in others if top["mean"] - row["mean"] <= EQUAL_WITHIN]
    if len(tied) == len(others) > 1:
        return "scores the same as every other subject"
    return f"ties with {figures.listed(tied)} for the highest score" if tied else "has the highest score"
