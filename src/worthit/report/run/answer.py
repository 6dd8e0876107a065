"""A decision in words. `choice` and `headline` together are the answer, and are at most three sentences."""

from collections.abc import Iterator

from worthit.report.gate.data import Gate
from worthit.report.run import agreement
from worthit.report.run.cost_words import at_what_cost, difference_in_cost, has_unknown_cost, where_known
from worthit.report.run.data import Checklist, ControlTest
from worthit.report.run.lost_labels import lost_labels
from worthit.report.run.pairs import pair_score, win_rate
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.stages.checklist.audit import disagreement
from worthit.stages.checklist.people import as_scored, contradiction
from worthit.stages.rank import Ranked
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.costs import LIKE_COST
from worthit.stages.rank.decision import Decision
from worthit.stages.rank.standing import Weakness
from worthit.stats.levels import EQUAL_WITHIN

_SLICES_NAMED = 10


def choice(decision: Decision) -> str | None:
    """None where the decision is withheld, since the headline then says why."""
    if decision.action == "keep":
        return f"Keep {decision.subject}."
    if decision.action == "undecided":
        return "No decision yet." if decision.challenger else None
    if decision.reference and decision.subject not in decision.good_enough:
        return f"Use {decision.subject} rather than {decision.reference}."
    return f"Use {decision.subject}."


def headline(ranked: Ranked, controls: list[ControlTest], checklist: Checklist, gate: Gate | None) -> str:
    decision = ranked.decision
    if not decision.challenger:
        return _why_withheld(ranked, checklist, gate)
    if in_terms_of_agreement := agreement.headline(ranked):
        return in_terms_of_agreement
    if decision.reason == "good-enough":
        which = "only" if len(decision.good_enough) == 1 else "cheapest"
        sentences = [f"{decision.subject} is the {which} subject that is shown to be {_near(ranked)}."]
    else:
        sentences = list(_finding(ranked, ranked.overall()[decision.challenger], controls))
    if decision.reason == "length":
        return " ".join(sentences)
    weak, caveat = _other_weaknesses(decision) or lost_labels(ranked), by_people(ranked) or agreement.caveat(ranked)
    if weak and caveat:
        return f"{sentences[0]} {weak.removesuffix('.')}; {caveat[0].lower()}{caveat[1:]}"
    if further := weak or caveat:
        return f"{sentences[0]} {further}"
    return " ".join(sentences)


def by_people(ranked: Ranked) -> str | None:
    """If their labels leave the verdict standing, but not the size of the difference."""
    for row in ranked.people.overall if ranked.people else ():
        own, judged = row.correction, row.judged
        if judged.subject == ranked.decision.challenger and not own.low <= (judged.paired_delta or 0) <= own.high:
            return f"People would score the difference {as_scored(own)}."
    return None


def advice(ranked: Ranked) -> str | None:
    """Which subjects are good enough, ruled out and still open."""
    decision = ranked.decision
    if ranked.facts.search:
        return None
    if decision.reason == "length" or (not decision.challenger and decision.reason != "no-baseline"):
        return None
    if ranked.facts.monitor and not decision.cheapest_good_enough:  # Its subjects are not compared with each other.
        return None
    sentences = [*_good_enough(ranked), *_still_open(decision)]
    if decision.ruled_out:
        sentences.append(f"Ruled out: {first_few(decision.ruled_out, 3)}.")
    return " ".join(sentences) or None


