"""Grades by the rubric, which each judge of the panel votes on."""

import asyncio
from collections.abc import Sequence
from typing import Any

from worthit.models.faults import ContextOverflow, Rejected
from worthit.models.local import is_local
from worthit.models.reply import Reply
from worthit.models.request import Request
from worthit.runtime.context import RunContext
from worthit.spec.errors import Ungraded
from worthit.spec.task import Criterion, Task
from worthit.stages.judge.judges import Judge, StructuredJudge, YesNoJudge
from worthit.stages.judge.verdict import InvalidVerdict
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.records import CallKind, Vote, to_json


class RubricGrader:
    def __init__(self, context: RunContext) -> None:
        self._context = context

    async def votes(self, task: Task, criteria: Sequence[Criterion], trial: StoredTrial) -> list[Vote]:
        if all(map(task.is_agreement, criteria)) and trial.output == task.expected:
            return [
                Vote(criterion.key, None, True, "It is the logged answer, word for word.") for criterion in criteria
            ]
        votes, problems = await self.ask_panel(task, criteria, trial)
        if not votes:
            raise Ungraded(" ".join(problems))
        return votes

    async def ask_panel(
        self,
        task: Task,
        criteria: Sequence[Criterion],
        trial: StoredTrial,
        kind: CallKind = "judge",
        role: str = "judge",
    ) -> tuple[list[Vote], list[str]]:
        """The votes of each judge that gave a valid verdict, and what was wrong with the others."""
        context, votes, problems, rejections = self._context, [], [], []
        ids: dict[str, Any] = {
            "judging_id": context.judging_id,
            "trial_id": trial.trial_id,
            "attempt_id": trial.attempt_id,
        }
        # A judge is no more entitled to a credential than the warehouse is.
        text = context.secrets.mask(task.judged_text(trial.output, trial.details.diff))
        earlier = [said | {"content": context.secrets.mask(said["content"])} for said in self._shown(task, trial)]

        async def complete(request: Request) -> Reply:
            return await context.complete(request, kind, role, task, **ids)

        async def ask(model: str) -> None:
            judge: Judge = (YesNoJudge if is_local(model) else StructuredJudge)(model, complete)
            try:
                votes.extend(await judge.votes(task, criteria, text, earlier))
                context.tally.valid_verdicts[model] += 1
            except Rejected as error:
                context.tally.rejected_verdicts[model] += 1
                problems.append(error.cause)
                rejections.append(error)
            except (InvalidVerdict, ContextOverflow) as error:
                context.tally.invalid_verdicts[model] += 1
                is_invalid = isinstance(error, InvalidVerdict)
                problems.append(f"{model} gave no valid verdict: {error}." if is_invalid else str(error))

        # One judge's failure must not cancel another's request, which is paid for.
        for failure in await asyncio.gather(*map(ask, context.plan.judges), return_exceptions=True):
            if failure:
                raise failure
        if rejections and not votes:
            raise rejections[0]
        return votes, problems

    def _shown(self, task: Task, trial: StoredTrial) -> list[dict[str, str]]:
        """What came before the output: the conversation, and if the benchmark says so, the uses of tools."""
        details = trial.details
        if self._context.plan.settings.judge_sees != "transcript":
            return details.conversation
        shown = []
        for number, message in enumerate(details.conversation or [{"role": "user", "content": task.prompt}]):
            shown.append(message)
            for use in (use for use in details.tool_uses if 2 * use.turn == number):
                shown.append({"role": "tool-call", "content": f"{use.name}({to_json(use.arguments)})"})
                if use.result is not None:
                    shown.append({"role": "tool-result", "content": use.result})
        return shown
