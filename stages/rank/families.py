"""Which comparisons a run makes, and which of them share an error rate."""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Comparison, Pair, compare, with_tasks
from worthit.stages.rank.slices import LABEL, Slice, partial_slices
from worthit.stages.rank.table import ScoreTable, as_far_as_read
from worthit.stats.betting import sequential_test
from worthit.stats.fixed import fixed_test
from worthit.stats.monitor import AGAINST, Monitor
from worthit.stats.outcome import Test
from worthit.stats.sample import Sample

BEST, BEST_IN_SLICE, WORST_CASE, FIELD = "best", "best-in-slice", "worst-case", "field"


@dataclass(frozen=True)
class Design:
    """What is to be compared."""

    table: ScoreTable
    subjects: list[str]
    """Best first."""
    baseline: str | None
    margin: float
    controls: Sequence[tuple[str, str]] = ()
    """Each pattern with its control."""
    categories: Sequence[Slice] = ()
    slices: Sequence[Slice] = ()
    """Those that were declared."""
    monitor: Monitor | None = None
    labels: Sequence[Slice] = ()
    fields: Mapping[str, ScoreTable] = field(default_factory=dict)

    @property
    def parts(self) -> list[Slice]:
        """The slices that count in the decision. A run's only category is the whole run."""
        return partial_slices([*self.categories, *self.slices, *self.labels])

    @property
    def test(self) -> Test:
        return sequential_test if self.monitor else fixed_test


def all_comparisons(design: Design) -> list[Comparison]:
    overall = monitored(design.monitor, design.table, design.margin) if design.monitor else _overall(design)
    against_baseline = [row for row in overall if row.family == "overall"]
    # A subject may match a weak baseline in a slice where the best does far better.
    against_best = [row for row in overall if row.family == BEST and row.reference == design.subjects[0]]
    against_best = [row for row in against_best if design.baseline not in (row.subject, row.reference)]
    # Finalists are tested in turn, and a later one must not change what was found of an earlier one.
    is_in_turn = design.monitor and design.monitor.is_one_sided
    families = [[row] for row in against_baseline] if is_in_turn else [against_baseline]
    return [*overall, *(row for family in families for row in _in_parts(design, family, against_best))]


def _in_parts(design: Design, against_baseline: list[Comparison], against_best: list[Comparison]) -> list[Comparison]:
    in_parts = [
        *in_slices(design, "category", against_baseline, design.categories),
        *in_slices(design, "slice", against_baseline, design.slices),
        *_in_labels(design, LABEL, against_baseline),
    ]
    return [
        *in_parts,
        *in_slices(design, BEST_IN_SLICE, against_best, partial_slices([*design.categories, *design.slices])),
        *_in_labels(replace(design, labels=partial_slices(design.labels)), BEST_IN_SLICE, against_best),
        *_in_fields(design, [*against_baseline, *against_best]),
        *_worst_cases(design, in_parts),
    ]


def in_slices(design: Design, family: str, overall: Sequence[Comparison], slices: Sequence[Slice]) -> list[Comparison]:
    """The same subjects and references, on each slice's share of the tasks."""
    pairs = _sliced(design, family, overall, slices)
    return compare(pairs, design.test, design.margin, exact=family != BEST_IN_SLICE)


def _in_labels(design: Design, family: str, overall: Sequence[Comparison]) -> list[Comparison]:
    """Labels are many, and some are rare.

    The sequential test can tell nothing from a few tasks. But a label whose tasks were all done has a fixed size.
    """
    sizes = {part.name: part.rows.sum() for part in design.labels}
    whole, cut_off = [], []
    for pair in _sliced(design, family, overall, design.labels):
        if design.monitor and pair.sample.counted.sum() < sizes[pair.bucket]:
            cut_off.append(pair)
        else:
            whole.append(pair)
    sparse_test = functools.partial(fixed_test, is_sparse=True)
    return [*compare(whole, sparse_test, design.margin), *compare(cut_off, sequential_test, design.margin)]


def _in_fields(design: Design, overall: Sequence[Comparison]) -> list[Comparison]:
    """Among many fields, one that is always wrong would lower the score by less than the margin."""
    pairs = []
    for (name, table), row in itertools.product(design.fields.items(), overall):
        whole = table.sample(row.subject, row.reference)
        sample = _for_slices(replace(design, table=table), row) if design.monitor else whole
        pairs.append(Pair(FIELD, f"{FIELD}={name}", row.subject, row.reference, sample.on(whole.counted)))
    test = sequential_test if design.monitor else functools.partial(fixed_test, is_sparse=True)
    return compare(with_tasks(pairs), test, design.margin)


def _sliced(design: Design, family: str, overall: Sequence[Comparison], slices: Sequence[Slice]) -> list[Pair]:
    samples = [(row, _for_slices(design, row)) for row in overall] if slices else []
    pairs = [
        Pair(family, part.name, row.subject, row.reference, sample.on(part.rows))
        for part in slices
        for row, sample in samples
    ]
    return with_tasks(pairs)


def monitored(monitor: Monitor, table: ScoreTable, margin: float) -> list[Comparison]:
    """The comparisons that a monitor follows, each on the tasks that it has read."""
    pairs = []
    for contest in monitor.contests:
        name, is_earlier = contest.subject, contest.family == AGAINST
        theirs = table.side_of(monitor.earlier[name]) if is_earlier else table.sides[contest.reference]
        sample = as_far_as_read(Sample(table.sides[name], theirs, table.groups), table, monitor, contest.task_ids)
        pairs.append(Pair(contest.family, OVERALL, name, contest.reference, sample))
    families = itertools.groupby(pairs, lambda pair: pair.family == AGAINST)
    test = functools.partial(sequential_test, is_one_sided=monitor.is_one_sided)
    return [row for _, family in families for row in compare(list(family), test, margin)]


def _overall(design: Design) -> list[Comparison]:
    def pairs(family: str, names: Iterable[tuple[str, str]]) -> list[Pair]:
        return with_tasks([Pair(family, OVERALL, *both, design.table.sample(*both)) for both in names])

    baseline, margin = design.baseline, design.margin
    against_baseline = [(name, baseline) for name in design.subjects if baseline and name != baseline]
    # The best is picked by the same data, so any two subjects might have been the ones compared.
    every_pair = [(lower, higher) for higher, lower in itertools.combinations(design.subjects, 2)]
    return [
        *compare(pairs("overall", against_baseline), fixed_test, margin, exact=True),
        *compare(pairs("control", design.controls), fixed_test, margin),
        *compare(pairs(BEST, every_pair), functools.partial(fixed_test, choices=len(design.subjects)), margin),
    ]


def _for_slices(design: Design, row: Comparison) -> Sample:
    """A run that stops early may have gone on with the first tasks of each slice."""
    if not (monitor := design.monitor):
        return row.sample
    contest = next(each for each in monitor.contests if (each.family, each.subject) == (row.family, row.subject))
    task_ids = [*contest.task_ids, *monitor.spot_checked(contest)]
    return as_far_as_read(design.table.sample(row.subject, row.reference), design.table, monitor, task_ids)


def _worst_cases(design: Design, in_parts: Sequence[Comparison]) -> list[Comparison]:
    """With the subject's missing scores as 0. It must not pass a slice by having no scores there."""
    pairs = []
    for row in in_parts:
        if row.missing_tasks and row.verdict != "worse":
            mine = replace(row.sample.mine, scores=row.sample.mine.filled(0))
            pairs.append(Pair(WORST_CASE, row.bucket, row.subject, row.reference, replace(row.sample, mine=mine)))
    return compare(pairs, design.test, design.margin)
