"""What a dry run says of batches: who goes in them, for how many rounds, and at what price."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from worthit.flows.estimator import Estimator, judged_subjects, total
from worthit.report.run.batch_estimate import BatchEstimate, Route
from worthit.report.run.bounds import Bounds
from worthit.runtime.batches.selection import Selection, is_timed
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PythonSubject
from worthit.spec.figures import counted, listed
from worthit.spec.registry import declared_calls, declared_steps
from worthit.spec.task import Task
from worthit.stages.generate.batches.waves import FIRST_WAVE_GROUPS
from worthit.stages.generate.controls import PILOT_BLOCKS
from worthit.stages.generate.stop_rules import pilot_blocks

WAVES = f"The first wave has {FIRST_WAVE_GROUPS} tasks, and each further one as many as all before it."


class Rounds(NamedTuple):
    fewest: int = 0
    most: int = 0


class _Piece(NamedTuple):
    """A spender's work on one task."""

    bounds: Bounds
    rounds: Rounds
    """None at all if it goes the ordinary way."""


def estimate_batches(plan: RunPlan, *, has_pilot: bool = True) -> BatchEstimate | None:
    """None if no batches are asked for."""
    return _Batching(plan, _pilot_blocks(plan) if has_pilot else 0).estimate() if plan.wants_batches else None


def waves_for(tasks: int) -> int:
    """At the most. Related tasks count as one, and so make for fewer."""
    return 1 + (math.ceil(tasks / FIRST_WAVE_GROUPS) - 1).bit_length()


def _pilot_blocks(plan: RunPlan) -> int:
    if plan.settings.equal_cost:
        return PILOT_BLOCKS
    return pilot_blocks(plan.settings.max_cost_usd, len(plan.subjects))


def _longest(parts: Iterable[Rounds]) -> Rounds:
    """Of work that goes side by side."""
    found = [Rounds(), *parts]
    return Rounds(max(it.fewest for it in found), max(it.most for it in found))


