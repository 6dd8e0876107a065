"""The report of one judging of one run."""

from typing import Self

from worthit.report.document import Block
from worthit.report.gate.data import COMPARED
from worthit.report.render.junit import Case, to_junit
from worthit.report.run.data import ReportData
from worthit.report.run.scorecard import scorecard
from worthit.report.run.summary import summary
from worthit.report.run.volume import volume_fields


class Report(ReportData):
    def at_volume(self, tasks: int | None) -> Self:
        """A copy that also states costs for this many tasks. None gives the report as it is."""
        return self if tasks is None else self.model_copy(update=volume_fields(self, tasks))

    def to_junit(self) -> str:
        """The gate's result. A first night has nothing to be compared with, and its one case is skipped."""
        if self.gate:
            return self.gate.to_junit()
        if self.status != "complete":
            return to_junit([Case("gate", COMPARED, "error", f"The run is {self._state}.")], str(self))
        return to_junit([Case("gate", COMPARED, "skipped", "The run had no reference.")], str(self))

    def _document(self) -> list[Block]:
        return scorecard(self)

    def _summary(self) -> list[Block] | None:
        return summary(self)
