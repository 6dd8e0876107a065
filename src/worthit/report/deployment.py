"""What `export --deploy` wrote, and what to do with it."""

from pathlib import Path

from pydantic import Field

from worthit.report.document import Block, Bullets, Paragraph, Table
from worthit.report.result import Result
from worthit.report.run.data import NextStep


class Deployment(Result):
    run_id: str
    subject: str
    folder: Path
    files: list[Path]
    purposes: dict[str, str] = Field(exclude=True)
    """By the name of a file, or of a directory with many."""
    notes: list[str]
    next_steps: list[NextStep]

    def _document(self) -> list[Block]:
        return [
            Paragraph(f"Wrote {self.subject}, the choice of run {self.run_id}, to {self.folder}.", is_key=True),
            Table(["file", "content"], [list(row) for row in self.purposes.items()], prose=("content",)),
            Bullets(self.notes),
            *(Paragraph(step.in_words()) for step in self.next_steps),
        ]
