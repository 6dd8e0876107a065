"""What each section of an instruction file is worth, read from the ordinary verdicts on leaving it out."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from worthit.report.document import Block, Paragraph, Table
from worthit.spec import figures
from worthit.spec.part import Part
from worthit.stages.rank import Ranked
from worthit.stages.rank.comparison import Comparison

Finding = Literal["helps", "hurts", "only costs tokens", "makes no difference", "costs tokens", "unclear"]

_OPENINGS: dict[Finding, str] = {
    "helps": "Helps",
    "hurts": "Hurts",
    "only costs tokens": "Only costs tokens",
    "makes no difference": "Makes no difference",
    "costs tokens": "Costs tokens, and is not shown to help",
    "unclear": "Unclear from this much data",
}


class Section(Part):
    file: str
    number: int
    title: str
    subject: str
    """The configuration without it."""
    finding: Finding


def sections_of(ranked: Ranked) -> list[Section]:
    facts, rows = ranked.facts, ranked.overall()
    omissions = {row["subject"]: json.loads(row["options"]).get("without") for row in facts.subjects.to_dicts()}
    is_against_whole = not omissions.get(facts.baseline)
    return [
        Section(**omission, subject=subject, finding=_finding(rows[subject], facts.run["margin"]))
        for subject, omission in omissions.items()
        if omission and subject in rows and is_against_whole
    ]


def _finding(without: Comparison, margin: float) -> Finding:
    if without.verdict in ("worse", "better"):
        return "helps" if without.verdict == "worse" else "hurts"
    if without.verdict == "equivalent":
        return "only costs tokens" if without.is_cheaper else "makes no difference"
    # "Costs tokens" would read as advice to delete it.
    seems_to_help = (without.paired_delta or 0) < -margin or without.on_these_tasks == "lower"
    return "costs tokens" if without.is_cheaper and not seems_to_help else "unclear"


def summary(sections: list[Section], sentences: int) -> str:
    titles = defaultdict(list)
    for section in sections:
        titles[section.finding].append(f'"{section.title}"')
    parts = [f"{words}: {figures.listed(titles[key])}" for key, words in _OPENINGS.items() if titles[key]]
    alone, rest = parts[: sentences - 1], parts[sentences - 1 :]
    return " ".join(f"{sentence}." for sentence in [*alone, "; ".join(rest)] if sentence)


def section_blocks(sections: list[Section]) -> Iterator[Block]:
    if sections:
        rows = [[section.title, section.finding] for section in sections]
        yield Table([f"section of {sections[0].file}", "finding"], rows, prose=("finding",))
        yield Paragraph("A section helps if success is worse without it, and hurts if success is better without it.")
