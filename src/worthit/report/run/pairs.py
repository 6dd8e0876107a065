"""Wins, ties and losses, for a run that was judged in pairs."""

from collections.abc import Iterator

from worthit.report.document import Block, Heading, Paragraph, Table
from worthit.spec import figures
from worthit.spec.pairs import SATURATED_RATE, TIE
from worthit.spec.part import Part
from worthit.stages.rank import Ranked
from worthit.stages.rank.pairs import PairResult

LEGEND = (
    f"A win scores 1, a tie {TIE} and a loss 0, averaged over both orders and all judges. The win rate is the"
    " mean of those scores. Where lengths differ, it is also given with its 95% interval for pairs in which"
    " each side is the longer one equally often, and by as much."
)
_NAMED = 3


def win_rate(difference: float | None) -> float | None:
    """Takes the difference from the baseline's score."""
    return None if difference is None else round(min(1, max(0, TIE + difference)), 12)


class PairScore(Part):
    wins: int
    ties: int
    losses: int
    win_rate: float
    """A tie counts as half a win."""
    length_ratio: float
    """The length of its outputs, divided by the baseline's. It is a geometric mean over the pairs."""
    lengths_differ: bool
    win_rate_at_equal_length: float | None
    """None if the lengths don't differ, or if too few pairs balance in length."""
    equal_length_ci_low: float | None
    equal_length_ci_high: float | None
    equal_length_pairs: int | None

    @classmethod
    def _of(cls, result: PairResult) -> "PairScore":
        equal = result.length.at_equal_length
        return cls(
            **vars(result),
            lengths_differ=result.length.differs,
            win_rate_at_equal_length=win_rate(equal.paired_delta) if equal else None,
            equal_length_ci_low=win_rate(equal.ci_low) if equal else None,
            equal_length_ci_high=win_rate(equal.ci_high) if equal else None,
            equal_length_pairs=equal.tasks if equal else None,
        )

    @property
    def tally(self) -> str:
        return figures.tally(self.wins, self.ties, self.losses)

    @property
    def at_equal_length(self) -> str:
        """The win rate with its interval."""
        if self.win_rate_at_equal_length is None:
            return "too few pairs" if self.lengths_differ else ""
        low, high = map(figures.percent, (self.equal_length_ci_low, self.equal_length_ci_high))
        return f"{figures.percent(self.win_rate_at_equal_length)} ({low} to {high})"

    @property
    def length_in_words(self) -> str:
        """What follows "its outputs are"."""
        length = f"{figures.multiple(self.length_ratio, 2)} as long"
        if self.win_rate_at_equal_length is None:
            return f"{length}, and too few pairs are of like length to tell quality from length"
        return f"{length}, and at equal length its win rate is {self.at_equal_length}"


class Pairwise(Part):
    baseline: str
    """The subject that is in every pair."""
    is_the_score: bool
    """Every task of the rankings is judged in pairs."""
    subjects: dict[str, PairScore]

    def notes(self, but: str | None) -> Iterator[str]:
        """For the summary. The headline has already given the length of `but`."""
        if not self.is_the_score:
            tallies = "; ".join(f"{name} has {own.tally}" for name, own in list(self.subjects.items())[:_NAMED])
            yield f"Some tasks are judged in pairs with {self.baseline}, which scores {TIE} there: {tallies}."
        if len(leaders := [name for name, own in self.subjects.items() if own.win_rate >= SATURATED_RATE]) > 1:
            yield (
                f"{figures.listed(leaders)} nearly always beat {self.baseline}, which says little about how they"
                " compare. To find out, make one of them the baseline."
            )
        differing = [(name, own) for name, own in self.subjects.items() if own.lengths_differ and name != but]
        yield from (f"The outputs of {name} are {own.length_in_words}." for name, own in differing[:_NAMED])

    def _document(self) -> Iterator[Block]:
        columns = ["subject", "wins", "ties", "losses", "win rate", "length", "at equal length"]
        rows = [
            [
                name,
                *(f"{count:,}" for count in (own.wins, own.ties, own.losses)),
                figures.percent(own.win_rate),
                figures.multiple(own.length_ratio, 2),
                own.at_equal_length,
            ]
            for name, own in self.subjects.items()
        ]
        shown = len(columns) if any(own.lengths_differ for own in self.subjects.values()) else -1
        yield Heading(f"In pairs with {self.baseline}")
        yield Table(columns[:shown], [row[:shown] for row in rows])
        yield Paragraph(LEGEND)


def pair_score(ranked: Ranked, subject: str) -> PairScore | None:
    return next((PairScore._of(result) for result in ranked.pairs if result.subject == subject), None)


def pairwise_of(ranked: Ranked) -> Pairwise | None:
    facts = ranked.facts
    if not ranked.pairs:
        return None
    return Pairwise(
        baseline=str(facts.primary_baseline),
        is_the_score=facts.tasks["is_pairwise"].all(),
        subjects={result.subject: PairScore._of(result) for result in ranked.pairs},
    )
