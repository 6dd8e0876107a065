"""Which subject to use, or what is still open, in words."""

from collections.abc import Iterator

import polars as pl

from worthit.analysis.facts import Facts
from worthit.analysis.good_enough import Selection, Standing
from worthit.analysis.value import Expenses, expenses, known_expenses, verdict_between
from worthit.report import figures
from worthit.report.data import Candidate

_NAMES_SHOWN = 3


def candidate(standing: Standing) -> Candidate:
    return Candidate(subject=standing.subject, rival=standing.rival, shortfall=max(0.0, standing.shortfall))


def advice(facts: Facts, selection: Selection, verdicts: pl.DataFrame) -> str:
    return " ".join([*_settled(facts, selection, verdicts), *_open(selection)])


def _settled(facts: Facts, selection: Selection, verdicts: pl.DataFrame) -> Iterator[str]:
    near = f"no more than {facts.run['margin']:g} below every other subject"
    if not selection.shown:
        yield f"No subject is yet shown to be good enough, which means {near}."
        if "equivalent" in verdicts["verdict"]:
            yield (
                "Showing that needs more tasks than showing equivalence, because it allows for rare failures that"
                " these tasks missed."
            )
        return
    if not selection.chosen:
        yield (
            f"{_some(selection.shown)} are shown to be {near}, but some costs are unknown, so it is not clear which"
            " is cheapest."
        )
        return
    subject = selection.chosen.subject
    which = "only" if len(selection.shown) == 1 else "cheapest"
    opening = "The safe choice is" if selection.open else "Use"
    yield f"{opening} {subject}: it is the {which} subject that is shown to be {near}."
    spent = Expenses(expenses(facts.trials).unit, known_expenses(facts.trials))
    # Against what the user has now, and against each model alone.
    plain = [name for name in facts.overall if facts.kinds[name] == "baseline" or name == facts.baseline]
    shares = [
        f"{figures.ratio(share)} the {spent.unit} of {name}"
        for name in plain
        if name != subject and (share := spent.multiple(subject, of=name)) is not None
    ]
    if shares:
        yield f"It has {figures.listed(shares)}."
    if ahead := next((name for name in facts.overall if verdict_between(verdicts, name, subject) == "better"), None):
        yield f"{ahead} does score higher, but by less than that margin."


def _open(selection: Selection) -> Iterator[str]:
    if not (hopeful := selection.hopeful):
        return
    doubt = f"may be up to {figures.rounded_up(hopeful.shortfall)} below {hopeful.rival}"
    lead = "Still open, and possibly cheaper" if selection.chosen else "Still open"
    if len(selection.open) == 1:
        yield f"{lead}: {hopeful.subject}, which {doubt}."
    else:
        yield f"{lead}: {_some(selection.open)}. The one to settle first is {hopeful.subject}, which {doubt}."


def _some(standings: list[Standing]) -> str:
    names = [standing.subject for standing in standings]
    more = len(names) - _NAMES_SHOWN
    return figures.listed([*names[:_NAMES_SHOWN], f"{more} more"] if more > 1 else names)
