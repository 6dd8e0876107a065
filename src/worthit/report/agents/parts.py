"""In how many trials each skill, MCP server and imported file of a configuration was loaded and used."""

from collections.abc import Iterator, Sequence

from worthit.report.document import Block, Heading, Paragraph, Table
from worthit.report.trials.agent_details import part_label
from worthit.spec.listing import first_few
from worthit.spec.part import Part
from worthit.warehouse.details import PartKind
from worthit.warehouse.facts import Facts

TITLE = "What the agent used"
LEGEND = (
    "The figures count trials. Loaded means that the part was offered to the model, and used that the agent called or"
    " opened it. Unknown means that the agent's events can't tell."
)


class ConfigurationPart(Part):
    """The figures count trials. Those that are unknown are in neither `loaded` nor `used`."""

    subject: str
    kind: PartKind
    name: str
    trials: int
    loaded: int
    loaded_unknown: int
    used: int
    used_unknown: int
    cause: str | None
    """Why it was not loaded, where it wasn't."""

    def _cells(self) -> list[str]:
        loaded, used = self._share(self.loaded, self.loaded_unknown), self._share(self.used, self.used_unknown)
        return [self.subject, part_label(self.kind, self.name), loaded, used]

    def _share(self, count: int, unknown: int) -> str:
        if unknown == self.trials:
            return "unknown"
        return f"{count:,} of {self.trials:,}" + (f", unknown in {unknown:,}" if unknown else "")


def configuration_parts(facts: Facts) -> list[ConfigurationPart]:
    return [ConfigurationPart(**row) for row in facts.agent_trials.part_uses]


def part_blocks(parts: Sequence[ConfigurationPart]) -> list[Block]:
    if not parts:
        return []
    columns = ["configuration", "part", "loaded", "used"]
    return [Heading(TITLE), Table(columns, [part._cells() for part in parts], prose=tuple(columns)), Paragraph(LEGEND)]


def parts_in_brief(parts: Sequence[ConfigurationPart]) -> Iterator[str]:
    known = [part._cells() for part in parts if part.used_unknown < part.trials]
    if uses := [f"{used} for {label} of {subject}" for subject, label, _, used in known]:
        yield f"Trials in which a part was used: {first_few(uses, 3, separator='; ')}."


def never_loaded(parts: Sequence[ConfigurationPart]) -> Iterator[str]:
    for subject in dict.fromkeys(part.subject for part in parts):
        missing = [
            f"{part_label(part.kind, part.name)} ({part.cause})"
            for part in parts
            if part.subject == subject and not (part.loaded or part.loaded_unknown)
        ]
        if missing:
            yield (
                f"Never loaded in {subject}: {first_few(missing, separator='; ')}. This run says nothing about what"
                f" {'they are' if missing[1:] else 'it is'} worth."
            )
