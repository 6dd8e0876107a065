"""The report of one judging of one run."""

from typing import Self

from worthit.report.document import Block
from worthit.report.run.data import ReportData
from worthit.report.run.scorecard import scorecard
from worthit.report.run.summary import summary
from worthit.report.run.volume import volume_fields


class Report(ReportData):
    def at_volume(self, tasks: int | None) -> Self:
        """A copy that also states costs for this many tasks. None gives the report as it is."""
        return self if tasks is None else self.model_copy(update=volume_fields(self, tasks))

    def _document(self) -> list[Block]:
        return scorecard(self)

    def _summary(self) -> list[Block] | None:
        return summary(self)
