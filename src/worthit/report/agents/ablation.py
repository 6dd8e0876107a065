"""What each section of an instruction file is worth, read from the ordinary verdicts on leaving it out."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from worthit.analysis.facts import Facts
from worthit.report import figures
from worthit.report.data import Ranking
from worthit.report.document import Block, Paragraph, Table
from worthit.report.result import Part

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


def sections_of(facts: Facts, overall: list[Ranking]) -> list[Section]:
    rows = {row.subject: row for row in overall}
    omissions = {row["subject"]: json.loads(row["options"]).get("without") for row in facts.subjects.to_dicts()}
    is_against_whole = not omissions.get(facts.baseline)
    return [
        Section(**omission, subject=subject, finding=_finding(rows[subject], facts.run["margin"]))
        for subject, omission in omissions.items()
        if omission and subject in rows and is_against_whole
    ]


def _finding(without: Ranking, margin: float) -> Finding:
    if without.verdict in ("worse", "better"):
        return "helps" if without.verdict == "worse" else "hurts"
    is_cheaper = without.cost_ratio_high is not None and without.cost_ratio_high < 1
    if without.verdict == "equivalent":
        return "only costs tokens" if is_cheaper else "makes no difference"
    seems_to_help = (without.paired_delta or 0) < -margin  # "Costs tokens" would read as advice to delete it.
    return "costs tokens" if is_cheaper and not seems_to_help else "unclear"


def summary(sections: list[Section]) -> str:
    titles = defaultdict(list)
    for section in sections:
        titles[section.finding].append(f'"{section.title}"')
    return " ".join(f"{words}: {figures.listed(titles[key])}." for key, words in _OPENINGS.items() if titles[key])


def section_blocks(sections: list[Section]) -> Iterator[Block]:
    if sections:
        rows = [[section.title, section.finding] for section in sections]
        yield Table([f"section of {sections[0].file}", "finding"], rows, prose=("finding",))
        yield Paragraph("A section helps if success is worse without it, and hurts if success is better without it.")
