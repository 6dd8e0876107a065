"""The form of a benchmark's `tasks` that reads production logs, and what was found in them."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveInt

from worthit.spec.agent_subject import Expression
from worthit.spec.figures import counted, listed
from worthit.spec.part import Part
from worthit.spec.task import Checks, Rubric, Task
from worthit.spec.task_source import Encoding
from worthit.spec.validation import Definition, FilledText, as_list

LOGS = "logs"

_SKIPPED_AS = {
    "failed": "that failed",
    "repeat": "that repeated another",
    "no content": "recorded without content",
    "no answer": "without an answer",
    "unsupported": "that can't be sent again",
    "damaged": "that could not be read",
    "unreadable": "whose logged answer the checks can't read",
}


class LogSource(Definition):
    """Log files, which of their calls to take, and how to grade them."""

    logs: Annotated[list[FilledText], BeforeValidator(as_list), Field(min_length=1)]
    where: Expression | None = None
    sample: PositiveInt | None = None
    seed: int = 0
    grouped: bool = True
    labels: FilledText | None = None
    rubric: Rubric = Field(default_factory=list)
    checks: Checks = Field(default_factory=list)
    encoding: Encoding | None = None

    @classmethod
    def _expand(cls, data: Any) -> Any:
        def as_text(path: Any) -> Any:
            return str(path) if isinstance(path, Path) else path

        if not isinstance(data, dict) or not any(isinstance(it, Path | list | tuple) for it in data.values()):
            return data
        logs = {LOGS: list(map(as_text, as_list(data[LOGS])))} if data.get(LOGS) else {}
        return data | logs | {"labels": as_text(data.get("labels"))}


class LogSummary(Part):
    calls: int
    """All that the files hold."""
    filtered_out: int
    """By `where`."""
    skipped: dict[str, int]
    """By reason."""
    tasks: int
    labelled_tasks: int

    @property
    def sentence(self) -> str:
        words = f"The log has {counted(self.calls, 'call')}, which gave {counted(self.tasks, 'task')}"
        if self.labelled_tasks:
            words += f" ({self.labelled_tasks:,} with a label)"
        sentences = [f"{words}."]
        if self.filtered_out:
            sentences.append(f"`where` left out {self.filtered_out:,}.")
        if skipped := [f"{count:,} {_SKIPPED_AS[reason]}" for reason, count in self.skipped.items()]:
            sentences.append(f"Skipped: {listed(skipped)}.")
        return " ".join(sentences)


class LoggedTasks(list[Task]):
    def __init__(self, tasks: list[Task], summary: LogSummary) -> None:
        super().__init__(tasks)
        self.summary = summary
