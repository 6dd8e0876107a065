"""A sweep's report as a document."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from worthit.report.batches import open_in_words, open_table
from worthit.report.document import Block, Heading, Paragraph, Table, Verbatim
from worthit.report.paired import PairedTest
from worthit.report.run.data import Ranking, ReportData, Sequential, Stat
from worthit.report.run.fields import field_blocks
from worthit.report.run.labels import label_blocks
from worthit.report.run.slices import slice_blocks
from worthit.report.spend import has_batched_subjects, later_parts, parts_in_words, saving_in_words
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.task import OVERALL

LEVELLED_MEANS = (
    "Subjects stopped at different tasks, so each mean is the baseline's plus the difference on the tasks that both"
    " did. The other subjects were not tested against each other, so their order is not a result."
)
SO_FAR = "Any figures here are only of the trials that have finished so far."


def scorecard(report: ReportData, more: Sequence[Block] = ()) -> list[Block]:
    """`more` follows the tables."""
    model = report.model and f"model {report.model}"
    judge = report.judge_model and f"judge {report.judge_model}"
    blocks = title(report, model, judge, counted(report.runs, "repetition"), f"judging {report.judging_id}")
    if report.open_batches:
        blocks += [Paragraph(f"{batches_in_words(report)} {SO_FAR}"), open_table(report.open_batches)]
    if report.stats and report.sequential:
        blocks += [*_sequential(report, report.sequential), *_in_slices(report), *_value(report), *_controls(report)]
        blocks += _where_the_money_went(report)
    elif report.stats:
        blocks += [*_means(report), *_ranking(report), *_in_slices(report), *_value(report), *_controls(report)]
        blocks += [*_effects(report), *rubric_blocks(report), *_where_the_money_went(report)]
    blocks += report.search._document(report.volume) if report.search else []
    blocks += report.pairwise._document() if report.pairwise else []
    blocks += [*label_blocks(report), *field_blocks(report), *more]
    blocks.append(Paragraph(" ".join(filter(None, [report.choice, report.headline])), is_key=True))
    blocks += [Paragraph(sentence) for sentence in remarks(report)]
    if report.gate and report.kind == "sweep":
        blocks += report.gate._document()
    return [*blocks, *report.checklist._document(), *spending(report), *next_steps(report)]


def gate_answer(report: ReportData) -> str | None:
    """It comes before the answer of a sweep that was held against a reference, unless it is that answer."""
    gate = report.gate if report.kind == "sweep" else None
    if not gate or gate.headline == report.headline:
        return None
    return f"Against {f'run {gate.reference_run_id}' if gate.reference_run_id else 'the reference'}: {gate.headline}"


def batches_in_words(report: ReportData) -> str | None:
    return open_in_words(report.open_batches) if report.open_batches else None


def next_steps(report: ReportData) -> list[Block]:
    return [Verbatim(step.command, step.purpose) for step in report.next_steps]


def remarks(report: ReportData) -> list[str]:
    """What follows the headline."""
    saving = report.sequential and report.sequential.sentence
    sentences = (
        report.people and report.people.sentence,
        report.search and report.search.sentence,
        saving or report.advice,
        report.volume_sentence,
        " ".join(escalations(report)),
    )
    return [sentence for sentence in sentences if sentence]


def escalations(report: ReportData) -> list[str]:
    return [
        f"{stat.subject} escalated {figures.percent(stat.escalated_share)} of its trials."
        for stat in report.stats
        if stat.category == OVERALL and stat.escalated_share is not None and not report.search
    ]


def method_notes(report: ReportData) -> Iterator[str]:
    """What the verdicts rest on, where that is not simply every task."""
    if report.agreement:
        yield report.agreement.note(report.tasks)
    if report.log:
        yield report.log.sentence
    if report.groups < report.tasks:
        yield (
            f"The {report.tasks:,} tasks form {counted(report.groups, 'group')} of related tasks, and each group counts"
            " as one observation."
        )
    rows = [row for rows in report.rankings.values() for row in rows if row.verdict]
    if most := max((row.missing_tasks for row in rows), default=0):
        tasks = counted(most, "task") if len(report.subjects) == 2 else f"up to {counted(most, 'task')}"
        yield f"A score is missing on {tasks}, and each interval and verdict holds whatever the missing scores are."
    if not all(math.isclose(row.paired_delta or 0, row.delta_vs_baseline or 0, abs_tol=0.001) for row in rows):
        yield (
            "A score is a mean over the trials that all subjects finished. A difference is taken task by task, on all"
            " tasks where its two subjects have a score, so here it is not the difference of the two scores."
        )


def title(report: ReportData, *facts: str | None) -> list[Block]:
    judging = f"judging {report.judging_id} " if report._is_unfinished_rejudging else ""
    return [
        Heading(f"{report.name} (run {report.run_id}, {judging}{report._state})"),
        Paragraph(" · ".join(filter(None, facts))),
    ]


def spend_in_words(report: ReportData) -> str:
    """The run's one total, its parts, what the ceiling applied to, and what batches saved."""
    spend = report.run_spend
    total = figures.usd(spend.cost_usd, spend.is_cost_partial)
    ceiling = f" (ceiling {figures.usd(report.max_cost_usd)})" if report.max_cost_usd else ""
    is_split = spend.cost_usd and (len(spend.parts) > 1 or later_parts(spend))
    parts = f", of which {parts_in_words(spend.parts)}" if is_split else ""
    if not later_parts(spend):
        words = f"Spend: {total}{ceiling}{parts}."
    elif report.is_rejudging:
        words = f"Spend: {total}{parts}. This judging cost {figures.usd(report.judge_cost_usd)}{ceiling}."
    else:
        own = figures.usd(report.total_cost_usd, report.is_cost_partial)
        words = f"Spend: {total}{parts}." + f" The run itself cost {own}{ceiling}." * (report.kind != "import")
    if saving := saving_in_words(spend):
        words = f"{words} {saving}"
    if report.imported_cost_usd is None:
        return words
    imported = figures.usd(report.imported_cost_usd, report.is_cost_partial)
    return f"{words} The imported trials cost {imported} elsewhere."


