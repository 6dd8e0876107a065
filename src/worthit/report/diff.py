"""Two runs, subject by subject, on the tasks that they share."""

from collections.abc import Iterator, Mapping
from datetime import datetime

import polars as pl

from worthit.analysis.checklist import counted
from worthit.analysis.facts import Facts
from worthit.analysis.noise import paired_noise
from worthit.analysis.paired import PAIR, paired_verdicts, task_differences
from worthit.analysis.sequential import SequentialTest
from worthit.analysis.setup import Setup, differences, shared_tasks
from worthit.report import figures
from worthit.report.data import Method, PairedTest
from worthit.report.document import Block, Heading, Paragraph, Table
from worthit.report.drops import Drop, drop_headline, fixed_advice, sequential_advice
from worthit.report.result import Part, Result
from worthit.spec.task import OVERALL

MOVED_TASKS = 10


class Side(Part):
    run_id: str
    judging_id: str
    name: str
    started_at: datetime


class SubjectDiff(PairedTest):
    """The test is on B minus A."""

    subject: str
    tasks: int
    mean_a: float
    mean_b: float


class SetupChange(Part):
    what: str
    how: str


class MovedTask(Part):
    task_id: str
    subject: str
    score_a: float
    score_b: float
    delta: float


class Diff(Result):
    a: Side
    b: Side
    method: Method = "fixed"
    headline: str
    advice: str | None = None
    """Why the biggest drop without a verdict has none yet, and what would settle it."""
    comparable: bool
    regression: bool
    shared_tasks: int
    subjects: list[SubjectDiff]
    changes: list[SetupChange]
    moved_tasks: list[MovedTask]
    warnings: list[str]

    def _document(self) -> list[Block]:
        return list(_blocks(self))


def diff(a: Setup, b: Setup) -> Diff:
    shared = shared_tasks(a.briefs, b.briefs)
    trials, pairs = _as_one_run(a, b, shared)
    moves = task_differences(trials, pairs)
    test = _sequential_test(a, b, shared) if a.facts.test or b.facts.test else None
    if test:
        verdicts, moves = _sequential(test, moves)
    else:
        verdicts = paired_verdicts(moves, b.facts.run["margin"])
    means = moves.group_by("bucket", "subject").agg(mean_a=pl.mean("reference_score"), mean_b=pl.mean("score"))
    tests = verdicts.join(means, on="subject", maintain_order="left")
    without_letter = pl.col("subject").str.slice(1)
    subjects = [SubjectDiff(**row) for row in tests.with_columns(without_letter).to_dicts()]
    subjects.sort(key=lambda row: list(b.facts.kinds).index(row.subject))
    obstacle = _obstacle(a, b, shared, subjects)
    drops = [] if obstacle else _open_drops(subjects, moves, b.facts.run["margin"])
    biggest = moves.filter(pl.col("difference") != 0).sort(
        -pl.col("difference").abs().round(9), "difference", "task_id"
    )
    moved = biggest.select("task_id", without_letter, score_a="reference_score", score_b="score", delta="difference")
    return Diff(
        a=_side(a),
        b=_side(b),
        method="sequential" if test else "fixed",
        headline=f"These runs can't be compared: {obstacle}." if obstacle else _headline(subjects, drops),
        advice=_advice(drops[0], subjects, test, trials, pairs, b.facts.run["repetitions"]) if drops else None,
        comparable=not obstacle,
        regression=not obstacle and any(row.verdict == "worse" for row in subjects),
        shared_tasks=len(shared),
        subjects=[row.model_copy(update={"verdict": None}) for row in subjects] if obstacle else subjects,
        changes=[SetupChange(what=what, how=how) for what, how in differences(a, b)],
        moved_tasks=[MovedTask(**row) for row in moved.head(MOVED_TASKS).to_dicts()],
        warnings=[*_gaps(a.facts), *_gaps(b.facts)],
    )


