"""What a run has done and spent so far."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Tally:
    """A worker's tally is added to the main process's."""

    spent_usd: float = 0
    saved_usd: float = 0
    generated: int = 0
    judged: int = 0
    uncounted_replies: Counter[str] = field(default_factory=Counter)
    """By model: replies with neither a cost nor an estimate."""
    counted_replies: Counter[str] = field(default_factory=Counter)
    valid_verdicts: Counter[str] = field(default_factory=Counter)
    invalid_verdicts: Counter[str] = field(default_factory=Counter)
    rejected_verdicts: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)
