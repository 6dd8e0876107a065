"""A run's judgings, and how they are named wherever their scores are shown."""

from datetime import datetime

from worthit.report.batches import shown_status, state_in_words
from worthit.spec.part import Part
from worthit.warehouse.judgings import judging_rows
from worthit.warehouse.store import Store


class Judging(Part):
    judging_id: str
    kind: str
    judge_model: str | None
    is_default: bool
    status: str
    stop_reason: str | None
    started_at: datetime

    @property
    def name(self) -> str:
        return f"judging {self.judging_id} ({self.judge_model or self.kind})"

    @property
    def state(self) -> str:
        return shown_status(self.status, self.stop_reason)

    @property
    def standing(self) -> str:
        return f"{self.name} {state_in_words(self.state)}"

    @property
    def sentence(self) -> str:
        aside = "" if self.is_default else ", which is not the default judging of this run"
        source = f"The scores are from {self.name}{aside}."
        if self.status == "complete":
            return source
        return f"{source} It {state_in_words(self.state)}, so some may be missing."


def read_judgings(store: Store, run_id: str) -> dict[str, Judging]:
    """By id, oldest first."""
    return {row["judging_id"]: Judging(**row) for row in judging_rows(store, run_id)}
