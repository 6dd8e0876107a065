"""Equal-cost controls: from the pilot's measured costs, how many plain samples cost what each pattern does."""

import asyncio
import contextlib
import dataclasses
import math
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import polars as pl

from worthit.models.faults import Rejected
from worthit.runtime.context import RunContext
from worthit.runtime.definition import subject_records
from worthit.runtime.event_loop import together
from worthit.runtime.subjects import PythonSubject, resolve
from worthit.spec.errors import Incomplete
from worthit.spec.registry import Registry
from worthit.spec.subject import SINGLE_GENERATOR, Subject
from worthit.stages.generate.probe import probe
from worthit.warehouse.costs import trial_costs
from worthit.warehouse.records import CallRecord, ControlRecord

PILOT_BLOCKS = 4
PILOT_SHARE = 1 / 8
"""The pilot stops growing once it has used this much of the ceiling."""
PROBE_SAMPLES = 2


Unit = Literal["cost", "tokens"]


@dataclass(frozen=True)
class SamplingCost:
    """A control's cost, in dollars or tokens, as a function of its samples."""

    sample: float
    selection: float
    """Of the probe's candidates."""
    candidate: float
    """What each further candidate adds to the selection call."""
    most_samples: int

    def of(self, samples: int) -> float:
        return samples * self.sample + (samples > 1) * (self.selection + (samples - PROBE_SAMPLES) * self.candidate)

    def nearest(self, target: float) -> int:
        """Of two that are as near, the larger: beating a control that spent less would show less."""
        return min(range(self.most_samples, 0, -1), key=lambda samples: round(abs(self.of(samples) - target), 12))


class Controls:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._settings = context.plan.settings
        self._ceiling_usd = context.ceiling_usd or math.inf

    def has_enough(self, done: int, in_progress: int) -> bool:
        """Whether the pilot needs no further block."""
        is_expensive = bool(done) and self._context.tally.spent_usd >= PILOT_SHARE * self._ceiling_usd
        return is_expensive or done + in_progress >= PILOT_BLOCKS

    async def size(self) -> bool:
        """Adds the controls to the run's subjects. False if there are none."""
        context = self._context
        if not self._may_go_on():
            return False
        measured = await asyncio.to_thread(self._read_pilot)
        controls: dict[str, PythonSubject] = {}
        records = []
        bases = {
            subject.name: _plain_call_of(subject, self._settings.model) for subject in context.plan.python_subjects
        }
        keys = {name: base.model_dump_json(exclude={"name"}) for name, base in bases.items()}
        for _, trials in measured.group_by(pl.col("subject").replace(keys).alias("base"), maintain_order=True):
            base = bases[trials["subject"][0]]
            unit: Unit = "cost" if trials["cost"].sum() else "tokens"
            # The probe and the patterns are measured on the same tasks, since tasks differ much in length.
            tasks = trials["task_id"].unique(maintain_order=True).head(PILOT_BLOCKS).to_list()
            if not (sampling := await self._probe(base, tasks, unit)):
                continue
            probed = trials.filter(pl.col("task_id").is_in(tasks))
            targets = probed.group_by("subject", maintain_order=True).agg(pl.col(unit).mean())
            for subject, target in targets.drop_nulls().iter_rows():
                control = self._control(base, samples := sampling.nearest(target))
                controls[control.name] = control
                records.append(
                    ControlRecord(
                        run_id=context.run_id, subject=subject, control=control.name, samples=samples, matched_on=unit
                    )
                )
        if not controls or not self._may_go_on():
            return False
        added = list(controls.values())
        context.write(*subject_records(context.run_id, added, len(context.subjects)), *records)
        context.write(*context.plan.reuse(added) if context.plan.reuse else ())
        context.subjects |= controls
        return True

    def _may_go_on(self) -> bool:
        if self._context.tally.spent_usd >= self._ceiling_usd:
            self._context.stop_at_ceiling()
        return not self._context.stop.reason

    def _read_pilot(self) -> pl.DataFrame:
        with self._context.open_run() as store:
            names = [
                subject.name
                for subject in self._context.plan.subjects
                if subject.kind == "pattern" or subject.is_metered
            ]
            return trial_costs(store, self._context.run_id, names)

    async def _probe(self, base: Subject, task_ids: list[str], unit: Unit) -> SamplingCost | None:
        """Runs the smallest control for real, to measure its calls."""
        context, control = self._context, self._control(base, PROBE_SAMPLES)
        calls: list[CallRecord] = []

        async def probe_on(task_id: str) -> None:
            try:
                with contextlib.suppress(Rejected):
                    await probe(context, control, context.plan.tasks[task_id], calls)
            except Incomplete as error:
                context.stop.request("provider", str(error))

        await together(map(probe_on, task_ids))
        answered = [call for call in calls if call.kind == "subject" and not call.error]
        return self._sampling_cost(str(base.model), answered, len(task_ids), unit)

    def _sampling_cost(self, model: str, calls: list[CallRecord], tasks: int, unit: Unit) -> SamplingCost | None:
        def size(call: CallRecord) -> float:
            return (call.cost_usd or 0) if unit == "cost" else (call.input_tokens or 0) + (call.output_tokens or 0)

        samples = [call for call in calls if call.role == "probe-sample"]
        selections = [call for call in calls if call.role != "probe-sample"]
        if not sum(map(size, samples)):
            return None
        candidate = 0.0
        if selections:
            # A candidate adds its visible text to the selection's prompt, which is less than its output if it reasoned.
            answers = [call for call in samples if not call.tool_calls] or samples
            selection_input = fmean(call.input_tokens or 0 for call in selections)
            longer_by = selection_input - min(call.input_tokens or 0 for call in samples)
            tokens = max(0.0, min(fmean(call.output_tokens or 0 for call in answers), longer_by / PROBE_SAMPLES))
            price = self._context.gateway.prices[model].price
            usd_per_token = price.input / 1e6 if price else fmean(map(size, selections)) / max(1.0, selection_input)
            candidate = tokens * (usd_per_token if unit == "cost" else 1) * len(selections) / tasks
        drawn = tasks * PROBE_SAMPLES
        most_samples = int((self._settings.max_calls - 1) / max(1.0, len(samples) / drawn))
        longest = max(len(task.turns) or 1 for task in self._context.plan.tasks.values())
        most_samples = max(1, min(most_samples, self._settings.max_calls // longest - 1))
        return SamplingCost(
            sum(map(size, samples)) / drawn, sum(map(size, selections)) / tasks, candidate, most_samples
        )

    def _control(self, base: Subject, samples: int) -> PythonSubject:
        pattern = str(self._settings.equal_cost)
        name = f"{pattern.removesuffix('-n')}-{samples}"
        if base.has_own_settings:
            name += f"-as-{base.name}"
        elif base.model != self._settings.model:
            name += f"-{str(base.model).rpartition('/')[2]}"
        while name in self._context.subjects:
            name += "-control"
        subject = base.model_copy(update={"name": name, "pattern": pattern, "options": {"n": samples}})
        return dataclasses.replace(resolve(subject, self._context.plan.control_patterns or Registry()), kind="control")


def _plain_call_of(subject: PythonSubject, usual_model: str) -> Subject:
    """A control has the subject's own model, prompts, parameters and tools, so that only the machinery differs."""
    own = {key: getattr(subject.spec, key) for key in ("name", "system", "template", "params", "tools")}
    return Subject(pattern=SINGLE_GENERATOR).model_copy(update=own | {"model": subject.model or usual_model})
