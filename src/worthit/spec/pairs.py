"""The scale and the criteria of judging in pairs."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from worthit.spec.validation import Name

Pairwise = Annotated[bool | Name, Field(union_mode="left_to_right")]
"""True, or what "better" means."""
PairOutcome = Literal["win", "tie", "loss"]
TIE = 0.5
SCORES: dict[PairOutcome, float] = {"win": 1.0, "tie": TIE, "loss": 0.0}
SATURATED_RATE = 0.8


def are_saturated(*win_rates: float) -> bool:
    """Whether these are all so high, or all so low, that they say little about which subject is the better one."""
    return bool(min(win_rates) >= SATURATED_RATE or 1 - max(win_rates) >= SATURATED_RATE)


class Rival(NamedTuple):
    """What a trial's output is compared with. Each order is a criterion, so a score is the mean over both."""

    name: str
    first: str
    """The key of the criterion in which the trial's own output is shown first."""
    second: str

    @property
    def orders(self) -> tuple[str, str]:
        return self.first, self.second

    def criteria(self, pairwise: bool | str | None) -> dict[str, str]:
        """The texts by key."""
        meaning = f" ({pairwise})" if isinstance(pairwise, str) else ""
        places = {self.first: "first", self.second: "second"}
        return {key: f"Is better than {self.name}'s output{meaning}, shown {place}" for key, place in places.items()}


BASELINE = Rival("the baseline", "p1", "p2")
REFERENCE = Rival("the reference run", "r1", "r2")
"""For the gate. These votes are no part of the score."""
REFERENCE_PAIR = "reference-pair"
"""The kind of the gate's criteria."""
PAIR_KINDS = ("pairwise", REFERENCE_PAIR)
