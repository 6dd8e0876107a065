"""One or two sides next to each other: what a run, an arena and a comparison all report."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import polars as pl

from worthit.report.agents.parts import ConfigurationPart, part_blocks
from worthit.report.document import Block, Heading, Paragraph, Table
from worthit.report.paired import PairedTest
from worthit.report.run.answer import tasks_to_settle
from worthit.report.run.data import Checklist
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.spec.part import Part
from worthit.stages.checklist.arena import Evidence
from worthit.stages.rank.arena import Side, Win, Winner, range_rule_odds, win_of
from worthit.stages.rank.comparison import Comparison

_RAREST_SHOWN = 10**6


class TaskResult(Part):
    task_id: str
    trials: int
    verified: int
    mean_duration_ms: float | None
    limiters: list[str]


class SideResult(Part):
    """Tokens, interventions and cost are means over the trials that reported them."""

    label: str
    run_id: str
    configuration: str
    digest: str
    agent: str | None
    model: str | None
    effort: str | None
    budget_usd: float | None
    reported_models: list[str]
    trials: int
    verified: int
    success_rate: float | None
    pass_durations_ms: list[float]
    mean_pass_duration_ms: float | None
    spread: float | None
    tokens_per_trial: float | None
    interventions_per_trial: float | None
    cost_per_trial_usd: float | None
    is_cost_partial: bool
    tasks: list[TaskResult]


class Standing(Part):
    revision: str
    sides: list[SideResult]
    """Left, then right."""
    winner: Winner | None
    """None where there is one side."""
    headline: str
    paired: PairedTest | None
    """The test on success, right minus left."""
    chance: str | None
    left_out_tasks: list[str]
    """They count for neither side, since their trials could not be made."""
    configuration_parts: list[ConfigurationPart]
    checklist: Checklist

    def _standing(self) -> Iterator[Block]:
        yield _summary(self.sides)
        yield _by_task(self.sides)
        yield Paragraph(self.headline, is_key=True)
        if self.paired:
            yield Paragraph(_paired_sentence(self.paired, *self.sides))
        if self.chance:
            yield Paragraph(self.chance)
        yield from part_blocks(self.configuration_parts)

    def _checks(self) -> Iterator[Block]:
        yield from self.checklist._document()
        if not self.checklist.publishable:
            yield Heading("Do not publish this result.")


def standing(
    evidence: Evidence,
    checklist: Checklist,
    revision: str,
    test: Comparison | None,
    parts: Sequence[ConfigurationPart] = (),
) -> Standing:
    """`test` is of the right side against the left."""
    sides = [_result(side) for side in evidence.sides]
    winner = paired = chance = None
    if len(sides) == 2:
        left, right = evidence.sides
        win = win_of(left, right, is_publishable=checklist.publishable)
        winner, paired = win.winner, PairedTest(**test.row()) if test else None
        headline, chance = _why(win, sides, checklist), _chance(win, sides, test)
    else:
        [side] = sides
        headline = f"{side.label} passed {share(side)} trials." if side.trials else f"{side.label} finished no trial."
        headline += "" if checklist.publishable else f" Don't rely on it: {checklist._failures()}."
    return Standing(
        revision=revision,
        sides=sides,
        winner=winner,
        headline=headline,
        paired=paired,
        chance=chance,
        left_out_tasks=evidence.sides[0].left_out,
        configuration_parts=list(parts),
        checklist=checklist,
    )


def task_warnings(sides: Sequence[Side]) -> Iterator[str]:
    side, whom = sides[0], " for both sides" if sides[1:] else ""
    if side.left_out:
        yield f"Left out{whom}, since trials could not be made: {first_few(side.left_out)}."
    if untimed := [task for task in side.tasks if task not in side.timed_tasks]:
        yield f"Left out of the durations{whom}, since some trials could not be made: {first_few(untimed)}."


def _result(side: Side) -> SideResult:
    return SideResult(
        **side.options,
        label=side.label,
        run_id=side.run_id,
        reported_models=side.reported_models,
        trials=side.trials.height,
        verified=side.verified,
        success_rate=_mean(side.trials["score"]),
        pass_durations_ms=side.pass_durations_ms,
        mean_pass_duration_ms=fmean(side.pass_durations_ms) if side.pass_durations_ms else None,
        spread=side.spread,
        tokens_per_trial=_mean(side.trials["tokens"]),
        interventions_per_trial=_mean(side.trials["interventions"]),
        cost_per_trial_usd=_mean(side.trials["cost_usd"]),
        is_cost_partial=bool((side.trials["cost_usd"].is_null() | side.trials["is_cost_partial"]).any()),
        tasks=[_task_result(task, side.trials.filter(task_id=task)) for task in side.tasks],
    )


def _task_result(task: str, trials: pl.DataFrame) -> TaskResult:
    return TaskResult(
        task_id=task,
        trials=trials.height,
        verified=int(trials["score"].sum()),
        mean_duration_ms=_mean(trials["duration_ms"]),
        limiters=sorted(set(trials["limiter"].drop_nulls())),
    )


def _mean(values: pl.Series) -> float | None:
    return round(fmean(values.drop_nulls()), 12) if values.count() else None


def _why(win: Win, sides: list[SideResult], checklist: Checklist) -> str:
    if win.basis == "checks":
        return f"No winner: {checklist._failures()}."
    best, other = reversed(sides) if win.winner == "right" else sides
    if win.basis == "tie":
        rate = figures.percent(best.success_rate)
        return f"No winner: both passed {rate} of their trials, and the durations of their repetitions overlap."
    winner = f"Winner: {win.winner} ({best.label})."
    if win.basis == "success":
        return f"{winner} It passed {share(best)} trials, against {share(other)}."
    slowest, fastest = figures.duration(max(best.pass_durations_ms)), figures.duration(min(other.pass_durations_ms))
    return f"{winner} Success is tied, and its slowest repetition ({slowest}) beat the other's fastest ({fastest})."


def _chance(win: Win, sides: list[SideResult], test: Comparison | None) -> str | None:
    if win.basis == "success" and not (test and test.verdict in ("better", "worse")):
        tasks = counted(len(sides[0].tasks), "task")
        if test and test.on_these_tasks:
            if needed := test.tasks_for_a_verdict():
                return f"On these {tasks}, the win is not chance. About {tasks_to_settle(needed, test.tasks)}."
            return f"The win is not chance, but {tasks} can't show whether it holds for others."
        return f"This win may be chance: on {tasks}, the paired test shows no real difference in success."
    if win.basis != "duration":
        return None
    left, right = (len(side.pass_durations_ms) for side in sides)
    runs = counted(left, "repetition") if left == right else f"{left} and {right} repetitions"
    one_in = 1 / range_rule_odds(left, right)
    if one_in > _RAREST_SHOWN:
        return None
    often = "every time" if one_in == 1 else f"one time in {'ten' if one_in == 10 else f'{float(one_in):,g}'}"
    return (
        f"This win may be chance: with {runs}, comparing duration ranges would name a winner between identical"
        f" sides {often}."
    )


def share(result: SideResult | TaskResult) -> str:
    return f"{result.verified:,} of {result.trials:,}" if result.trials else "none counted"


def _paired_sentence(paired: PairedTest, left: SideResult, right: SideResult) -> str:
    interval = "" if paired.ci_low is None else f", 95% interval {figures.interval(paired.ci_low, paired.ci_high)}"
    return (
        f"Paired verdict on success, {right.label} against {left.label}: {paired.verdict}"
        f" ({figures.signed(paired.paired_delta)}{interval}, p = {paired.p_value:.2g})."
    )


def _summary(sides: list[SideResult]) -> Table:
    rows = {
        "success rate": [f"{figures.percent(side.success_rate)} ({share(side)})" for side in sides],
        "duration of a repetition": [figures.duration(side.mean_pass_duration_ms) for side in sides],
        "tokens per trial": [_amount(side.tokens_per_trial, 0) for side in sides],
        "cost per trial": [cost_per_trial(side) for side in sides],
        "spread of durations": [figures.score(side.spread) for side in sides],
    }
    if any(side.interventions_per_trial is not None for side in sides):
        rows["interventions per trial"] = [_amount(side.interventions_per_trial, 2) for side in sides]
    rows["digest"] = [side.digest for side in sides]
    return Table(["", *_columns(sides)], [[name, *cells] for name, cells in rows.items()])


def cost_per_trial(side: SideResult) -> str:
    is_partly_known = side.is_cost_partial and side.cost_per_trial_usd is not None
    return figures.usd(side.cost_per_trial_usd) + (" (partly known)" if is_partly_known else "")


def _by_task(sides: list[SideResult]) -> Table:
    cells = [{task.task_id: _task_cell(task) for task in side.tasks} for side in sides]
    return Table(["task", *_columns(sides)], [[task, *(side[task] for side in cells)] for task in cells[0]])


def _task_cell(task: TaskResult) -> str:
    duration = [figures.duration(task.mean_duration_ms)] if task.trials else []
    return ", ".join([share(task), *duration, *task.limiters])


def _columns(sides: list[SideResult]) -> list[str]:
    return [sides[0].label] if len(sides) == 1 else [f"left: {sides[0].label}", f"right: {sides[1].label}"]


def _amount(value: float | None, decimals: int) -> str:
    return "unknown" if value is None else f"{value:,.{decimals}f}"