def _gaps(facts: Facts) -> Iterator[str]:
    run = f"Run {facts.run['run_id']}"
    if facts.test:
        if facts.test.unfinished:
            yield f"{run} is {facts.judging['status']}, and some of its own comparisons are not settled."
    elif facts.whole_blocks < facts.planned_blocks:
        yield (
            f"{run} is {facts.judging['status']}: {facts.whole_blocks:,} of {facts.planned_blocks:,} blocks are"
            " complete and are used."
        )
    if unscored := facts.trials.filter(pl.col("score").is_null())["subject"].to_list():
        effect = "" if facts.test else " They are left out."
        subjects = figures.listed(list(dict.fromkeys(unscored)))
        yield f"{run} has {counted(len(unscored), 'trial')} without a score, of {subjects}.{effect}"


def _names(a: Setup, b: Setup) -> list[tuple[str, str]]:
    """Each subject's name in A and in B."""
    if a.facts.run["kind"] == b.facts.run["kind"] == "bench":  # Its one subject is named after the configuration.
        return list(zip(a.facts.kinds, b.facts.kinds, strict=True))
    return [(name, name) for name in b.facts.kinds if name in a.facts.kinds]


def _sequential_test(a: Setup, b: Setup, shared: list[str]) -> SequentialTest:
    """The test that `run --against` makes. A t test fails on a run that stopped early."""
    test = b.facts.test
    earlier = {in_b: a.facts.task_means(in_a, shared) for in_a, in_b in _names(a, b)}
    if test:
        test = test.without_comparisons()
    else:
        test = SequentialTest(shared, 1, b.facts.run["margin"])
        later = {name: b.facts.task_means(name, means) for name, means in earlier.items()}
        earlier = {name: {task: earlier[name][task] for task in means} for name, means in later.items()}
        test.record((name, task, 1, mean) for name, means in later.items() for task, mean in means.items())
    test.compare_with_earlier(a.facts.run["run_id"], {name: means for name, means in earlier.items() if means})
    test.record([])
    return test


