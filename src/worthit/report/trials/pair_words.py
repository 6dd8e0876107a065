"""A pair, in the words that `show` and the app share."""

from worthit.report.trials.trial import Order, Pair, Trial, Vote

DISAGREE = "The orders disagree"
WHY_MARKED = "A judge's choice changed when the two outputs changed places."


def result(trial: Trial, pair: Pair) -> str:
    verb = {"win": "won against", "tie": "tied with", "loss": "lost to", None: "has no verdict against"}[pair.outcome]
    return f"{trial.subject} {verb} {pair.rival.subject}"


def places(trial: Trial, pair: Pair, order: Order) -> str:
    """The judge's reasons speak of A and B."""
    own, other = trial.subject, pair.rival.subject
    return f"A is {own}, B is {other}" if order.shown_as == "A" else f"A is {other}, B is {own}"


def choice(trial: Trial, pair: Pair, order: Order, vote: Vote) -> str:
    judge = vote.judge_model if order.votes[1:] else "The judge"
    if vote.answer == "tie":
        return f"{judge} called it a tie."
    if vote.answer == "win":
        return f"{judge} chose {order.shown_as}, {trial.subject}."
    return f"{judge} chose {'B' if order.shown_as == 'A' else 'A'}, {pair.rival.subject}."
