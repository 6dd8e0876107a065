"""A report on one screen: the answer, one table, what is wrong, and what to run next."""

from collections.abc import Iterator

from worthit.report.batches import state_in_words
from worthit.report.document import Block, Bullets, Heading, Paragraph, Table
from worthit.report.paired import PairedTest
from worthit.report.render.terminal import SCREEN_HEIGHT, SCREEN_WIDTH, to_text
from worthit.report.run.data import Ranking, ReportData, Stat
from worthit.report.run.fields import field_notes
from worthit.report.run.labels import label_notes
from worthit.report.run.scorecard import (
    batches_in_words,
    escalations,
    gate_answer,
    method_notes,
    next_steps,
    shown_cost,
    spend_in_words,
    stats_of,
)
from worthit.report.run.slices import slice_blocks
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.task import OVERALL

_SUBJECTS_ON_A_SCREEN = 5
_STEPS_SHOWN = 2
_HALF_BAR = 6
_BLANKS = ("", figures.UNKNOWN)
_MESSAGE_CHARACTERS = 200


def summary(report: ReportData, *remarks: str) -> list[Block]:
    """Problems that the screen has no room for are counted. Failed checks come first, so they are the last to go."""
    if report.decision.reason == "waiting":
        return _while_waiting(report)
    answer = " ".join(filter(None, [report.choice, report.headline]))
    notes = " ".join(filter(None, [*_legend(report), *remarks, report.volume_sentence]))
    top: list[Block] = [Paragraph(answer, is_key=True), *_table(report), Paragraph(notes)]
    if report.people:
        top.insert(-1, Paragraph(report.people.sentence))
    if gate := gate_answer(report):
        top.insert(0, Paragraph(gate, is_key=True))
    slices = list(slice_blocks(report))
    problems = _problems(report)
    height = SCREEN_HEIGHT - 1 + max(0, len(report.subjects) - _SUBJECTS_ON_A_SCREEN)  # One line is for the prompt.
    for shown in range(len(problems), -1, -1):
        blocks = [*top, *_problem_blocks(report, problems, shown), *next_steps(report)[:_STEPS_SHOWN]]
        if shown <= 1 or to_text(blocks, SCREEN_WIDTH).count("\n") <= height:
            break
    return [*top, *slices, *blocks[len(top) :]]


def _while_waiting(report: ReportData) -> list[Block]:
    """The few trials so far would only mislead, and so would the checks that fail for want of the rest."""
    gate = [gate_answer(report)] if report.gate and report.gate.regression else []
    answer = " ".join(filter(None, [*gate, report.headline, batches_in_words(report)]))
    problems = [Bullets(report.warnings)] if report.warnings else []
    return [Paragraph(answer, is_key=True), Paragraph(_state_and_spend(report)), *problems, *next_steps(report)]


def _table(report: ReportData) -> Iterator[Table]:
    ranked = [row for row in report.rankings[OVERALL] if row.mean is not None]
    tests = _tests(report)
    by_tokens = report.cost_unit == "tokens" and any(row.cost_ratio for row in ranked)  # Free or unpriced models.
    shows_tasks = report.sequential or any(row.missing_tasks for row in ranked)
    ends = [abs(end or 0) for test in tests.values() for end in (test.ci_low, test.ci_high, test.paired_delta)]
    is_agreement = report.agreement and report.agreement.is_the_score
    pairs = report.pairwise.subjects if report.pairwise and report.pairwise.is_the_score else {}
    scale, stats = max([*ends, 0.01]), stats_of(report)

    def cells(row: Ranking, stat: Stat) -> dict[str, str]:
        test = tests.get(row.subject)
        is_baseline = row.subject == report.primary_baseline
        cost = figures.usd(shown_cost(stat), stat.is_cost_partial, at_least="≥")
        return {
            "subject": row.subject,
            "tasks": f"{row.tasks_used:,}" if shows_tasks else "",
            "agreement" if is_agreement else "score": figures.score(row.mean),
            "win-tie-loss": f"{own.wins}-{own.ties}-{own.losses}" if (own := pairs.get(row.subject)) else "",
            "difference": f"{figures.signed(test.paired_delta):>5} {bar(test, scale)}" if test else "",
            "verdict": test.verdict_word if test else "baseline" * is_baseline,
            f"cost/{f'{report.volume:,}' if report.volume else 'task'}": cost * (not by_tokens),
            "tokens": figures.multiple(row.cost_ratio) * by_tokens,
            "latency": figures.duration(stat.mean_latency_ms),
        }

    rows = [cells(row, stats[row.subject, OVERALL]) for row in ranked]
    if columns := [name for name in (rows[0] if rows else ()) if any(row[name] not in _BLANKS for row in rows)]:
        yield Table(
            columns, [[row[name] for name in columns] for row in rows], prose=("subject", "difference", "verdict")
        )


