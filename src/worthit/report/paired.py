"""The figures of one comparison, which several kinds of report hold."""

from pydantic import Field

from worthit.spec.part import Part
from worthit.stats.outcome import Verdict


class PairedTest(Part):
    verdict: Verdict | None = None
    paired_delta: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    missing_tasks: int = 0
    """Those on which a trial was tried and has no score. The verdict holds whatever those scores are."""
    is_agreement: bool = Field(False, exclude=True)

    @property
    def verdict_word(self) -> str:
        """Less agreement with logged answers does not make a subject worse."""
        if self.verdict == "non-inferior":
            return "within margin"
        return "differs" if self.is_agreement and self.verdict == "worse" else self.verdict or ""


class Ratios(Part):
    """Ratios to the reference's cost and latency, paired by task, with 95% intervals. Cost is in `cost_unit`."""

    cost_ratio: float | None = None
    cost_ratio_low: float | None = None
    cost_ratio_high: float | None = None
    latency_ratio: float | None = None
    latency_ratio_low: float | None = None
    latency_ratio_high: float | None = None