def _why_withheld(ranked: Ranked, checklist: Checklist, gate: Gate | None) -> str:
    facts, reason = ranked.facts, ranked.decision.reason
    if reason == "running":
        return "No decision yet: the run is still in progress."
    if reason == "waiting":
        return f"No decision yet: {'this judging' if facts.is_rejudging else 'the run'} is waiting for its batches."
    if reason == "no-scores" and facts.search:
        return "Too early to say: the search has not finished its first round."
    if reason == "no-scores":
        return "Too early to say: no task has been scored for all subjects."
    # A regression may be why a check fails.
    if gate and not facts.is_of_agents and (reason in ("regression-gate", "one-subject") or gate.regression):
        return gate.headline
    if reason == "failed-check" and (overruled := contradiction(ranked)):
        return f"No decision, because people's labels contradict the judge. {overruled}"
    if reason == "failed-check" and (cause := disagreement(ranked)):
        return f"No decision, because people's labels don't support the judge: {cause}."
    if reason == "failed-check":
        return f"Can't say whether it was worth it: {checklist._failures()}, so don't rely on these figures."
    top, *others = facts.overall.values()
    if facts.is_only_gated and not facts.is_of_agents:
        scored = "ran" if facts.pairs else f"scored {figures.score(top['mean'])}"
        return f"{top['subject']} {scored}, and there was no earlier run to compare it with."
    if not others and facts.pairs and len(facts.kinds) == 1:
        return f"Only {top['subject']} ran, so no pair was judged: add another subject, or give --against and a run."
    if not others:
        remedy = "add another subject" if len(facts.kinds) == 1 else "no other subject has a score"
        return f"Only {top['subject']} ran, and it scored {figures.score(top['mean'])}: {remedy}."
    tied = [row["subject"] for row in others if top["mean"] - row["mean"] <= EQUAL_WITHIN]
    lead = f"ties with {figures.listed(tied)} for the highest score" if tied else "has the highest score"
    if len(tied) == len(others) > 1:
        lead = "scores the same as every other subject"
    return f"There is no baseline to compare with; {top['subject']} {lead}."


def _finding(ranked: Ranked, row: Comparison, controls: list[ControlTest]) -> Iterator[str]:
    """One or two sentences on the subject that the decision is about."""
    decision, margin = ranked.decision, ranked.facts.run["margin"]
    scored = f"{row.subject} scored {figures.signed(row.paired_delta)} against {row.reference}{_spread(row)}"
    if tally := _tally(ranked, row):
        scored = f"{row.subject} had {tally} against {row.reference}, {_win_rate(row)}"
    scored += at_what_cost(ranked, row)
    match decision.reason:
        case "length":
            own = pair_score(ranked, row.subject)
            yield f"{'Not settled' if row.verdict == 'worse' else 'Not shown to be worth it'}: {scored}."
            yield f"But its outputs are {own and own.length_in_words}."
        case "better" | "not-above-control":
            yield from _gain(ranked, row, controls)
        case "cheaper":
            below = "Good enough" if row.subject in decision.good_enough else "Nearly as good"
            yield f"{below if row.verdict == 'worse' else 'As good'} and cheaper: {scored}."
        case "better-in-a-slice":
            yield f"Better in {_slices(decision.better_slices)}, and as good overall: {scored}."
        case "weak-slice":
            weak = _weaknesses_of(decision, row.subject)
            yield f"Not {'shown to be ' if weak[0].is_worst_case else ''}good enough: {failure_in_slices(weak)}."
            yield f"Overall, {scored}."
        case "higher-on-these-tasks":
            yield f"{_on_these_tasks(row)}."
            if decision.tasks_needed:
                yield f"About {tasks_to_settle(decision.tasks_needed, row.tasks)}."
        case "may-be-good-enough":
            yield f"Cheaper, but not yet shown to be good enough: {scored}."
            if row.on_these_tasks == "lower" and row.verdict != "worse":
                yield _lower_on_these_tasks(decision, row)
        case "small-gain":
            yield f"Not worth it: {scored}, and the gain is within the margin of {margin:g}."
        case "unclear":
            yield _unclear(ranked, row, scored)
        case _:
            yield from _no_gain(ranked, row, scored)