def _tests(report: ReportData) -> dict[str, PairedTest]:
    if (sequential := report.sequential) and sequential.against:
        return {test.subject: test for test in sequential.comparisons if test.reference == sequential.against}
    return {row.subject: row for row in report.rankings[OVERALL] if row.verdict}


def bar(test: PairedTest, scale: float) -> str:
    """Such as `······│·──●──`. It touches the zero line only if the interval holds zero."""

    def place(value: float) -> int:
        cells = max(1, round(abs(value) / scale * _HALF_BAR)) if round(value, 9) else 0
        return _HALF_BAR + (cells if value > 0 else -cells)

    marks = ["·"] * _HALF_BAR + ["│"] + ["·"] * _HALF_BAR
    if test.ci_low is not None and test.ci_high is not None:
        for cell in range(place(test.ci_low), place(test.ci_high) + 1):
            marks[cell] = "┼" if cell == _HALF_BAR else "─"
    if test.paired_delta is not None:
        marks[place(test.paired_delta)] = "●"
    return "".join(marks)


def _legend(report: ReportData) -> Iterator[str]:
    against = report.sequential and report.sequential.against
    if any(test.paired_delta is not None for test in _tests(report).values()):
        reference = f"each subject's own score in run {against}" if against else report.primary_baseline
        yield f"The difference (●) is from {reference}, with its 95% interval (─) around zero (│)."
    if report.search:
        yield report.search.sentence
    if report.sequential:
        yield report.sequential.brief
    if report.gate and (changed := list(dict.fromkeys(change.what for change in report.gate.changes))):
        yield f"Changed since the reference: {', '.join(changed)}."
    decision, first = report.decision, report.settle_first
    if decision.cheapest_good_enough and first and first.subject != decision.challenger:
        yield f"{first.subject} may be good enough at a lower cost, but that is not shown yet."
    elif decision.action == "use" and decision.subject not in decision.good_enough and first:
        yield f"This run does not settle whether {decision.subject} or {first.subject} is the better value."
    yield from escalations(report)
    if report.pairwise:
        yield from report.pairwise.notes(but=decision.challenger if decision.reason == "length" else None)
    yield from label_notes(report)
    yield from field_notes(report)
    if judged := [row for row in report.rubric if row.mean is not None]:
        scores = [f"{row.subject} {figures.score(row.mean)}{f' ({row.verdict})' * bool(row.verdict)}" for row in judged]
        yield f"The rubric on the diff is separate from success: {figures.listed(scores)}."
    yield from method_notes(report)
    yield from filter(None, [batches_in_words(report)])
    yield _state_and_spend(report)


def _state_and_spend(report: ReportData) -> str:
    what = f"Judging {report.judging_id} of run" if report._is_unfinished_rejudging else "Run"
    state = state_in_words(report._state)
    return f"{what} {report.run_id} {state}. {spend_in_words(report)} --full prints the full report."


def _problems(report: ReportData) -> list[str]:
    checks = {
        status: [
            f"{label} ({check.id}): {figures.excerpt(check.message, _MESSAGE_CHARACTERS)} {check.remedy}"
            for check in report.checklist.checks
            if check.status == status
        ]
        for status, label in (("fail", "Failed"), ("warn", "Warning"))
    }
    others = [warning for warning in report.warnings if warning not in report.warnings_in_checklist]
    # Why a run stopped is the cause of whatever else is wrong.
    ending, others = (others[:1], others[1:]) if report.status != "complete" else ([], others)
    return [*ending, *checks["fail"], *checks["warn"], *others]


def _problem_blocks(report: ReportData, problems: list[str], shown: int) -> Iterator[Block]:
    if problems:
        yield Heading(f"Checklist: {report.checklist._in_words()}")
        rest = [f"{counted(len(problems) - shown, 'more problem')} did not fit. --full prints all of them."]
        yield Bullets(problems[:shown] + rest * (shown < len(problems)))
