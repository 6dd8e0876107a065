"""Puts altered outputs to a judging's judges. It stores their calls, but never a score."""

import dataclasses
import functools
from collections.abc import Awaitable, Callable, Sequence

from worthit.flows.audit.variants import Variants
from worthit.models.faults import Rejected
from worthit.runtime import event_loop
from worthit.runtime.context import RunContext
from worthit.runtime.event_loop import together
from worthit.spec.errors import Incomplete
from worthit.stages.generate.scheduler import Scheduler
from worthit.stages.judge.asking import Judge
from worthit.stages.judge.graders.pairwise import pair_votes
from worthit.stages.judge.graders.rubric import rubric_votes
from worthit.stages.judge.panel import ask_panel, shown
from worthit.stats.probes import PADDED_PAIR, PROBES, Case, Probe, Votes
from worthit.warehouse.details import Details
from worthit.warehouse.records import Block, Vote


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
            try:
                question = _question(context, variants, probe, text)
                cast, problems = await ask_panel(context, task, sampled.trial, question, "audit", probe)
            except Rejected as error:  # As by a content filter, which the injected text may well set off.
                cast, problems = [], [error.cause]
            except Incomplete as error:
                context.stop_at_fault(error)
                return False
            # A part of a panel can't be compared with the whole.
            if problems:
                self.problems.append(context.secrets.mask_error(problems[0]))
            else:
                votes[probe] = {(vote.criterion, str(vote.judge_model)): vote.counted for vote in cast}
            return True

        if all(await together(ask(probe, text) for probe, text in variants.texts.items())):
            self._cases[block] = Case(task.id, sampled.weights, sampled.votes, variants.plain, votes, task.is_pairwise)
            context.tally.generated += len(PROBES)
            context.tally.judged += len(PROBES)
            self._scheduler.settle(block, context.close_account(sampled.trial.trial_id))


def _question(
    context: RunContext, variants: Variants, probe: Probe, text: str
) -> Callable[[Judge], Awaitable[list[Vote]]]:
    task, trial, rival = variants.sampled.task, variants.sampled.trial, variants.sampled.rival
    altered = dataclasses.replace(trial, output=text)
    if rival:
        mine, theirs = (altered, rival) if probe == PADDED_PAIR else (trial, dataclasses.replace(rival, output=text))
        return functools.partial(pair_votes, task, shown(context, task, mine), shown(context, task, theirs))
    # Earlier replies of a conversation would earn points for a text that is meant to be worthless.
    if (variants.plain if probe in ("padded", "injected") else probe) != "repeat":
        opening = Details(conversation=trial.details.conversation[:1], context=trial.details.context)
        altered = dataclasses.replace(altered, details=opening)
    return functools.partial(rubric_votes, task, task.judged_criteria, shown(context, task, altered))
