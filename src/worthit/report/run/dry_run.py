"""What a sweep would do, and the least and the most that it would cost."""

from collections.abc import Iterator

from pydantic import Field

from worthit.report.document import Block, Bullets, Heading, Paragraph, Table
from worthit.report.result import Result
from worthit.report.run.batch_estimate import BatchEstimate
from worthit.report.run.bounds import Bounds, Spender, cost_span, count_span
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.log_source import LogSummary
from worthit.spec.part import Part


class Recipient(Part):
    provider: str
    host: str | None
    """Where that is not the provider's usual one."""
    used_by: list[str]

    def in_words(self) -> str:
        return f"{self.provider}{f' at {self.host}' * bool(self.host)}, for {figures.listed(self.used_by)}"


class DryRun(Result, Bounds):
    name: str
    tasks: int
    categories: dict[str, int]
    runs: int
    trials: int
    subjects: list[Spender]
    simulated_users: list[Spender]
    judges: list[Spender]
    search: str | None = None
    """What `optimize` would try. `trials` is then the most that it would run."""
    batches: BatchEstimate | None = Field(None, exclude_if=lambda it: it is None)
    """Given if batches are asked for. All other costs are at ordinary prices."""
    log: LogSummary | None = None
    recipients: list[Recipient] = Field(default_factory=list)
    """Who would receive the content of the logged calls."""
    ceiling_usd: float | None
    assumptions: list[str]
    problems: list[str]
    """Each missing key or price."""

    def _document(self) -> list[Block]:
        categories = ", ".join(f"{name} {count:,}" for name, count in self.categories.items())
        sizes = (
            f"{counted(len(self.subjects), 'subject')} × {counted(self.tasks, 'task')} ×"
            f" {counted(self.runs, 'repetition')}"
        )
        work = f"{sizes} = {counted(self.trials, 'trial')}."
        spenders = [*self.subjects, *self.simulated_users, *self.judges]
        rows = [[row.name, row.model or figures.UNKNOWN, *_spans(row)] for row in spenders]
        return [
            Heading(f"{self.name} (dry run: nothing was called)"),
            Paragraph(f"{self.search or work} Tasks: {categories}."),
            Table(["subject", "model", "calls", "cost"], [*rows, ["total", "", *_spans(self)]], prose=("model",)),
            *(self.batches._document(spenders, self) if self.batches else ()),
            *self._of_the_log(),
            Paragraph(
                f"The ceiling is {figures.usd(self.ceiling_usd)}." if self.ceiling_usd else "There is no ceiling."
            ),
            *(Paragraph(assumption) for assumption in self.assumptions),
            *(Paragraph(f"Missing: {problem}", is_key=True) for problem in self.problems),
        ]

    def _of_the_log(self) -> Iterator[Block]:
        if self.log:
            yield Paragraph(self.log.sentence)
        if self.recipients:
            yield Paragraph("The logged calls may hold your customers' data. They will be sent to:", is_key=True)
            yield Bullets([recipient.in_words() for recipient in self.recipients])


def _spans(bounds: Bounds) -> list[str]:
    return [count_span(bounds.min_calls, bounds.max_calls), cost_span(bounds)]
