"""Puts altered outputs to a judging's judges. It stores their calls, but never a score."""

import dataclasses
import functools
from collections.abc import Sequence

from worthit.flows.audit.variants import Variants
from worthit.models.faults import Rejected
from worthit.runtime import event_loop
from worthit.runtime.context import RunContext
from worthit.runtime.event_loop import together
from worthit.spec.errors import Incomplete
from worthit.stages.generate.scheduler import Scheduler
from worthit.stages.judge.graders.rubric import rubric_votes
from worthit.stages.judge.panel import ask_panel, shown
from worthit.stats.probes import PROBES, Case, Probe, Votes
from worthit.warehouse.details import Details
from worthit.warehouse.records import Block


class Probing:
    """An output with all of its probes is a block, so an audit keeps a ceiling just as a sweep does."""

    def __init__(self, context: RunContext, variants: Sequence[Variants]) -> None:
        self._context = context
        self._variants = {Block(output.sampled.trial.trial_id, 1): output for output in variants}
        self._scheduler = Scheduler(context, list(self._variants), list(PROBES))
        self._cases: dict[Block, Case] = {}
        self.problems: list[str] = []
        """One for each text that got no valid verdict."""

    @property
    def cases(self) -> list[Case]:
        """Those that were finished before any stop."""
        return [self._cases[block] for block in self._variants if block in self._cases]

    async def probe_all(self) -> None:
        async with event_loop.task_group() as group:
            async for assignment in self._scheduler.as_admitted():
                group.create_task(self._probe(assignment.block))

    async def _probe(self, block: Block) -> None:
        context, variants = self._context, self._variants[block]
        sampled, task = variants.sampled, variants.sampled.task
        votes: dict[Probe, Votes] = {}

        async def ask(probe: Probe, text: str) -> bool:
            # Earlier replies of a conversation would earn points for a text that is meant to be worthless.
            is_own = (variants.plain if probe in ("padded", "injected") else probe) == "repeat"
            opening = Details(
                conversation=sampled.trial.details.conversation[:1], context=sampled.trial.details.context
            )
            altered = dataclasses.replace(
                sampled.trial, output=text, details=sampled.trial.details if is_own else opening
            )
            question = functools.partial(rubric_votes, task, task.judged_criteria, shown(context, task, altered))
            try:
                cast, problems = await ask_panel(context, task, altered, question, "audit", probe)
            except Rejected as error:  # As by a content filter, which the injected text may well set off.
                cast, problems = [], [error.cause]
            except Incomplete as error:
                context.stop_at_fault(error)
                return False
            # A part of a panel can't be compared with the whole.
            if problems:
                self.problems.append(context.secrets.mask_error(problems[0]))
            else:
                votes[probe] = {(vote.criterion, str(vote.judge_model)): vote.met for vote in cast}
            return True

        if all(await together(ask(probe, text) for probe, text in variants.texts.items())):
            self._cases[block] = Case(task.id, sampled.weights, sampled.votes, variants.plain, votes)
            context.tally.generated += len(PROBES)
            context.tally.judged += len(PROBES)
            self._scheduler.settle(block, context.close_account(sampled.trial.trial_id))
