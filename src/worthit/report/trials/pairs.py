"""A trial's pairs: the output that it was compared with, and what each judge said in each order."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from worthit.report.trials.trial import CriterionResult, Order, Pair, Side
from worthit.spec.pairs import BASELINE, REFERENCE, TIE, PairOutcome, Rival
from worthit.warehouse.details import Details

_RIVALS = {"baseline": BASELINE, "reference": REFERENCE}


def pairs_of(rivals: Sequence[dict[str, Any]], criteria: Sequence[CriterionResult]) -> Iterator[Pair]:
    """`rivals` has the trial's rows of `rival_rows`. A judging need not have compared it with each."""
    by_key = {criterion.criterion: criterion for criterion in criteria}
    for row in rivals:
        if (rival := _RIVALS[row["against"]]).first in by_key:
            yield _pair(row, rival, by_key)


def _pair(row: dict[str, Any], rival: Rival, criteria: dict[str, CriterionResult]) -> Pair:
    first, second = criteria[rival.first].votes, criteria[rival.second].votes
    score = fmean(vote.value for vote in first + second) if first else None
    details = Details.from_stored(row["details"])
    side = {"conversation": whole_conversation(details, row["output"]), "context": details.context}
    return Pair(
        against=row["against"],
        rival=Side(**(row | side | {"subject": row["subject"] or rival.name})),
        score=score,
        outcome=None if score is None else _outcome(score),
        orders_disagree=any(a.value != b.value for a, b in zip(first, second, strict=True)),
        orders=[Order(shown_as="A", votes=first), Order(shown_as="B", votes=second)],
    )


def _outcome(score: float) -> PairOutcome:
    lead = round(score - TIE, 9)
    return "win" if lead > 0 else "loss" if lead < 0 else "tie"


def whole_conversation(details: Details, output: str | None) -> list[dict[str, str]]:
    """With its last reply. Empty for a task of one turn."""
    if details.conversation and output is not None:
        return [*details.conversation, {"role": "assistant", "content": output}]
    return details.conversation
