"""Estimates calls and their cost without calling anything, for a sweep's dry run and for an audit's."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from worthit.models.local import is_local
from worthit.models.pricing import Prices
from worthit.models.tokens import ASSUMED_REPLY_TOKENS, TOKENS_PER_IMAGE, likely_tokens
from worthit.report.run.bounds import Bounds
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PythonSubject
from worthit.spec.benchmark import Settings
from worthit.spec.model_settings import ModelSettings, Price
from worthit.spec.registry import declared_calls
from worthit.spec.task import Task
from worthit.stages.judge.asking import ASKS
from worthit.stages.judge.framing import Shown
from worthit.stages.judge.graders import pairwise, rubric

INSTRUCTION_TOKENS = 300
TOKENS_PER_VOTE = 75
ORDERS = 2


class Work(NamedTuple):
    """Some calls, with the tokens that they read and write in all."""

    calls: int
    read: float
    written: float


def verdict(judge: str, task: Task, answer: Shown, instructions: str | None) -> Work:
    """What one judge usually does for one output. In a pair, the rival's is taken to be as long."""
    if task.is_pairwise:
        read = _tokens(task, pairwise.SYSTEM, instructions, pairwise.pair_prompt(task, answer, answer))
        return Work(ORDERS, ORDERS * read, ORDERS * TOKENS_PER_VOTE)
    criteria = task.judged_criteria
    read = _tokens(task, rubric.SYSTEM, instructions, rubric.rubric_prompt(task, criteria, answer))
    return Work(len(criteria) if is_local(judge) else 1, read, len(criteria) * TOKENS_PER_VOTE)


class Estimator:
    """Its bounds are for one trial."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._prices = Prices(settings.models)

    def price(self, model: str) -> Price | None:
        return self._prices[model].price

    def likely_usd(self, model: str, work: Work) -> float | None:
        return self._prices[model].estimate(work.read, work.written)

    def batch_shares(self, model: str) -> list[float]:
        """Of the ordinary price, for tokens read and for tokens written."""
        return [self._prices[model].batch_share(1, 0), self._prices[model].batch_share(0, 1)]

    def solving(self, subject: PythonSubject, task: Task) -> Bounds:
        if subject.spec.is_logged:
            return Bounds(min_calls=0, max_calls=0, min_cost_usd=0, max_cost_usd=0)
        if subject.spec.is_agent or not subject.function:
            usd = subject.spec.cost_per_trial_usd
            return Bounds(min_calls=None, max_calls=None, min_cost_usd=usd, max_cost_usd=usd)
        if not (declared := declared_calls(subject.function, subject.arguments)):
            return Bounds(min_calls=None, max_calls=None, min_cost_usd=None, max_cost_usd=None)
        task, limit = subject.as_given(task, self._settings.system), self._settings.max_calls
        fewest = min(declared[0] * (len(task.turns) or 1), limit)
        most = limit if task.tools else min(declared[1] * task.most_turns, limit)
        reply = self.longest_reply([subject], task.logged.request.params if task.logged else None)
        asked = _tokens(task, subject.wrapped(task.prompt), task.system, *(message.content for message in task.history))
        if task.logged:
            asked += likely_tokens(task.logged.request.model_dump_json(exclude={"before"}, exclude_defaults=True))
        later = likely_tokens(*task.turns[1:]) + _of_a_simulated_user(task)
        most_read = most * (asked + later) + (most - 1) * INSTRUCTION_TOKENS + reply * most * (most - 1) / 2
        models = [model for model, _ in subject.models]
        return self._bounds(models, Work(fewest, fewest * asked, fewest), Work(most, most_read, most * reply))

    def judging(self, judge: str, task: Task, answer_tokens: int) -> Bounds:
        usual = verdict(judge, task, Shown(""), self._settings.judge_instructions)
        outputs = ORDERS if task.is_pairwise else 1
        asked = usual.read / outputs + outputs * likely_tokens(*task.turns)
        most = usual.calls if is_local(judge) else ASKS * usual.calls
        most_read = most * (asked + outputs * (task.most_turns * answer_tokens + _of_a_simulated_user(task)))
        most_written = most * self._reply_tokens(judge, {})
        return self._bounds([judge], Work(usual.calls, outputs * asked, 1), Work(most, most_read, most_written))

    def playing_the_user(self, task: Task, answer_tokens: int) -> Bounds:
        assert task.user
        model = str(task.user.model)
        asked, reply = likely_tokens(task.prompt, task.user.goal), self._reply_tokens(model, {})
        most = task.most_turns - bool(task.prompt)
        fewest = min(1, most)
        most_read = most * (asked + INSTRUCTION_TOKENS + task.most_turns * (answer_tokens + reply))
        return self._bounds([model], Work(fewest, fewest * asked, fewest), Work(most, most_read, most * reply))

    def longest_reply(self, subjects: Sequence[PythonSubject], logged_params: dict[str, Any] | None = None) -> int:
        """In tokens."""
        models = [own for subject in subjects for own in subject.models or [(str(subject.model), {})]]
        return max(self._reply_tokens(model, params, logged_params) for model, params in models)

    def _reply_tokens(self, model: str, params: dict[str, Any], logged_params: dict[str, Any] | None = None) -> int:
        limit = self._settings.models.get(model, ModelSettings()).with_params(params).reply_limit
        return limit or ModelSettings().with_params(logged_params or {}).reply_limit or ASSUMED_REPLY_TOKENS

    def _bounds(self, models: Sequence[str], least: Work, most: Work) -> Bounds:
        prices = [self.price(model) for model in models]
        return Bounds(
            min_calls=least.calls,
            max_calls=most.calls,
            min_cost_usd=_usd(min, prices, least),
            max_cost_usd=_usd(max, prices, most),
        )


def total(parts: Iterable[Bounds], times: int = 1) -> Bounds:
    """An unknown part leaves the sum of the others as a lower bound, and no upper one."""
    parts = list(parts)
    totals: dict[str, Any] = {}
    for field in Bounds.model_fields:
        known = [value for part in parts if (value := getattr(part, field)) is not None]
        is_unknown = not known if field.startswith("min") else len(known) < len(parts)
        totals[field] = None if is_unknown else round(sum(known) * times, 12)
    return Bounds(**totals)


def judged_subjects(plan: RunPlan, task: Task) -> int:
    """No judge is asked whether the logged answer agrees with itself, or the baseline's output beats itself."""
    if task.is_pairwise:
        return len(plan.python_subjects) - 1
    is_agreement = all(map(task.is_agreement, task.judged_criteria))
    return sum(not (subject.spec.is_logged and is_agreement) for subject in plan.python_subjects)


def _tokens(task: Task, *texts: str | None) -> float:
    return likely_tokens(*texts) + len(task.images) * TOKENS_PER_IMAGE


def _of_a_simulated_user(task: Task) -> int:
    """The tokens of all its messages."""
    return ASSUMED_REPLY_TOKENS * task.most_turns if task.user else 0


def _usd(pick: Callable[[list[float]], float], prices: list[Price | None], work: Work) -> float | None:
    """At the lowest or the highest rate that the prices have for tokens read, and for tokens written."""
    if len(known := list(filter(None, prices))) < len(prices):
        return None
    reading = pick(
        [rate for price in known for rate in (price.input, price.cache_read, price.cache_write) if rate is not None]
    )
    writing = pick([rate for price in known for rate in (price.output, price.reasoning) if rate is not None])
    return (work.read * reading + work.written * writing) / 1e6
