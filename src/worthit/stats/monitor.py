"""Follows the scores of a run that stops when the answer is clear, and says how far each comparison reads.

A comparison reads the groups of tasks in the seeded order, and only as far as the first that is unfinished, because
quick tasks finish first and are no fair sample. So its verdict depends on the scores alone, and not on when they came.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from worthit.spec.digest import digest
from worthit.stats.betting import Bet, OneSidedBet, Unit

AGAINST = "against"
"""The family that compares each subject with its own scores in an earlier run."""
LEAST_LEAD, LEAD_SHARE = 8, 0.25
SPOT_CHECK = 20
"""The groups of each slice that an equivalent subject has to do. An average can hide a slice that fails."""
_READ_AT_ONCE = 256

Scores = Mapping[str, Mapping[str, float]]
"""By subject and task: the mean over repetitions."""
Ended = Iterable[tuple[str, str, int, float | None]]
"""A subject, task, repetition and score (None if rejected or unscored) each."""
_Sides = tuple[list[float], list[float]]


def seeded_order(groups: Mapping[str, str], seed: int | None = None) -> list[list[str]]:
    """Takes each task's group, and gives the tasks of each group.

    Stored runs rest on this recipe, so it never changes. Added tasks leave the others in the same order.
    A run that was stored without a seed has the order of seed 0.
    """
    salt = [seed] if seed else []
    members = defaultdict(list)
    for task_id in sorted(groups):
        members[groups[task_id]].append(task_id)
    return sorted(members.values(), key=lambda task_ids: digest("order", task_ids[0], *salt))


def _first_of_each(order: list[list[str]], values: Mapping[str, str | None]) -> Iterator[str]:
    seen: Counter[str | None] = Counter()
    for group in order:
        seen.update({values[task_id] for task_id in group})
        yield from (task_id for task_id in group if values[task_id] is not None and seen[values[task_id]] <= SPOT_CHECK)


@dataclass
class Contest:
    """A comparison while its scores come in."""

    family: str
    subject: str
    reference: str
    bet: Bet
    is_awaited: bool
    """The run goes on until it is settled."""
    reach: int = 0
    """How many groups of the order it has passed."""
    read: list[list[str]] = field(default_factory=list)
    """The tasks of each unit of the bet."""

    @property
    def is_open(self) -> bool:
        return self.bet.is_open

    @property
    def task_ids(self) -> list[str]:
        return list(itertools.chain(*self.read))

    @property
    def tasks(self) -> int:
        return sum(map(len, self.read))

    @property
    def sides(self) -> list[str]:
        """The subjects whose trials it needs."""
        return [self.subject] if self.family == AGAINST else [self.subject, self.reference]

    def more_tasks(self) -> int | None:
        """An estimate of how many would settle it. None if it is settled, has not begun, or would need too many."""
        units = self.bet.more_units() if self.read and self.bet.verdict == "inconclusive" else None
        return units and round(units * self.tasks / len(self.read))


class Monitor:
    def __init__(
        self,
        groups: Mapping[str, str],
        runs: int,
        margin: float,
        slices: Sequence[Mapping[str, str | None]] = (),
        seed: int | None = None,
    ) -> None:
        """`groups` has each task's group, and each of `slices` has each task's value in one column."""
        self.seed = seed or 0
        self.order = seeded_order(groups, seed)
        self.largest_group = max(map(len, self.order), default=1)
        self.contests: list[Contest] = []
        self.earlier: Scores = {}
        self.is_one_sided = False
        self._tolerates_a_drop = False
        self._groups, self._runs, self._margin = groups, runs, margin
        self._places = {task_id: place for place, group in enumerate(self.order) for task_id in group}
        self._spot_checks = {task_id for values in slices for task_id in _first_of_each(self.order, values)}
        self._scores: dict[tuple[str, str], dict[int, float | None]] = defaultdict(dict)
        self._pair_scores: dict[tuple[str, str], dict[int, float | None]] = defaultdict(dict)
        self._paired_tasks: Collection[str] = ()

    def compare(self, pairs: Sequence[tuple[str, str, str]]) -> None:
        """Each is a family, a subject and its reference, and all share one error rate."""
        self.contests += [
            Contest(*pair, Bet(self._margin, len(pairs)), is_awaited=pair[1] not in self.earlier) for pair in pairs
        ]

    def confirm(self, finalists: Sequence[str], baseline: str, begun: int) -> None:
        """Tests whether each is no more than the margin below. They share one error rate, and the first `begun` run."""
        self.is_one_sided = True
        self.contests += [
            Contest("overall", name, baseline, OneSidedBet(self._margin, len(finalists), len(self.order)), turn < begun)
            for turn, name in enumerate(finalists)
        ]

    def compare_with_earlier(
        self, run_id: str, earlier: Scores, paired_tasks: Iterable[str] = (), *, tolerates_a_drop: bool = False
    ) -> None:
        """Call it first. The run then waits for no other comparison of these subjects.

        On `paired_tasks` it reads the scores from pairs with the earlier run's outputs.
        """
        self.earlier, self._paired_tasks, self._tolerates_a_drop = earlier, set(paired_tasks), tolerates_a_drop
        self.contests += [
            Contest(AGAINST, subject, run_id, Bet(self._margin, len(earlier)), is_awaited=True) for subject in earlier
        ]

    def without_contests(self) -> "Monitor":
        """The same scores, to be put to other comparisons."""
        monitor = Monitor(self._groups, self._runs, self._margin, seed=self.seed)
        monitor._scores, monitor._pair_scores = self._scores, self._pair_scores
        return monitor

    def record(self, trials: Ended, against_earlier: Ended = ()) -> None:
        """Takes the trials' own scores and those from pairs with an earlier run, and reads on."""
        for scores, ended in ((self._scores, trials), (self._pair_scores, against_earlier)):
            for subject, task_id, repetition, score in ended:
                scores[subject, task_id][repetition] = score
        for contest in self.contests:
            while contest.is_open and self._advance(contest):
                pass

    @property
    def awaited(self) -> list[Contest]:
        return [contest for contest in self.contests if contest.is_awaited]

    @property
    def unfinished(self) -> list[Contest]:
        """Those that the run waits for, and that have tasks left."""
        return [contest for contest in self.awaited if contest.is_open and contest.reach < len(self.order)]

    def subjects_for(self, task_id: str) -> set[str]:
        """Those whose score on this task some comparison may yet read."""
        return {subject for contest in self.awaited if self._needs(contest, task_id) for subject in contest.sides}

    def _spot_checks_for(self, contest: Contest) -> set[str]:
        if contest.family == AGAINST and contest.bet.verdict in ("equivalent", "better"):
            return self._spot_checks
        is_near = contest.family == "overall" and contest.bet.verdict in ("equivalent", "non-inferior")
        return self._spot_checks if is_near else set()

    def has_spot_checks_left(self, contest: Contest) -> bool:
        return any(self._sides(contest, task_id) is None for task_id in self._spot_checks_for(contest))

    def spot_checked(self, contest: Contest) -> list[str]:
        """The tasks of its spot checks, once all are finished. The quick ones alone would be no fair sample."""
        return [] if self.has_spot_checks_left(contest) else sorted(self._spot_checks_for(contest))

    def is_near(self, task_id: str, least: int = LEAST_LEAD, share: float = LEAD_SHARE) -> bool:
        """Work far ahead of the scores is wasted if they settle the matter, so its lead is a share of them."""
        reach = min((contest.reach for contest in self.unfinished), default=len(self.order))
        return self._places.get(task_id, 0) < reach + max(least, share * reach)

    def means_of(self, subject: str) -> dict[str, float]:
        """By task, up to the first that it has not finished."""
        means = {}
        for task_id in itertools.chain(*self.order):
            if (scores := self._finished(subject, task_id)) is None:
                if subject not in self.earlier or task_id in self.earlier[subject]:
                    break
            elif scores:
                means[task_id] = fmean(scores)
        return means

    def _needs(self, contest: Contest, task_id: str) -> bool:
        if contest.family == AGAINST and task_id not in self.earlier[contest.subject]:
            return False
        # The test stops at any drop, long before it is known whether that is beyond what the gate tolerates.
        is_measured = contest.family == AGAINST and contest.bet.verdict == "worse" and self._tolerates_a_drop
        return contest.is_open or is_measured or task_id in self._spot_checks_for(contest)

    def _advance(self, contest: Contest) -> bool:
        """Reads some further groups, and says whether there may be more."""
        start, read = contest.reach, []
        for group in self.order[start : start + _READ_AT_ONCE]:
            finished = {task_id: sides for task_id in group if (sides := self._sides(contest, task_id)) is not None}
            if len(finished) < len(group):
                break
            contest.reach += 1
            # A task that is lost for both favours neither.
            if counted := {task_id: sides for task_id, sides in finished.items() if any(sides)}:
                read.append(counted)
        if read:
            their_runs = 1 if contest.family == AGAINST else self._runs
            contest.bet.add([self._unit(list(group.values()), their_runs) for group in read])
            contest.read += [list(group) for group in read[: len(contest.bet.units) - len(contest.read)]]
        return contest.reach == start + _READ_AT_ONCE

    def _unit(self, tasks: list[_Sides], their_runs: int) -> Unit:
        """A missing score may be anything from 0 to 1. Leaving it out would favour a side that loses bad answers."""
        low = high = 0.0
        for mine, theirs in tasks:
            known = sum(mine) / self._runs - sum(theirs) / their_runs
            low += known - (1 - len(theirs) / their_runs)
            high += known + (1 - len(mine) / self._runs)
        return Unit(low / len(tasks), high / len(tasks), len(tasks) / self.largest_group)

    def _sides(self, contest: Contest, task_id: str) -> _Sides | None:
        is_paired = contest.family == AGAINST and task_id in self._paired_tasks
        mine = self._finished(contest.subject, task_id, is_paired=is_paired)
        if contest.family != AGAINST:
            theirs = self._finished(contest.reference, task_id)
        elif task_id in (earlier := self.earlier[contest.subject]):
            theirs = [earlier[task_id]]
        else:
            return [], []
        return None if mine is None or theirs is None else (mine, theirs)

    def _finished(self, subject: str, task_id: str, *, is_paired: bool = False) -> list[float] | None:
        """Its scores, once every repetition has ended."""
        scores = (self._pair_scores if is_paired else self._scores).get((subject, task_id), {})
        return sorted(score for score in scores.values() if score is not None) if len(scores) == self._runs else None