def _sequential(test: SequentialTest, moves: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Its verdicts, and the moves that it read."""
    read = [(f"B{each.subject}", task) for each in test.comparisons for task in each.observed]
    used = pl.DataFrame(read, schema=dict.fromkeys(("subject", "task_id"), pl.String), orient="row")
    verdicts = test.verdicts().with_columns(subject="B" + pl.col("subject"))
    return verdicts, moves.join(used, on=used.columns, how="semi", maintain_order="left")


def _as_one_run(a: Setup, b: Setup, shared: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Trials and pairs. A name gets its side's letter in front, so that the sides can be tested as two subjects."""
    pairs = [("diff", OVERALL, f"B{in_b}", f"A{in_a}") for in_a, in_b in _names(a, b)]
    trials = pl.concat(
        setup.facts.trials.filter(pl.col("task_id").is_in(shared)).select(
            "task_id", "category", "repetition", "score", subject=letter + pl.col("subject")
        )
        for letter, setup in (("A", a), ("B", b))
    )
    return trials, pl.DataFrame(pairs, schema=dict.fromkeys(PAIR, pl.String), orient="row")


def _obstacle(a: Setup, b: Setup, shared: list[str], subjects: list[SubjectDiff]) -> str | None:
    if not shared:
        return "they have no task in common"
    if a.judge != b.judge:
        return f"they have different judges ({a.judge} and {b.judge}). Re-judge one, with --promote"
    if not subjects:
        return "no subject has scores on the same task in both"
    scored = a.facts.trials.filter(pl.col("score").is_not_null(), pl.col("task_id").is_in(shared))["subject"]
    lost = [name for name in b.facts.kinds if name in scored and all(row.subject != name for row in subjects)]
    if lost and all(row.verdict != "worse" for row in subjects):
        return f"B has no score for {figures.listed(lost)} where A has one"
    return None


def _open_drops(subjects: list[SubjectDiff], moves: pl.DataFrame, margin: float) -> list[Drop]:
    """Those beyond the margin that have no verdict, biggest first."""
    lower = moves.filter(pl.col("difference") < 0)["subject"]
    return [
        Drop(row.subject, row.mean_a, row.mean_b, row.tasks, int((lower == f"B{row.subject}").sum()))
        for row in sorted(subjects, key=lambda row: row.paired_delta or 0)
        if row.verdict == "inconclusive" and (row.paired_delta or 0) < -margin
    ]


def _headline(subjects: list[SubjectDiff], drops: list[Drop]) -> str:
    verdicts = {row.subject: row.verdict for row in subjects}
    if not drops:
        return regression_headline(verdicts)
    if "worse" in verdicts.values():
        return f"{regression_headline(verdicts)} {drop_headline(drops)}"
    better = figures.listed([name for name, verdict in verdicts.items() if verdict == "better"])
    return drop_headline(drops) + f" {better} got better." * bool(better)


def _advice(
    drop: Drop,
    subjects: list[SubjectDiff],
    test: SequentialTest | None,
    trials: pl.DataFrame,
    pairs: pl.DataFrame,
    runs: int,
) -> str:
    if test:
        comparison = next(each for each in test.comparisons if each.subject == drop.subject)
        return sequential_advice(drop, comparison.bet.more_tasks())
    varies = any(row.subject == drop.subject and row.ci_low is not None for row in subjects)
    noises = paired_noise(trials, pairs.filter(subject=f"B{drop.subject}")) if varies else {}
    return fixed_advice(drop, next(iter(noises.values()), None), len(subjects), runs)


def regression_headline(verdicts: Mapping[str, str | None]) -> str:
    worse, better = ([name for name in verdicts if verdicts[name] == verdict] for verdict in ("worse", "better"))
    gains = f"{figures.listed(better)} got better"
    if worse:
        return f"A regression: {figures.listed(worse)} got worse{f', and {gains}' if better else ''}."
    if better:
        return f"No regression is shown, and {gains}."
    if all(verdict == "equivalent" for verdict in verdicts.values()):
        return "No regression: every subject is equivalent to its earlier result."
    return "No regression is shown, though this much data can't rule one out."


def _side(setup: Setup) -> Side:
    return Side(**setup.facts.run, judging_id=setup.facts.judging["judging_id"])


def _blocks(diff: Diff) -> Iterator[Block]:
    yield Heading(f"From A to B, on {counted(diff.shared_tasks, 'shared task')}")
    yield Paragraph(diff.headline, is_key=True)
    if diff.advice:
        yield Paragraph(diff.advice)
    for letter, side in (("A", diff.a), ("B", diff.b)):
        yield Paragraph(f"{letter}: {side.name}, run {side.run_id}, {figures.moment(side.started_at)}")
    sides = f"A {diff.a.run_id[:8]}", f"B {diff.b.run_id[:8]}"  # Whole ids would split the table at 80 columns.
    rows = [
        [
            row.subject,
            *map(figures.score, (row.mean_a, row.mean_b)),
            figures.signed(row.paired_delta),
            row.verdict or figures.UNKNOWN,
            figures.interval(row.ci_low, row.ci_high),
        ]
        for row in diff.subjects
    ]
    if rows:
        yield Table(["subject", *sides, "change", "verdict", "95% interval"], rows, prose=("verdict",))
    if diff.method == "sequential":
        yield Paragraph("A run stopped when its answer was clear, so these verdicts and intervals are sequential.")
    yield Heading("Set-up")
    changes = [[change.what, change.how] for change in diff.changes]
    yield Table(["changed", "how"], changes, prose=("how",)) if changes else Paragraph("Nothing changed.")
    if diff.moved_tasks:
        rows = [
            [move.task_id, move.subject, *map(figures.score, (move.score_a, move.score_b)), figures.signed(move.delta)]
            for move in diff.moved_tasks
        ]
        yield Heading("Tasks that changed most")
        yield Table(["task", "subject", "A", "B", "change"], rows, prose=("subject",))
    yield from (Paragraph(f"Warning: {warning}") for warning in diff.warnings)
