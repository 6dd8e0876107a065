"""Compares runs of a task's suite: what passed in every reference run, and in none of the runs after the agent?"""

import functools
import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from worthit.spec.figures import counted
from worthit.stages.generate.environments.repository.runner import RunnerResult


@dataclass(frozen=True)
class SuiteRun:
    """It has no output, since a run keeps these for all of its tasks."""

    passed: Counter[str]
    count: int
    is_success: bool
    is_finished: bool
    ending: str
    duration_ms: float

    @classmethod
    def of(cls, result: RunnerResult, ending: str) -> Self:
        ended = result.ended
        is_finished = ended.code is not None and not ended.cut_by
        return cls(result.passed, result.count, ended.is_success, is_finished, ending, ended.duration_ms)

    @property
    def problem(self) -> str | None:
        """Why nothing can be compared with it."""
        if not self.is_finished:
            return f"The suite {self.ending.rstrip('.')}."
        return None if self.is_success or self.count else f"The suite {self.ending}, and reports no passed test."


def broken(references: Sequence[SuiteRun], attempts: Sequence[SuiteRun]) -> list[str]:
    """The tests' names. Where there are none, one entry in brackets says what happened."""
    if not any(attempt.is_finished for attempt in attempts):
        return [f"(the suite {attempts[-1].ending})"]
    required = functools.reduce(operator.and_, (reference.passed for reference in references))
    losses = [required - attempt.passed for attempt in attempts if attempt.is_finished]
    if all(losses):  # If each attempt lost other tests, those are flaky, and they explain the exit codes too.
        return sorted(functools.reduce(operator.and_, losses))
    fewer = min(reference.count for reference in references) - max(attempt.count for attempt in attempts)
    if fewer > 0:
        return [f"({counted(fewer, 'test')} that the runner doesn't name)"]
    if all(reference.is_success for reference in references) and not any(attempt.is_success for attempt in attempts):
        return [f"(the suite {attempts[-1].ending})"]
    return []
