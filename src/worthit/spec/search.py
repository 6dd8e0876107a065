"""A search for a cheaper set-up: its plan, and how far it has come. Each step stores the whole of it."""

from collections.abc import Container, Mapping
from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from worthit.spec.part import Part
from worthit.spec.short_answers import AnswerKind
from worthit.spec.subject import CASCADE, Role, Subject

MOST_FINALISTS = 3
MOST_IN_CASCADES = 12
"""Only this many candidates are paired with each other, and only this many are sampled twice."""

SearchOutcome = Literal[
    "baseline",
    "open",
    "finalist",
    "too-low",
    "too-expensive",
    "too-slow",
    "weak-slice",
    "never-escalates",
    "unknown-cost",
    "runner-up",
]


class Setup(Part):
    """A candidate, or a cascade of two, as it did on the search's tasks."""

    name: str
    first: str
    second: str | None = None
    """In a cascade: the candidate that has to agree with the first, or the first one's second sample."""
    outcome: SearchOutcome
    tasks: int
    paired_delta: float | None
    cost_ratio: float | None
    score: float | None = None
    cost_usd: float | None = None
    """Of one task. Set-ups stop at different tasks, so these two are the baseline's, moved by the paired figures."""
    p95_latency_ms: float | None
    escalated_share: float | None = None
    weak_slice: str | None = None

    @property
    def members(self) -> frozenset[str]:
        return frozenset(filter(None, [self.first, self.second]))


class Cascades(Part):
    members: list[str]
    """The candidates that may be in one."""
    resamples: dict[str, str]
    """By candidate, the subject that gives its second sample."""
    escalation_model: str
    compare: list[AnswerKind]
    labels: list[str] = Field(default_factory=list)
    ignore: list[str] = Field(default_factory=list)

    def subject(self, name: str, first: Subject, second: Subject, baseline: Subject) -> Subject:
        """It sends each request just as the subject that it comes from does."""
        escalate = _role_of(baseline).model_copy(update={"model": self.escalation_model})
        options: dict[str, Any] = self.model_dump(include={"compare", "labels", "ignore"}, exclude_defaults=True)
        roles = {"first": _role_of(first), "second": _role_of(second), "escalate": escalate}
        return Subject(
            name=name, pattern=CASCADE, model=first.model, tools=baseline.tools, roles=roles, options=options
        )


def _role_of(subject: Subject) -> Role:
    return Role(model=subject.model, params=subject.params, system=subject.system, template=subject.template)


def unused_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "-2"
    return name


def key_of(field: str) -> str:
    """The last key of a field's name, such as `note` of `items[].note`."""
    return field.rpartition(".")[2].removesuffix("[]")


class Search(Part):
    baseline: str
    rounds: list[list[str]]
    """The tasks of each round. All others are kept for the confirmation."""
    max_latency_s: float | None = None
    proposed: list[str] = Field(default_factory=list)
    """The candidates that came from the price list."""
    cascades: Cascades | None = None

    step: int = 0
    rounds_begun: int = 0
    candidates: list[str]
    """The subjects that the round in progress pays for, beside the baseline. Empty once the search has ended."""
    unavailable: dict[str, str] = Field(default_factory=dict)
    """The proposed candidates that their provider would not run, each with the cause."""
    limited: dict[str, float] = Field(default_factory=dict)
    """By subject, the share of its trials in the search that hit a limit or have no score."""
    unreadable: dict[str, float] = Field(default_factory=dict)
    """By candidate, the share of its outputs in which a cascade would find no answer."""
    ending: Literal["ceiling", "low-baseline"] | None = None
    """Why it ended as it did: to leave money for the confirmation, or since any set-up would have passed."""
    setups: list[Setup] = Field(default_factory=list)
    finalists: list[str] = Field(default_factory=list)
    """In the order in which they are tested."""
    finalists_begun: int = 0
    nearest: str | None = None
    more_tasks: int | None = None
    """With no finalist: the cheaper set-up that came nearest, and how many further tasks would settle it."""

    @property
    def is_searching(self) -> bool:
        return bool(self.candidates)

    @cached_property
    def task_ids(self) -> frozenset[str]:
        return frozenset(task_id for task_ids in self.rounds for task_id in task_ids)

    @cached_property
    def begun_tasks(self) -> dict[str, None]:
        return dict.fromkeys(task_id for task_ids in self.rounds[: self.rounds_begun] for task_id in task_ids)

    @property
    def own_candidates(self) -> list[str]:
        """Without those that only give another's second sample."""
        resamples = self.cascades.resamples.values() if self.cascades else ()
        return [name for name in self.candidates if name not in resamples]

    def is_sampled_twice(self, first: str, second: str | None) -> bool:
        """Whether the two of a cascade are one candidate."""
        return self.cascades is not None and self.cascades.resamples.get(first) == second

    def is_too_slow(self, p95_latency_ms: float | None) -> bool:
        return self.max_latency_s is not None and (p95_latency_ms or 0) > 1000 * self.max_latency_s

    @property
    def begun_finalists(self) -> list[Setup]:
        return list(map(self.setup, self.finalists[: self.finalists_begun]))

    def subjects_for(self, task_id: str) -> list[str]:
        """Of one of its own tasks."""
        return [self.baseline, *self.candidates] if self.is_searching and task_id in self.begun_tasks else []

    def setup(self, name: str) -> Setup:
        return next(setup for setup in self.setups if setup.name == name)

    def next_step(self, changes: Mapping[str, Any]) -> "Search":
        return Search(
            **{name: getattr(self, name) for name in Search.model_fields} | {"step": self.step + 1, **changes}
        )
