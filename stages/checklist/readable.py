"""The checklist item that tells outputs with no readable answer from wrong ones."""

import polars as pl

from worthit.spec.figures import counted
from worthit.stages.checklist.finding import Finding
from worthit.stats.levels import EQUAL_WITHIN
from worthit.warehouse.facts import ENDINGS_SHOWN, Facts

COMMON_SHARE = 0.05
TOLERATED_GAP = 0.02

_SHOWN_CHARACTERS = 60


def readable(facts: Facts) -> Finding | None:
    """Such an output scores 0, so a subject could win or lose on its formatting alone."""
    if facts.readings.is_empty():
        return None
    readings = facts.readings.with_columns(is_unread=~pl.col("is_readable"))
    unread, total = int(readings["is_unread"].sum()), readings.height
    if not unread:
        return Finding("pass", "An answer could be read in every output that was checked for one.")
    subjects = readings.group_by("subject").agg(share=pl.col("is_unread").mean())
    shares = dict(subjects.sort("share", "subject", descending=[True, False]).iter_rows())
    summary = f"No answer could be read in {unread:,} of {counted(total, 'output')} ({unread / total:.1%})"
    is_uneven = max(shares.values()) - min(shares.values()) > TOLERATED_GAP + EQUAL_WITHIN
    if not is_uneven and unread / total <= COMMON_SHARE + EQUAL_WITHIN:
        return Finding("pass", f"{summary}.")
    each = ", ".join(f"{subject} {share:.1%}" for subject, share in shares.items())
    uneven = f" That differs between subjects, so formatting may affect the ranking: {each}." * is_uneven
    examples = " ".join(_examples(readings.filter("is_unread"), list(shares)))
    advice = "Ask for a format in `system`, or change the checks and judge the run again with --benchmark."
    return Finding("warn", f"{summary}, and those failed their check.{uneven} {examples}", advice)


def _examples(unread: pl.DataFrame, subjects: list[str]) -> list[str]:
    """The subjects take turns, the worst first."""
    turns = unread.drop_nulls("ending").with_columns(turn=pl.int_range(pl.len()).over("subject")).to_dicts()
    turns.sort(key=lambda row: (row["turn"], subjects.index(row["subject"])))
    return [f'{row["subject"]} on {row["task_id"]} ends "{_short(row["ending"])}".' for row in turns[:ENDINGS_SHOWN]]


def _short(ending: str) -> str:
    ending = " ".join(ending.split())
    return "…" * (len(ending) > _SHOWN_CHARACTERS) + ending[-_SHOWN_CHARACTERS:]
