"""How one attempt at a trial ended."""

from dataclasses import dataclass, field

from worthit.models.faults import Rejected
from worthit.warehouse.details import Details
from worthit.warehouse.records import TrialStatus


class SetupRejected(Rejected):
    """A task's own setup failed."""

    def __init__(self, cause: str, hint: str, log: str = "") -> None:
        super().__init__(cause, hint)
        self.log = log


@dataclass(frozen=True)
class Outcome:
    status: TrialStatus
    output: str | None = None
    error: str | None = None
    limiter: str | None = None
    duration_ms: float | None = None
    details: Details = field(default_factory=Details)
