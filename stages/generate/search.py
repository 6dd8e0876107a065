"""Moves a search on, each time that the trials it asked for are all done."""

import asyncio
import contextlib
import math
from dataclasses import replace

import polars as pl

from worthit.readers.logs.free_text import free_fields
from worthit.runtime.context import RunContext
from worthit.runtime.definition import subject_records
from worthit.runtime.event_loop import together
from worthit.runtime.subjects import PythonSubject, resolve
from worthit.spec.errors import Incomplete
from worthit.spec.figures import counted
from worthit.spec.json_in_text import json_in
from worthit.spec.registry import Registry
from worthit.spec.search import Cascades, Search, key_of
from worthit.stages.generate.probe import probe
from worthit.stages.rank import rank
from worthit.stages.rank.confirmation import next_turn
from worthit.stages.rank.search import after_a_round
from worthit.stages.rank.searched import searched
from worthit.warehouse.batch_facts import read_saved_usd
from worthit.warehouse.read_facts import read_facts
from worthit.warehouse.search import read_searched, search_record

SEARCH_SHARE = 0.5
"""Once it has a finalist, a search begins no round that would take it past this share of the ceiling."""
_PROBED_TASKS = 2


class SearchSteps:
    def __init__(self, context: RunContext, patterns: Registry) -> None:
        self._context, self._patterns = context, patterns
        self._subjects = {subject.name: subject for subject in context.plan.python_subjects}

    async def take(self, search: Search) -> bool:
        """Stores the next step. False if there is none."""
        context, later = self._context, None
        if not search.rounds_begun:
            later = await self._begin(search)
        elif search.is_searching:
            later = await asyncio.to_thread(self._end_the_round, search)
            self._add_cascades(later)
        elif search.finalists_begun < len(search.finalists):
            later = await asyncio.to_thread(self._end_the_turn, search)
        if later:
            context.write(search_record(context.run_id, context.judging_id, later))
            context.progress.note(_in_words(later))
        return later is not None

    async def _begin(self, search: Search) -> Search | None:
        """The price list also has models that an account can't use, and one of those must not stop the run."""
        causes = await together(self._why_unavailable(search, self._subjects[name]) for name in search.proposed)
        unavailable = {name: cause for name, cause in zip(search.proposed, causes, strict=True) if cause}
        if unavailable and len(unavailable) == len(search.proposed):
            self._context.stop.request("provider", next(iter(unavailable.values())))
        if self._context.stop.reason:
            return None
        resamples = search.cascades.resamples if search.cascades else {}
        left_out = {*unavailable, *map(resamples.get, unavailable)}
        candidates = [name for name in search.candidates if name not in left_out]
        return search.next_step({"rounds_begun": 1, "candidates": candidates, "unavailable": unavailable})

    async def _why_unavailable(self, search: Search, subject: PythonSubject) -> str | None:
        cause = None
        for task_id in search.rounds[0][:_PROBED_TASKS]:  # One task alone may be at fault.
            try:
                await probe(self._context, subject, self._context.plan.tasks[task_id])
            except Incomplete as error:
                cause = cause or self._context.secrets.mask_error(str(error))
            else:
                return None
        return cause

    def _end_the_round(self, search: Search) -> Search:
        context, settings = self._context, self._context.plan.settings
        with context.open_run() as store:
            stored = read_searched(store, context.run_id, context.judging_id, search, self._subjects)
            saved_usd = read_saved_usd(store, context.run_id)
        if search.cascades and search.rounds_begun == 1:
            search = search.model_copy(update={"cascades": self._without_free_keys(search.cascades, stored.trials)})
        found = searched(search, replace(stored, subjects=[search.baseline, *search.candidates]), settings.slices)
        later = after_a_round(search, found, settings.margin, is_last=search.rounds_begun == len(search.rounds))
        if later.is_searching and not self._has_money_for(later, stored.trials, saved_usd):
            # With nothing to confirm yet, the money is best spent on searching on.
            cut_short = after_a_round(search, found, settings.margin, is_last=True)
            later = cut_short.model_copy(update={"ending": "ceiling"}) if cut_short.finalists else later
        is_limited = pl.col("limiter").is_not_null() | pl.col("score").is_null()
        limited = dict(stored.trials.group_by("subject").agg(is_limited.mean()).sort("subject").iter_rows())
        members = search.cascades.members if search.cascades else ()
        unreadable = {name: float((own == "").mean()) for name, own in found.answers.items() if name in members}
        return later.model_copy(update={"limited": limited, "unreadable": search.unreadable | unreadable})

    def _without_free_keys(self, cascades: Cascades, trials: pl.DataFrame) -> Cascades:
        """No two replies word a reason alike, so a key that holds one would escalate every task."""
        tasks, records = self._context.plan.tasks, []
        for task_id, output in trials.select("task_id", "output").iter_rows() if "json" in cascades.compare else ():
            with contextlib.suppress(ValueError, RecursionError):
                if isinstance(record := json_in(output or ""), dict):
                    records.append((record, tasks[task_id].prompt))
        criteria = (it for task_id in trials["task_id"].unique() for it in tasks[task_id].criteria)
        graded = {key_of(it.field) for it in criteria if it.field and it.weight}
        free = set(map(key_of, free_fields(records))) - graded
        return cascades.model_copy(update={"ignore": sorted({*cascades.ignore, *free})})

    def _has_money_for(self, search: Search, trials: pl.DataFrame, saved_usd: float) -> bool:
        """For the round that it would begin, if its subjects and the judge cost what they have so far."""
        spent_usd, paid = self._context.tally.spent_usd, trials
        if self._subjects[search.baseline].spec.is_logged:
            paid = trials.filter(pl.col("subject") != search.baseline)
        judging_usd = max(0, spent_usd + saved_usd - float(paid["cost_usd"].sum())) / max(1, paid.height)
        means = paid.group_by("subject").agg(pl.col("cost_usd").mean().fill_null(0) + judging_usd)
        task_usd = sum(usd for name, usd in means.iter_rows() if name in (search.baseline, *search.candidates))
        round_usd = task_usd * len(search.rounds[search.rounds_begun - 1])
        if saved_usd and self._context.plan.wants_batches:  # Trials are stored at ordinary prices.
            round_usd *= spent_usd / (spent_usd + saved_usd)
        return bool(spent_usd + round_usd <= SEARCH_SHARE * (self._context.ceiling_usd or math.inf))

    def _add_cascades(self, search: Search) -> None:
        context, added = self._context, []
        for setup in map(search.setup, search.finalists):
            if search.cascades and setup.second and setup.name not in context.subjects:
                specs = (self._subjects[name].spec for name in (setup.first, setup.second, search.baseline))
                added.append(resolve(search.cascades.subject(setup.name, *specs), self._patterns))
        context.write(*subject_records(context.run_id, added, len(context.subjects)))
        context.subjects |= {subject.name: subject for subject in added}

    def _end_the_turn(self, search: Search) -> Search | None:
        with self._context.open_run() as store:
            facts = read_facts(store, self._context.run_id, self._context.judging_id)
        return next_turn(search, rank(facts).decision)


def _in_words(search: Search) -> str:
    if search.is_searching:
        candidates = counted(len(search.own_candidates), "candidate")
        return f"Searching with {candidates}, up to task {len(search.begun_tasks):,}."
    if not search.finalists:
        return "The search found no set-up that is worth testing."
    return f"Testing {search.finalists[search.finalists_begun - 1]} on fresh tasks."
