"""Splits the tasks into the rounds of a search, and those that are kept to confirm its winner."""

import itertools
from typing import NamedTuple

import numpy as np

from worthit.spec.errors import InputError
from worthit.spec.figures import counted
from worthit.spec.search import MOST_FINALISTS
from worthit.stats.betting import OneSidedBet, Unit

SEARCHED_TASKS = 300
LEAST_SEARCHED_GROUPS = 20
_ROUND_ENDS = (1 / 6, 1 / 3, 2 / 3, 1)
_LEAST_ROUND = 10
_THE_SAME, _DIFFERS_ON_A_TENTH = [0], [1, -1, *[0] * 18]


class Split(NamedTuple):
    rounds: list[list[str]]
    doubt: str | None


def split(order: list[list[str]], margin: float) -> Split:
    """`order` has the tasks of each group. The search gets a third of the groups, up to `SEARCHED_TASKS` tasks."""
    sizes = np.array(list(map(len, order)))
    noun = "task" if sizes.max() == 1 else "group"
    fewest, usual = (_groups_needed(sizes, margin, like) for like in (_THE_SAME, _DIFFERS_ON_A_TENTH))
    if fewest is None:
        raise InputError(f"No number of tasks can show that a set-up is within a margin of {margin:g}. Raise `margin`.")
    if len(order) < fewest + LEAST_SEARCHED_GROUPS:
        has = counted(len(order), noun) + " of related tasks" * (noun == "group")
        raise InputError(
            f"The benchmark has {has}, which is too few to confirm any saving, so nothing was spent. The search needs"
            f" {LEAST_SEARCHED_GROUPS}, and it takes {fewest:,} others to show that even a set-up that always scores"
            f" as the baseline does is within the margin of {margin:g}. Add tasks, or accept a wider --margin."
        )
    enough = int(np.searchsorted(sizes.cumsum(), SEARCHED_TASKS)) + 1
    searched = min(max(LEAST_SEARCHED_GROUPS, min(enough, len(order) // 3)), len(order) - fewest)
    ends = sorted({max(_LEAST_ROUND, round(share * searched)) for share in _ROUND_ENDS})
    rounds = [list(itertools.chain(*order[start:end])) for start, end in itertools.pairwise([0, *ends])]
    if usual is None or (left := len(order) - searched) >= usual:
        return Split(rounds, None)
    return Split(
        rounds,
        f"Only {counted(left, noun)} are left to confirm a set-up. One that is as good as the baseline, but right on"
        f" other tasks a tenth of the time, would need about {usual:,}. Add tasks, or accept a wider --margin.",
    )


def _groups_needed(sizes: np.ndarray, margin: float, differences: list[int]) -> int | None:
    """If these differences from the baseline went on in turn."""
    bet = OneSidedBet(margin, MOST_FINALISTS)
    bet.add([Unit(each, each, sizes.mean() / sizes.max()) for each in differences], until_settled=False)
    more = bet.more_units()
    return more and len(differences) + more
