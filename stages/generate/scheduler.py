"""Hands out a run's blocks one by one, each as soon as the stop rules allow it."""

import asyncio
import dataclasses
import itertools
import time
from collections import deque
from collections.abc import Collection
from typing import TYPE_CHECKING

from worthit.runtime.assignments import Assignment, Assignments, Rivals, Scores
from worthit.runtime.context import RunContext
from worthit.runtime.standings import standings
from worthit.stages.generate.batches.waves import Wave, may_join
from worthit.stages.generate.controls import Controls
from worthit.stages.generate.read_ahead import ReadAhead
from worthit.stages.generate.search import SearchSteps
from worthit.stages.generate.stop_rules import (
    Workload,
    are_too_many,
    pilot_blocks,
    require_countable_costs,
    require_working_judges,
    slots_are_free,
    stop_for_rejections,
    stop_rules,
)
from worthit.warehouse.backlog import (
    Backlog,
    TrialKey,
    read_backlog,
    read_reference_outputs,
    read_spend,
    read_stored_trials,
)
from worthit.warehouse.records import Block, trial_id_of

if TYPE_CHECKING:
    from worthit.stages.generate.batches.rounds import Rounds

_STANDINGS_EVERY_S = 0.5


class Scheduler(Assignments):
    def __init__(
        self, context: RunContext, blocks: list[Block], subjects: list[str], rounds: "Rounds | None" = None
    ) -> None:
        super().__init__()
        self._context = context
        self._blocks, self._subjects = blocks, subjects
        self._rules, self._rounds = stop_rules(context.plan), rounds
        self._controls = (
            Controls(context) if context.plan.control_patterns and not (rounds and rounds.replays.is_piloted) else None
        )
        self._search = SearchSteps(context, patterns) if (patterns := context.plan.search_patterns) else None
        self._work = Workload(len(subjects))
        self._open: dict[Block, int] = {}
        """Each block in progress, and how many were finished when it began."""
        self._unexplained: set[str] = set()
        """Rejected tasks, since whose start no block has ended whole."""
        self._stored, self._references = (
            ReadAhead(context, read_stored_trials),
            ReadAhead(context, read_reference_outputs),
        )
        self._standings_at = 0.0
        self._wave: Wave | None = None
        self._take_on(Backlog(blocks))

    @property
    def is_over(self) -> bool:
        return bool(self._context.stop.reason) or not (self._waiting or self._controls or self._search or self._rounds)

    @property
    def _is_batching(self) -> bool:
        return bool(self._rounds and self._rounds.is_batching)

    async def next(self) -> Assignment | None:
        context, work = self._context, self._work
        if self._rounds and not self._rounds.has_caught_up:
            await self._rounds.catch_up()
            work.paid_usd = context.tally.spent_usd
            return None
        if self._controls and (not self._waiting or self._controls.has_enough(self._done, work.in_progress)):
            if not work.in_progress:
                await self._add_controls(self._controls)
            return None
        if self._rounds and not self._controls and work.finished >= pilot_blocks(context.ceiling_usd, work.subjects):
            self._rounds.replays.is_piloted = True
        if not (subjects := self._next_subjects()):
            if not work.in_progress:
                await self._go_on()
            return None
        block, _ = self._waiting[0]
        work.next_task = block.task_id
        new = [subject for subject in subjects if TrialKey(subject, block) not in self._backlog.finished]
        work.is_next_free = not new and not context.plan.tasks[block.task_id].needs_judge
        if not self._may_start(block):
            if self._is_batching and not (work.in_progress or context.stop.reason):
                await self._go_on()
            return None
        for ahead, ids_of in ((self._stored, self._stored_ids), (self._references, self._reference_ids)):
            if not ahead.has(needed := ids_of(block, subjects)):
                later = (trial_id for waiting in self._waiting for trial_id in ids_of(*waiting))
                await asyncio.to_thread(ahead.read, needed, later)
                return None  # Much may have happened meanwhile, so the rules are asked again.
        if self._is_batching and not (self._wave or self._has_begun(block)):
            self._wave = Wave(work.mean_usd, context.tally.spent_usd)
        self._take_next(subjects)
        self._open[block] = work.finished
        work.in_progress += 1
        stored, rivals = self._stored.take(self._stored_ids(block, subjects)), None
        if baseline := self._rival_in(block):
            references = self._references.take(self._reference_ids(block, subjects))
            rivals = Rivals(baseline, stored.get(self._trial_id(baseline, block)), references)
        earlier = [stored[trial_id] for trial_id in self._unscored(block, subjects)]
        return Assignment(block, new, earlier, work.usual_usd, rivals)

    def settle(self, block: Block, cost_usd: float, rejection: str | None = None, scores: Scores | None = None) -> None:
        context, work = self._context, self._work
        finished_before = self._open.pop(block, None)
        work.in_progress -= 1
        # What a batch cost is spent when it is collected, which is before its blocks go on.
        is_counted = self._is_batching or not work.in_progress
        work.paid_usd = context.tally.spent_usd if is_counted else work.paid_usd + cost_usd
        if self._wave:
            self._wave.settled += 1
        if self._rounds and block in self._rounds.replays.deferred:
            work.deferred += 1
            self.wake()
            return
        self._record(block, scores or {})
        if rejection and self._is_batching:
            work.rejections[block.task_id] = rejection  # They settle while the others wait, so they show no outage.
        elif rejection and self._done and block in self._backlog.retried_blocks:
            pass  # It comes before the new blocks, and only they can show an outage.
        elif rejection:
            work.rejections[block.task_id] = rejection
            if finished_before == work.finished:
                self._unexplained.add(block.task_id)
            is_last = not (self._waiting or work.in_progress)
            if is_last and (not self._done or are_too_many(context, self._unexplained)):
                stop_for_rejections(context, work)
        else:
            self._done += 1
            work.finished += 1
            work.paid += 1
            work.recent_usd.append(cost_usd)
            if not self._is_batching:
                work.rejections.clear()
            self._unexplained.clear()
        if block not in self._backlog.unscored_blocks and not self._is_batching:
            require_working_judges(context, work)
        if self._waiting:
            require_countable_costs(context, work)
        self.wake()

    def take_stock(self, blocks: Collection[Block] | None = None) -> None:
        """Asks the warehouse what is left of these blocks, or of all, and what was spent. Nothing may be running."""
        context, generates = self._context, self._context.plan.generates
        ids = context.run_id, context.judging_id
        asked = [block for block in self._blocks if blocks is None or block in blocks]
        with context.open_run() as store:
            context.tally.spent_usd = read_spend(store, *ids, generates=generates)
            self._take_on(read_backlog(store, *ids, asked, len(self._subjects), generates=generates))

    def recover(self) -> None:
        """After a worker was lost. Its journal says what it had finished, so that only the rest is run again."""
        self.take_stock(self._open.keys() | {block for block, _ in self._waiting})

    def _take_on(self, backlog: Backlog) -> None:
        context, subjects = self._context, len(self._subjects)
        self._backlog, self._done = backlog, backlog.done_blocks
        self._waiting = deque(self._in_passes() if context.plan.is_serial else self._in_blocks())
        if self._is_batching:
            self._waiting = deque(sorted(self._waiting, key=lambda waiting: not self._has_begun(waiting[0])))
        self._open.clear()
        self._wave = None
        paid, paid_usd = backlog.paid_blocks, context.tally.spent_usd
        self._work = dataclasses.replace(
            self._work,
            subjects=subjects,
            in_progress=0,
            deferred=0,
            paid=paid,
            paid_usd=paid_usd,
            monitor=backlog.monitor,
        )
        context.total_trials = (len(backlog.blocks) + backlog.done_blocks) * subjects
        if backlog.is_ragged:
            context.total_trials = len(backlog.finished) + sum(self._unfinished(*each) for each in self._waiting)
        context.tally.generated = len(backlog.finished)
        context.tally.judged = sum(backlog.finished.values())

    def _may_start(self, block: Block) -> bool:
        context, work, rounds = self._context, self._work, self._rounds
        if not (rounds and rounds.is_batching):
            return all(rule(context, work) for rule in self._rules)
        if not (has_room := slots_are_free(context, work)) or self._has_begun(block):
            return has_room
        work.waiting = len(self._waiting)
        return not rounds.replays.holds_back and may_join(context, work, self._wave, rounds.queued_usd())

    def _has_begun(self, block: Block) -> bool:
        if not self._rounds:
            return False
        trial_ids = (self._trial_id(name, block) for name in self._subjects)
        return block in self._backlog.begun_blocks or any(map(self._rounds.replays.has_begun, trial_ids))

    def _next_subjects(self) -> list[str]:
        """Of the first waiting block that anyone still needs."""
        while self._waiting:
            block, planned = self._waiting[0]
            if subjects := self._backlog.subjects_for(block, planned):
                # Even a comparison that the baseline has no part in needs its output, if scores come from pairs.
                rival = self._rival_in(block) if self._backlog.monitor else None
                is_needed = rival and rival not in subjects and TrialKey(rival, block) not in self._backlog.finished
                return [*subjects, str(rival)] if is_needed else subjects
            self._take_next([])
        return []

    def _take_next(self, subjects: list[str]) -> None:
        block, planned = self._waiting.popleft()
        self._context.total_trials -= self._unfinished(block, [name for name in planned if name not in subjects])

    def _unfinished(self, block: Block, subjects: list[str]) -> int:
        return sum(TrialKey(subject, block) not in self._backlog.finished for subject in subjects)

    def _record(self, block: Block, scores: Scores) -> None:
        if not (monitor := self._backlog.monitor):
            return
        place = block.task_id, block.repetition
        ids = {name: self._trial_id(name, block) for name in self._subjects}
        unfinished = monitor.unfinished
        ended = {name: scores[id] for name, id in ids.items() if id in scores}
        monitor.record(
            [(name, *place, own.score) for name, own in ended.items()],
            [(name, *place, own.against_reference) for name, own in ended.items()],
        )
        settled = standings([contest for contest in unfinished if not contest.is_open])
        for line in settled:
            self._context.progress.note(f"Settled {line}.")
        if settled or time.monotonic() - self._standings_at > _STANDINGS_EVERY_S:
            self._context.standings, self._standings_at = standings(monitor.awaited), time.monotonic()

    def _in_blocks(self) -> list[tuple[Block, list[str]]]:
        if self._backlog.search:  # Only its next step can ask for other subjects.
            wanted = ((block, self._backlog.subjects_for(block, self._subjects)) for block in self._backlog.blocks)
            return [(block, subjects) for block, subjects in wanted if subjects]
        if self._context.plan.flow != "agent-bench":
            return [(block, self._subjects) for block in self._backlog.blocks]
        # Coding agents take turns to go first, since a later one may find a provider's cache warm.
        subjects = self._subjects
        turns = itertools.cycle(subjects[first:] + subjects[:first] for first in range(len(subjects)))
        return list(zip(self._backlog.blocks, turns, strict=False))

    def _in_passes(self) -> list[tuple[Block, list[str]]]:
        """Left, right, right, left and so on, so that a machine or provider that drifts favours neither."""
        finished, trials = self._backlog.finished, []
        # A sequential test needs both sides of a task soon, so each block is then a pass of its own.
        passes = itertools.groupby(self._blocks, lambda block: block if self._backlog.monitor else block.repetition)
        for number, (_, grouped) in enumerate(passes, 1):
            subjects = self._subjects if number % 2 else self._subjects[::-1]
            trials += [TrialKey(*trial) for trial in itertools.product(subjects, grouped)]
        trials.sort(key=lambda trial: trial not in finished)
        return [(trial.block, [trial.subject]) for trial in trials if not finished.get(trial)]

    def _trial_id(self, subject: str, block: Block) -> str:
        return trial_id_of(self._context.run_id, subject, block.task_id, block.repetition)

    def _rival_in(self, block: Block) -> str | None:
        """The baseline, if the block's task is judged in pairs. An audit's blocks are of no task."""
        task = self._context.plan.tasks.get(block.task_id)
        return self._context.plan.baseline if task and task.is_pairwise else None

    def _unscored(self, block: Block, subjects: list[str]) -> list[str]:
        finished = self._backlog.finished
        return [self._trial_id(name, block) for name in subjects if finished.get(TrialKey(name, block)) is False]

    def _stored_ids(self, block: Block, subjects: list[str]) -> list[str]:
        rival = self._rival_in(block)
        has_rival = rival and self._backlog.finished.get(TrialKey(rival, block))
        return [*self._unscored(block, subjects), *([self._trial_id(str(rival), block)] if has_rival else [])]

    def _reference_ids(self, block: Block, subjects: list[str]) -> list[str]:
        is_gated = self._context.plan.has_reference_outputs and self._rival_in(block)
        return [self._trial_id(name, block) for name in subjects] if is_gated else []

    async def _add_controls(self, controls: Controls) -> None:
        """They catch up on the pilot's blocks, and then join every later one."""
        if self._done and await controls.size():
            self._subjects = list(self._context.subjects)
            await asyncio.to_thread(self.take_stock)
        self._controls = None

    async def _go_on(self) -> None:
        """When nothing runs, and no block can start."""
        context, work, rounds = self._context, self._work, self._rounds
        if rounds and (rounds.is_due or (context.plan.cancels_batches and (self._waiting or self._search))):
            await rounds.go_round()
            left = rounds.replays.deferred | {block for block, _ in self._waiting}
            rounds.replays.deferred.clear()
            if not context.stop.reason:
                await asyncio.to_thread(self.take_stock, left)
        elif self._search:
            await self._go_on_searching(self._search)
        elif self._is_batching and len(work.rejections) > self._done and are_too_many(context, work.rejections):
            stop_for_rejections(context, work)
        else:
            self._rounds = None

    async def _go_on_searching(self, steps: SearchSteps) -> None:
        if self._backlog.search and await steps.take(self._backlog.search):
            self._subjects = list(self._context.subjects)
            await asyncio.to_thread(self.take_stock)
        else:
            self._search = None


def scheduler_for(context: RunContext) -> Scheduler:
    plan = context.plan
    rounds = None
    if plan.has_rounds:
        from worthit.stages.generate.batches.rounds import Rounds  # It imports litellm.

        rounds = Rounds(context)
    scheduler = Scheduler(context, plan.blocks(), list(context.subjects), rounds)
    if plan.is_stored or plan.reuse or plan.settings.until_clear:
        scheduler.take_stock()
    return scheduler
