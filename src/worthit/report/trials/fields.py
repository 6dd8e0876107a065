"""A trial's fields in brief: how many match, and then only those that differ."""

from worthit.report.trials.trial import CriterionResult, Trial
from worthit.spec.pairs import PAIR_KINDS


def fields_sentence(trial: Trial) -> str | None:
    fields = [criterion for criterion in trial.criteria if criterion.field is not None and criterion.votes]
    if not fields:
        return None
    if fields[0].votes[0].is_readable is False:
        return f"No field could be read. {fields[0].votes[0].reason}"
    return f"Fields that match: {sum(criterion.met == 1 for criterion in fields):,} of {len(fields):,}."


def listed_criteria(trial: Trial) -> list[CriterionResult]:
    """Without the fields that `fields_sentence` says all about, and without the orders of a pair."""
    own = [criterion for criterion in trial.criteria if criterion.kind not in PAIR_KINDS]
    return [criterion for criterion in own if criterion.kind != "fields" or differs(criterion)]


def differs(criterion: CriterionResult) -> bool:
    """Whether it is a field that is wrong or missing, or says that some are invented."""
    if criterion.kind != "fields" or not criterion.votes or criterion.votes[0].is_readable is False:
        return False
    return criterion.votes[0].met if criterion.field is None else not criterion.votes[0].met
