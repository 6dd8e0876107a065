"""What a command is going to do. Every kind of run differs from the others only in its plan."""

import itertools
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from worthit.runtime.subjects import PlannedSubject, PythonSubject
from worthit.spec.benchmark import Settings
from worthit.spec.function import Function
from worthit.spec.groups import groups_of
from worthit.spec.image import Image
from worthit.spec.logged import LOGGED
from worthit.spec.registry import Registry
from worthit.spec.subject import SINGLE_GENERATOR
from worthit.spec.task import Task
from worthit.stats.monitor import seeded_order
from worthit.usercode.fingerprint import Fingerprints, fingerprints_of
from worthit.warehouse.records import Block, Record, new_id, to_json
from worthit.warehouse.stored_run import StoredRun

ID_LENGTH = 12
_SEEDS = 10**9


@dataclass(frozen=True, kw_only=True)
class RunPlan:
    flow: Literal["sweep", "agent-bench", "rejudge", "import", "side-job"]
    settings: Settings
    tasks: Mapping[str, Task]
    subjects: Sequence[PlannedSubject]
    judges: list[str] = field(default_factory=list)
    writer_model: str | None = None
    """Writes an explanation, or a mined task's prompt."""
    run_id: str = field(default_factory=lambda: new_id(ID_LENGTH))
    judging_id: str = field(default_factory=lambda: new_id(ID_LENGTH))
    folder: Path | None = None
    """Where the user's modules start."""
    is_stored: bool = False
    """The run began before, and the warehouse says what is left of it."""
    stored_baseline: str | None = None
    has_reference_outputs: bool = False
    """The gate compares each trial with its reference's in a pair."""
    is_serial: bool = False
    """Trials are timed against each other, so they run one at a time."""
    allow_unsandboxed: bool = False
    """Where there is no sandbox, `code` checks run without one. Each command has to say so, and no run stores it."""
    rechecked_tasks: frozenset[str] = frozenset()
    """Their checks may now decide otherwise, so an earlier result stands only if a check can't be imported."""
    control_patterns: Registry | None = None
    """Given if equal-cost controls are still to be sized."""
    search_patterns: Registry | None = None
    """Given if the run's search for a cheaper set-up is to go on."""
    reuse: Callable[[Sequence[PythonSubject]], Iterable[Record]] | None = None
    """Another run's trials for these subjects, as records of this one."""
    has_had_batches: bool = False
    cancels_batches: bool = False
    """It stores what they had finished, and sends no new request."""
    leaves_batches: bool = False
    """It submits one round and stops. If its settings say to wait, it first waits for the round before."""

    @property
    def generates(self) -> bool:
        """Whether it answers for the run's trials, and so for the run's status and ceiling."""
        return self.flow not in ("rejudge", "side-job")

    @property
    def may_batch(self) -> bool:
        """Someone waits for a side job or for coding agents, so those never use batches."""
        return self.flow in ("sweep", "rejudge")

    @property
    def wants_batches(self) -> bool:
        return self.may_batch and any(map(self.settings.wants_batches_for, self.models))

    @property
    def has_rounds(self) -> bool:
        return self.wants_batches or self.has_had_batches

    @property
    def waits(self) -> bool:
        return self.settings.wait and not self.leaves_batches

    @property
    def has_solvers(self) -> bool:
        return any(subject.solver for subject in self.subjects)

    @property
    def python_subjects(self) -> list[PythonSubject]:
        return [subject for subject in self.subjects if isinstance(subject, PythonSubject)]

    @property
    def models(self) -> list[str]:
        """Those that it calls through the gateway."""
        solving = [model for subject in self.python_subjects for model, _ in subject.models]
        solving += [self.settings.model] if self.control_patterns and self.is_metered else []
        users = [str(task.user.model) for task in self.tasks.values() if task.user and self.has_solvers]
        writers = [self.writer_model] if self.writer_model else []
        return list(dict.fromkeys(solving + users + self.judges + writers))

    @property
    def is_metered(self) -> bool:
        """Whether some agent's calls go through the proxy."""
        return any(subject.is_metered for subject in self.subjects)

    @property
    def needs_gateway(self) -> bool:
        return (
            bool(self.models)
            or self.has_rounds
            or self.is_metered
            or any(subject.solver == "url" for subject in self.subjects)
        )

    @cached_property
    def is_pairwise(self) -> bool:
        return any(task.is_pairwise for task in self.tasks.values())

    @cached_property
    def baseline(self) -> str | None:
        """The subject that the others are compared with. A run has to have one to stop early or to judge pairs."""
        if self.is_stored:
            return self.stored_baseline
        baselines = [subject.name for subject in self.subjects if subject.is_baseline]
        wanted = [getattr(self.settings, "baseline", None), LOGGED, SINGLE_GENERATOR, *baselines]
        first = self.subjects[0].name if self.settings.until_clear or self.is_pairwise else None
        return next((name for name in wanted if name in baselines), first)

    @property
    def images(self) -> dict[str, Image]:
        """By their SHA-256."""
        return {str(image.sha256): image for task in self.tasks.values() for image in task.images}

    @cached_property
    def fingerprints(self) -> Fingerprints:
        """Of the user's tools and checks that it can call."""
        return fingerprints_of(self.own_tools | {check for task in self.tasks.values() for check in task.own_checks})

    @property
    def own_tools(self) -> set[Function]:
        """The user's tools that its subjects can call."""
        of_tasks = [task.tools for task in self.tasks.values()] if self.python_subjects else []
        offered = [*of_tasks, *(subject.spec.tools or [] for subject in self.python_subjects)]
        return {tool for tools in offered for tool in tools if isinstance(tool, Function)}

    def mentions(self, text: str) -> bool:
        """Whether a task, a prompt or a name contains it. Those are stored as they are, so it is no secret."""
        return to_json(text)[1:-1] in self._public_text

    @cached_property
    def _public_text(self) -> str:
        prompts = [subject.spec.prompts for subject in self.python_subjects]
        names = [(subject.name, subject.model) for subject in self.subjects]
        return to_json([[task.stored() for task in self.tasks.values()], prompts, names, self.models])

    def with_order(self, seed: int | None = None) -> Self:
        """For a new run that stops early, and whose settings name no order. By default it draws one.

        With one order for all runs, the last tasks would never be reached.
        """
        if not self.settings.until_clear or self.settings.order_seed is not None:
            return self
        chosen = 1 + secrets.randbelow(_SEEDS) if seed is None else seed
        return replace(self, settings=self.settings.model_copy(update={"order_seed": chosen}))

    def blocks(self) -> list[Block]:
        repetitions = range(1, self.settings.runs + 1)
        if self.settings.until_clear:
            order = itertools.chain(*seeded_order(groups_of(list(self.tasks.values())), self.settings.order_seed))
            return [Block(task_id, repetition) for task_id in order for repetition in repetitions]
        # Repetition by repetition, the categories in turn, so that a run cut short is still balanced.
        by_category: dict[str, list[Task]] = {}
        for task in self.tasks.values():
            by_category.setdefault(task.category, []).append(task)
        turns = [task for turn in itertools.zip_longest(*by_category.values()) for task in turn if task]
        # The pilot has to prove the judge, so it starts with a task that needs one.
        turns.insert(0, turns.pop(next((n for n, task in enumerate(turns) if task.needs_judge), 0)))
        return [Block(task.id, repetition) for repetition in repetitions for task in turns]


def plan_of(stored: StoredRun) -> RunPlan:
    """To judge what a stored run has generated. None of its subjects' code is needed."""
    return RunPlan(
        flow="rejudge",
        settings=stored.settings,
        tasks=stored.tasks,
        subjects=[PlannedSubject(name=row["subject"], kind=row["kind"]) for row in stored.subject_rows],
        judges=stored.judges,
        run_id=stored.run_id,
        judging_id=stored.judging_id,
        folder=stored.folder,
        is_stored=True,
        stored_baseline=next((row["subject"] for row in stored.subject_rows if row["is_primary_baseline"]), None),
        has_reference_outputs=bool((stored.origin.get("against") or {}).get("paired_tasks")),
    )


def judges_for(tasks: Iterable[Task], judges: list[str]) -> list[str]:
    return judges if any(task.needs_judge for task in tasks) else []