def spending(report: ReportData) -> Iterator[Block]:
    yield Paragraph(f"{spend_in_words(report)} Time in stages: {figures.duration(report.timing.total_ms)}.")
    if (panel := report.judge_agreement) and panel.items:
        agreed = f"The judges agree on {figures.percent(panel.rate)} of {panel.items:,} criteria."
        yield Paragraph(f"{agreed} Krippendorff's alpha is {alpha_in_words(panel.alpha)}.")
    yield from (Paragraph(f"Warning: {warning}") for warning in report.warnings)


def alpha_in_words(alpha: float | None) -> str:
    return "undefined, since all votes are the same" if alpha is None else f"{alpha:.2f}"


def stats_of(report: ReportData) -> dict[tuple[str, str], Stat]:
    return {(stat.subject, stat.category): stat for stat in report.stats}


def shown_cost(stat: Stat) -> float | None:
    """Of the report's volume, or else of one trial."""
    return stat.cost_usd and (stat.volume_cost_usd or stat.cost_usd / stat.trials)


def mean_and_spread(stat: Stat | None) -> str:
    if stat is None or stat.mean is None:
        return figures.UNKNOWN
    return figures.score(stat.mean) + ("" if stat.stddev is None else f"±{stat.stddev:.2f}")


def _means(report: ReportData) -> Iterator[Block]:
    stats, buckets = stats_of(report), [*report.categories, OVERALL]
    subjects = [row.subject for row in report.rankings[OVERALL]]
    yield Table(
        ["subject", *buckets],
        [[name, *(mean_and_spread(stats.get((name, bucket))) for bucket in buckets)] for name in subjects],
    )
    yield Paragraph("Mean score from 0 to 1, ± the standard deviation of single trials.")