def _gain(ranked: Ranked, row: Comparison, controls: list[ControlTest]) -> Iterator[str]:
    gain = f"{row.subject} beat {row.reference} by {figures.score(row.paired_delta)}{_spread(row)}"
    if tally := _tally(ranked, row):
        gain = f"{row.subject} beat {row.reference} with {tally}, {_win_rate(row)}"
    if row.cost_ratio is None:
        gain += at_what_cost(ranked, row)
    else:
        times = figures.multiple(row.cost_ratio, 1) if row.cost_ratio >= 1 else figures.ratio(row.cost_ratio)
        gain += f", at {times} its {ranked.costs.unit}{where_known(ranked, row)}"
    own = next((control for control in controls if control.subject == row.subject), None)
    if own and ranked.decision.reason == "not-above-control":
        yield f"Not shown to be worth it: {gain}, but {_against_sampling(own)}."
    elif own and own.verdict == "better":
        # Beating a control that spent much less shows nothing about equal cost.
        opening = "Worth it" if (own.cost_ratio or 0) >= LIKE_COST[0] else "A real gain"
        yield f"{opening}: {gain}, and {_against_sampling(own)}."
    else:
        yield f"A real gain: {gain}."
    matched = (control for control in controls if control.control == row.subject and control.verdict != "better")
    if pattern := next(matched, None):
        yield f"{pattern.subject} is not shown to be worth it: it {_against_sampling(pattern)}."


def _against_sampling(control: ControlTest) -> str:
    ratio, (low, high) = control.cost_ratio, LIKE_COST
    share = "an unknown share of" if ratio is None else figures.multiple(ratio, 2)
    cost = "similar cost" if ratio is not None and low <= ratio <= high else f"{share} its {control.matched_on}"
    outcomes = {"better": "also beat", "worse": "lost to", "equivalent": "only matched"}
    outcome = outcomes.get(control.verdict or "", "was not shown to beat")
    return f"{outcome} plain sampling at {cost} ({control.control})"


def _unclear(ranked: Ranked, row: Comparison, scored: str) -> str:
    rows = ranked.overall().values()
    if any(other.verdict == "better" for other in rows):
        return f"Not settled: {scored}, and no subject is shown to be the one to use."
    doubt = "this much data can't rule out a difference"
    if len(rows) > 1:
        return f"Not shown to be worth it: no {_others(ranked)} was shown to beat {row.reference}, and {doubt}."
    price = f"; it takes {difference_in_cost(ranked, row)}" if row.cost_differs else ""
    return f"Not shown to be worth it: {row.subject} was not shown to beat {row.reference}, and {doubt}{price}."


def _no_gain(ranked: Ranked, row: Comparison, scored: str) -> Iterator[str]:
    verdicts = {other.verdict for other in ranked.overall().values()}
    outcomes = {"equivalent": "equivalent to", "worse": "worse than"}
    if row.verdict == "worse" and row.is_cheaper:
        yield f"Cheaper but worse: {scored}."
    elif row.verdict == "equivalent" and row.cost_ratio is None and has_unknown_cost(ranked, row):
        yield f"No saving is shown: {row.subject} was equivalent to {row.reference}, but a cost is not fully known."
    elif verdicts <= outcomes.keys():
        who = row.subject if len(ranked.overall()) == 1 else f"every {_others(ranked)}"
        how = " or ".join(words for verdict, words in outcomes.items() if verdict in verdicts)
        price = ""
        if row.verdict == "equivalent" and row.cost_differs:
            giver = "it" if who == row.subject else row.subject
            price = f"; {giver} gives the same quality for {difference_in_cost(ranked, row)}"
        yield f"Not worth it: {who} was {how} {row.reference}{price}."
    else:
        yield f"Not worth it: {scored}."
        if row.on_these_tasks == "lower" and row.verdict != "worse":
            yield _lower_on_these_tasks(ranked.decision, row)


def tasks_to_settle(needed: int, tasks: int) -> str:
    return f"{counted(needed, 'task')} ({needed - tasks:,} more) would show whether that holds for others"


def _lower_on_these_tasks(decision: Decision, row: Comparison) -> str:
    more = f"; about {tasks_to_settle(decision.tasks_needed, row.tasks)}" if decision.tasks_needed else ""
    return f"{_on_these_tasks(row)}{more}."


def _on_these_tasks(row: Comparison) -> str:
    tasks = "this task" if row.tasks == 1 else f"these {row.tasks:,} tasks"
    return f"{row.subject} scores {row.on_these_tasks} on {tasks}, and that is not chance"


