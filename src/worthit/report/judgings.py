"""A run's judgings, and how they are named wherever their scores are shown."""

from dataclasses import dataclass
from datetime import datetime

from worthit.warehouse.judgings import judging_rows
from worthit.warehouse.store import Store


@dataclass(frozen=True)
class Judging:
    judging_id: str
    kind: str
    judge_model: str | None
    is_default: bool
    status: str
    started_at: datetime

    @property
    def name(self) -> str:
        return f"judging {self.judging_id} ({self.judge_model or self.kind})"

    @property
    def sentence(self) -> str:
        aside = "" if self.is_default else ", which is not the default judging of this run"
        return f"The scores are from {self.name}{aside}."


def read_judgings(store: Store, run_id: str) -> dict[str, Judging]:
    """By id, oldest first."""
    return {row["judging_id"]: Judging(**row) for row in judging_rows(store, run_id)}