def _ranking(report: ReportData) -> Iterator[Block]:
    ranked = report.rankings[OVERALL]
    if not report.primary_baseline:
        yield Heading("Overall ranking")
        yield Table(["subject", "mean"], [[row.subject, figures.score(row.mean)] for row in ranked])
        return
    rows = [[row.subject, figures.score(row.mean), *_against_baseline(report, row)] for row in ranked]
    yield Heading(f"Overall ranking, against {report.primary_baseline}")
    yield Table(["subject", "mean", "delta", "credible", "verdict", "95% interval"], rows, prose=("verdict",))
    yield Paragraph(
        '"Credible" is only a quick, rough test. The verdict is a paired test by task, adjusted for the number of'
        " comparisons; the interval is not adjusted."
    )
    for direction in ("higher", "lower"):
        names = [row.subject for row in ranked if row.on_these_tasks == direction and row.verdict == "inconclusive"]
        if names:
            yield Paragraph(
                f"On these very tasks, {figures.listed(names)} scored {direction} than {report.primary_baseline}, and"
                " that is not chance. A verdict is about other tasks too, and needs more of them."
            )


def _test_cells(test: PairedTest) -> list[str]:
    return [figures.signed(test.paired_delta), test.verdict_word, figures.interval(test.ci_low, test.ci_high)]


def _sequential(report: ReportData, sequential: Sequential) -> Iterator[Block]:
    columns = ["delta", "verdict", "95% interval"]
    if sequential.against:
        own = [test for test in sequential.comparisons if test.reference == sequential.against]
        rows = [
            [test.subject, f"{test.tasks:,}", *_test_cells(test)] for test in own if test.subject in report.subjects
        ]
        yield Heading(f"Each subject against itself in run {sequential.against}")
        yield Table(["subject", "tasks", *columns], rows, prose=("verdict",))
    rows = [
        [row.subject, f"{row.tasks_used:,}", figures.score(row.mean)]
        + (_test_cells(row) if row.verdict else ["", without_verdict(report, row), ""])
        for row in report.rankings[OVERALL]
    ]
    yield Heading(f"Overall, against {report.primary_baseline}")
    yield Table(["subject", "tasks", "mean", *columns], rows, prose=("verdict",))
    yield Paragraph(f"The test is sequential, and its intervals allow for the number of comparisons. {LEVELLED_MEANS}")


def without_verdict(report: ReportData, row: Ranking) -> str:
    """What stands in its place. A subject also has none if it has no score."""
    return "baseline" if row.subject == report.primary_baseline else figures.UNKNOWN


def _against_baseline(report: ReportData, row: Ranking) -> list[str]:
    if not row.verdict:
        return ["", "", without_verdict(report, row), ""]
    credible = figures.UNKNOWN if row.is_credible_withheld else "yes" if row.credible else "no"
    return [figures.signed(row.paired_delta), credible, row.verdict_word, figures.interval(row.ci_low, row.ci_high)]


def _in_slices(report: ReportData) -> Iterator[Block]:
    if notes := " ".join(method_notes(report)):
        yield Paragraph(notes)
    yield from _category_verdicts(report)
    yield from slice_blocks(report)


def _category_verdicts(report: ReportData) -> Iterator[Block]:
    rows = [
        [
            row.subject,
            category,
            row.verdict_word,
            figures.signed(row.paired_delta),
            figures.interval(row.ci_low, row.ci_high),
        ]
        for category in report.categories
        for row in report.rankings[category]
        if row.verdict in ("better", "worse")
    ]
    # A run's only category would just repeat the overall ranking.
    repeats_overall = all(stat.trials == stats_of(report)[stat.subject, OVERALL].trials for stat in report.stats)
    if rows and not repeats_overall:
        yield Heading("Differences shown within a category")
        yield Table(["subject", "category", "verdict", "delta", "95% interval"], rows, prose=("category", "verdict"))