class _Batching:
    def __init__(self, plan: RunPlan, pilot: int) -> None:
        self._plan, self._settings = plan, plan.settings
        self._selection, self._estimator = Selection(plan), Estimator(plan.settings)
        self._tasks, self._subjects = list(plan.tasks.values()), plan.python_subjects
        self._batched = {subject.name for subject in self._subjects if self._selection.has_subject(subject)}
        self._answer_tokens = self._estimator.longest_reply(self._subjects)
        self._pilot_blocks = pilot
        self._after_pilot = max(0, 1 - pilot / max(1, len(self._tasks) * plan.settings.runs))

    def estimate(self) -> BatchEstimate:
        users = sorted({str(task.user.model) for task in self._tasks if task.user})
        routes = [
            *map(self._subject, self._subjects),
            *map(self._user, users),
            *map(self._judge, self._plan.judges),
        ]
        rounds = _longest(self._of_a_trial(subject, task) for subject in self._subjects for task in self._tasks)
        rounds = rounds if self._after_pilot else Rounds()
        waves = waves_for(len(self._tasks)) if self._settings.until_clear else 1
        bounds = total(routes)
        if self._settings.equal_cost:  # A control samples, and then selects.
            bounds = bounds.model_copy(update={"max_calls": None, "max_cost_usd": None})
            rounds = _longest([rounds, *map(self._of_a_control, self._tasks)])
        return BatchEstimate(
            **dict(bounds),
            routes=routes,
            min_rounds=rounds.fewest,
            max_rounds=rounds.most * waves,
            notes=list(self._notes(waves, bounds.max_cost_usd)),
        )

    def _subject(self, subject: PythonSubject) -> Route:
        pieces = [_Piece(self._estimator.solving(subject, task), self._steps(subject, task)) for task in self._tasks]
        reason = self._why_not(subject)
        return self._route(subject.name, subject.model, subject.models, pieces, reason)

    def _user(self, model: str) -> Route:
        pieces = [
            _Piece(self._estimator.playing_the_user(task, self._answer_tokens), self._messages(subject, task))
            for task in self._tasks
            if task.user and task.user.model == model
            for subject in self._subjects
        ]
        reason = self._why_not_model(model, {})
        if not (reason or all(piece.rounds.most for piece in pieces)):
            reason = "it is batched only in trials that are batched themselves"
        return self._route("simulated user", model, [(model, {})], pieces, reason)

    def _judge(self, model: str) -> Route:
        rounds = Rounds(1, 1) if self._selection.takes(model, {}) else Rounds()
        pieces = [
            _Piece(
                total([self._estimator.judging(model, task, self._answer_tokens)], judged_subjects(self._plan, task)),
                rounds,
            )
            for task in self._tasks
            if task.needs_judge
        ]
        return self._route("judge", model, [(model, {})], pieces, self._why_not_model(model, {}))

    def _route(
        self,
        name: str,
        model: str | None,
        models: Sequence[tuple[str, dict[str, object]]],
        pieces: list[_Piece],
        reason: str | None,
    ) -> Route:
        rounds = _longest(piece.rounds for piece in pieces) if self._after_pilot else Rounds()
        # Where only some of its models are batched, the upper bound is that the others make all calls.
        shares = [
            share
            for own, params in models
            for share in (self._estimator.batch_shares(own) if self._selection.takes(own, params) else [1.0])
        ]
        bounds = total(
            (self._discounted(piece.bounds, shares) if piece.rounds.most else piece.bounds for piece in pieces),
            self._settings.runs,
        )
        return Route(
            **dict(bounds),
            name=name,
            model=model,
            is_batched=rounds.most > 0,
            reason=reason,
            min_rounds=rounds.fewest,
            max_rounds=rounds.most,
        )

    def _discounted(self, bounds: Bounds, shares: list[float]) -> Bounds:
        def paid(usd: float | None, share: float) -> float | None:
            return usd and usd * (1 - self._after_pilot * (1 - share))

        low, high = paid(bounds.min_cost_usd, min(shares)), paid(bounds.max_cost_usd, max(shares))
        return bounds.model_copy(update={"min_cost_usd": low, "max_cost_usd": high})

    def _of_a_trial(self, subject: PythonSubject, task: Task) -> Rounds:
        parts = [self._steps(subject, task), self._messages(subject, task), self._verdict(task)]
        return Rounds(sum(it.fewest for it in parts), sum(it.most for it in parts))

    def _of_a_control(self, task: Task) -> Rounds:
        if not (self._batched and self._after_pilot) or is_timed(task):
            return Rounds()
        return Rounds(0, min(2 * task.most_turns, self._settings.max_calls) + self._verdict(task).most)

    def _steps(self, subject: PythonSubject, task: Task) -> Rounds:
        if subject.name not in self._batched or is_timed(task) or not subject.function:
            return Rounds()
        limit = self._settings.max_calls
        calls = declared_calls(subject.function, subject.arguments)
        fewest, most = declared_steps(subject.function, subject.arguments) or (1, calls[1] if calls else limit)
        if not all(self._selection.takes(*own) for own in subject.models):
            fewest = 0  # A trial may not need the roles that are batched.
        has_tools = subject.as_given(task, self._settings.system).tools
        return Rounds(
            min(fewest * (len(task.turns) or 1), limit), limit if has_tools else min(most * task.most_turns, limit)
        )

    def _messages(self, subject: PythonSubject, task: Task) -> Rounds:
        """Of the simulated user."""
        is_batched = subject.name in self._batched and not is_timed(task)
        if not (task.user and is_batched and self._selection.takes(str(task.user.model), {})):
            return Rounds()
        most = task.most_turns - bool(task.prompt)
        return Rounds(min(1, most), most)

    def _verdict(self, task: Task) -> Rounds:
        is_batched = task.needs_judge and any(self._selection.takes(judge, {}) for judge in self._plan.judges)
        return Rounds(1, 1) if is_batched and judged_subjects(self._plan, task) else Rounds()

    def _why_not(self, subject: PythonSubject) -> str | None:
        """For some or all of its calls."""
        if subject.spec.is_logged:
            return "its answers are in the log, so it calls nothing"
        if subject.spec.is_agent:
            return "it is your own agent, which waits for each reply"
        reasons = dict.fromkeys(filter(None, (self._why_not_model(*own) for own in subject.models)))
        if subject.name in self._batched and (timed := sum(map(is_timed, self._tasks))):
            reasons[f"a `max_duration_s` check has to time its trials of {counted(timed, 'task')}"] = None
        return "; ".join(reasons) or None

    def _why_not_model(self, model: str, params: dict[str, object]) -> str | None:
        if self._selection.takes(model, params):
            return None
        if model in self._selection.left_out:
            return f"for {model}, {self._selection.left_out[model]}"
        if model in self._selection.models:
            return f"its own `params` for {model} choose a service tier or a speed, which a batch can't have"
        return f"`batch` is off for {model}"

    def _notes(self, waves: int, most_usd: float | None) -> Iterator[str]:
        if not self._after_pilot:
            yield "The run is no larger than its pilot, which goes the ordinary way, so nothing is batched."
        elif self._pilot_blocks:
            trials = counted(self._pilot_blocks * len(self._subjects), "trial")
            yield f"The pilot of {trials} goes the ordinary way, at ordinary prices."
        if waves > 1:
            yield f"The tasks go in up to {waves} waves, and each takes the rounds of its steps. {WAVES}"
        models = self._settings.models
        if served := sorted(model for model in self._selection.models if model in models and models[model].api_base):
            yield f"The server of {listed(served)} is tried. If it has no batch API, the ordinary prices apply."
        if (ceiling_usd := self._settings.max_cost_usd) and ceiling_usd < (most_usd or math.inf):
            yield (
                "The ceiling is below the upper bound, so there may be several times as many rounds. Each request"
                " reserves its prompt and `max_tokens` at the batch price. What doesn't fit waits for a later round."
            )
