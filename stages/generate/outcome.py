"""How one attempt at a trial ended."""

from dataclasses import dataclass, field

from worthit.warehouse.details import Details
from worthit.warehouse.records import TrialStatus


@dataclass(frozen=True)
class Outcome:
    status: TrialStatus
    output: str | None = None
    error: str | None = None
    limiter: str | None = None
    duration_ms: float | None = None
    details: Details = field(default_factory=Details)