def _value(report: ReportData) -> Iterator[Block]:
    stats, costs, latencies, counts = stats_of(report), [], [], []
    for row in report.rankings[OVERALL]:
        stat = stats[row.subject, OVERALL]
        costs.append(
            [
                row.subject,
                figures.usd(shown_cost(stat), stat.is_cost_partial, at_least="≥"),
                figures.ratio(row.cost_ratio, row.cost_ratio_low, row.cost_ratio_high),
                {True: "yes", False: "no", None: figures.UNKNOWN}[row.on_frontier],
                figures.UNKNOWN if row.usd_per_point is None else figures.usd(row.usd_per_point),
            ]
        )
        slowness = figures.ratio(row.latency_ratio, row.latency_ratio_low, row.latency_ratio_high)
        if stat.mean_latency_ms or (stat.mean_latency_ms is None and report.batches):
            latencies.append([row.subject, figures.duration(stat.mean_latency_ms), slowness])
        numbers = (stat.scored_trials, stat.failed_trials, stat.unscored_trials)
        counts.append(
            [
                row.subject,
                *(f"{number:,}" for number in numbers),
                figures.score(stat.repetition_stddev),
                figures.percent(stat.pass_rate),
                figures.percent(stat.pass_all_rate),
            ]
        )
    yield Heading("Cost and reliability")
    per = f"{report.volume:,}" if report.volume else "trial"
    columns = ["subject", f"cost/{per}", f"{report.cost_unit} ×", "frontier", "per point"]
    if all(row.usd_per_point is None for row in report.rankings[OVERALL]):
        columns.pop()
    tallies = ["subject", "scored", "failed", "unscored", "spread", "pass", f"pass^{report.runs}"]
    if report.sequential:  # The rest would compare subjects on different tasks.
        columns, tallies = columns[:3], tallies[:4]
    has_passes = not (report.pairwise and report.pairwise.is_the_score)  # The baseline would pass with its ties.
    tallies = tallies if has_passes else tallies[:5]
    yield Table(columns, [cells[: len(columns)] for cells in costs])
    if latencies:
        yield Table(["subject", "latency", "latency ×"], latencies)
    yield Table(tallies, [cells[: len(tallies)] for cells in counts])
    if report.sequential:
        yield Paragraph("× is the ratio to the baseline, on the tasks that both did.")
        return
    passes = f" A trial passes at 0.5; pass^{report.runs} is the share of tasks that pass every time."
    yield Paragraph(
        '× is the ratio to the baseline, with its 95% interval. "Per point" is the extra cost of a trial for each'
        f" 0.01 of a real gain. A subject is on the frontier if no other beats it on score or {report.cost_unit} and"
        f" is as good on both. Spread is the standard deviation between repetitions.{passes if has_passes else ''}"
    )


def _controls(report: ReportData) -> Iterator[Block]:
    rows = [
        [test.subject, test.control, figures.multiple(test.cost_ratio, 2), *_test_cells(test)]
        for test in report.controls
    ]
    if rows:
        yield Heading("Against plain sampling at equal cost")
        yield Table(
            ["subject", "control", "ratio", "delta", "verdict", "95% interval"], rows, prose=("control", "verdict")
        )
        yield Paragraph('"Ratio" is what the control actually used, divided by what its pattern used.')


def _effects(report: ReportData) -> Iterator[Block]:
    if report.effects:
        yield Heading("What each factor is worth")
        yield from (Paragraph(effect.sentence) for effect in report.effects)
        yield Paragraph(
            "Each effect is paired by task, and averaged over the combinations of the other factors that both levels"
            " have. The 95% intervals are in parentheses."
        )


def rubric_blocks(report: ReportData) -> Iterator[Block]:
    columns = ["subject", "mean", "diffs judged", "delta", "verdict", "95% interval"]
    rows = [
        [row.subject, figures.score(row.mean), f"{row.judged_trials:,}", *_test_cells(row)] for row in report.rubric
    ]
    if rows:
        shown = len(columns) if len(rows) > 1 else 3
        yield Heading("The rubric on the diff")
        yield Table(columns[:shown], [row[:shown] for row in rows], prose=("verdict",))
        yield Paragraph("This figure is separate from success, which the verify command alone decides.")


def _where_the_money_went(report: ReportData) -> Iterator[Block]:
    """Of the subjects that have more than one model or role, or whose model is their own choice."""
    parts = Counter(row.subject for row in report.spending)
    rows = [
        [row.subject, row.model or figures.UNKNOWN, row.role, f"{row.calls:,}", figures.usd(row.cost_usd)]
        for row in report.spending
        if parts[row.subject] > 1 or row.role == "agent"
    ]
    if rows:
        yield Heading("Where the money went" + ", at ordinary prices" * has_batched_subjects(report.run_spend))
        yield Table(["subject", "model", "role", "calls", "cost"], rows, prose=("model", "role"))