def _others(ranked: Ranked) -> str:
    kinds = {ranked.facts.kinds[name] for name in ranked.overall()}
    if ranked.facts.is_of_agents:
        return "other configuration"
    return "other subject" if kinds & {"variant", "imported", "baseline", "control"} else "pattern or agent"


def _weaknesses_of(decision: Decision, subject: str | None) -> list[Weakness]:
    return [weak for weak in decision.weaknesses if weak.subject == subject]


def failure_in_slices(weaknesses: list[Weakness]) -> str:
    worst = weaknesses[0]
    words = f"{worst.subject} scored {figures.score(worst.mean)} in {worst.slice}"
    if worst.is_worst_case:
        words = f"{worst.subject} lacks scores in {worst.slice}"
    words += f", where {worst.reference} scored {figures.score(worst.reference_mean)}"
    others = [name for name in dict.fromkeys(weak.slice for weak in weaknesses) if name != worst.slice]
    return f"{words}, and it is also weak in {_slices(others)}" if others else words


def _other_weaknesses(decision: Decision) -> str | None:
    """Those of the subject to use or keep, or else those that the finding has not named."""
    is_named = decision.reason == "weak-slice"
    own = _weaknesses_of(decision, decision.subject)
    if not (weaknesses := own or ([] if is_named else _weaknesses_of(decision, decision.challenger))):
        return None
    rivals = figures.listed(list(dict.fromkeys(weak.reference for weak in weaknesses)), "or")
    verb = "may be" if any(weak.is_worst_case for weak in weaknesses) else "is"
    return f"{weaknesses[0].subject} {verb} worse than {rivals} in {_slices([weak.slice for weak in weaknesses])}."


def _slices(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return figures.listed(distinct) if len(distinct) <= _SLICES_NAMED else first_few(distinct, _SLICES_NAMED)


def _spread(row: Comparison) -> str:
    return "" if row.ci_low is None else f" (95% interval {figures.interval(row.ci_low, row.ci_high)})"


def _tally(ranked: Ranked, row: Comparison) -> str | None:
    """If the whole comparison is of pairs."""
    own = pair_score(ranked, row.subject) if row.sample.is_paired.all() else None
    return own.tally if own else None


def _win_rate(row: Comparison) -> str:
    rate, low, high = (figures.percent(win_rate(value)) for value in (row.paired_delta, row.ci_low, row.ci_high))
    return f"a win rate of {rate} (95% interval {low} to {high})"


def _near(ranked: Ranked) -> str:
    rivals = "every other subject that is not ruled out" if ranked.decision.ruled_out else "every other subject"
    return f"no more than {ranked.facts.run['margin']:g} below {rivals}"


def _good_enough(ranked: Ranked) -> Iterator[str]:
    decision, near = ranked.decision, _near(ranked)
    good = decision.good_enough
    if decision.cheapest_good_enough:
        which = "the only" if len(good) == 1 else "the cheapest" if good[0] == decision.subject else "a"
        yield f"{decision.action.capitalize()} {decision.subject}: it is {which} subject that is shown to be {near}."
    elif good:
        names = f"{good[0]} is" if len(good) == 1 else f"{first_few(good, 3)} are"
        is_priced = len(good) == 1 or set(good) <= set(ranked.costs.known)
        doubt = "" if is_priced else ", but some costs are unknown, so it is not clear which is cheapest"
        yield f"{names} shown to be {near}{doubt}."
    else:
        yield f"No subject is shown to be good enough, which means {near}, overall and in each slice."


def _still_open(decision: Decision) -> Iterator[str]:
    if not (first := decision.settle_first):
        return
    doubt = f"may be up to {figures.rounded_up(first.shortfall)} below {first.rival}"
    lead = "Still open, and possibly cheaper" if decision.cheapest_good_enough else "Still open"
    if len(decision.still_open) == 1:
        yield f"{lead}: {first.subject}, which {doubt}."
    else:
        names = first_few([candidate.subject for candidate in decision.still_open], 3)
        yield f"{lead}: {names}; the one to settle first is {first.subject}, which {doubt}."
