"""Audits the judges of a stored judging by probes. No score or status changes."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from worthit.flows import readiness
from worthit.flows.audit.people import agreement_fields
from worthit.flows.audit.probing import Probing
from worthit.flows.audit.sample import read_sample
from worthit.flows.audit.variants import variants_of
from worthit.flows.estimator import Estimator, verdict
from worthit.flows.overrides import Overrides
from worthit.flows.pipeline import store_checklist
from worthit.flows.side_job import open_side_job, plan_beside
from worthit.report.audit import Audit, Estimate, ProbeResult
from worthit.report.audit.build import audit_record, length_of, probe_results, summary
from worthit.runtime.context import RunContext
from worthit.spec import figures
from worthit.spec.errors import InputError
from worthit.spec.figures import counted
from worthit.stages.judge.framing import Shown
from worthit.stages.rank import rank
from worthit.stats.levels import worst
from worthit.warehouse.audit import read_lengths, read_usd_per_verdict
from worthit.warehouse.lookup import find_judging, find_whole_run
from worthit.warehouse.read_facts import read_facts
from worthit.warehouse.store import open_history
from worthit.warehouse.stored_run import read_stored_run


class Auditing:
    """Everything is read when it is made, and nothing spent until `probe`."""

    def __init__(self, home: Path, run: str, judging: str | None, size: int, overrides: Overrides) -> None:
        self._home = home
        with open_history(home) as store:
            run_id, judging_id = find_judging(store, judging, find_whole_run(store, run))
            facts = read_facts(store, run_id, judging_id)
            if not facts.judging["judge_models"]:
                raise InputError(
                    f"No model judged run {run_id} in judging {judging_id}, so there is no judge to audit."
                    " --labels and --agreement hold any run's scores against people's."
                )
            if facts.is_of_agents:
                raise InputError(
                    f"Run {run_id} is an agent benchmark. The audit's probes work on answers, not on diffs."
                )
            if facts.judging["status"] == "running":
                raise InputError(f"Run {run_id} is still being judged. Wait for it, or stop it.")
            stored = read_stored_run(store, run_id, judging_id)
            self._sample = read_sample(store, stored, size)
            if not self._sample:
                raise InputError(f"Run {run_id} has no output that its judge has scored, so there is nothing to audit.")
            self._length, self._pairs = length_of(facts, read_lengths(store, stored)), facts.pairs
            with_people = agreement_fields(store, facts, facts.people)
            self._usd_per_verdict = read_usd_per_verdict(store, stored)
        self._plan = plan_beside(stored, overrides)
        ids: dict[str, Any] = {"run_id": run_id, "judging_id": judging_id, "name": facts.run["name"]}
        self._audit = functools.partial(Audit, **ids, **with_people, judge_model=facts.judging["judge_model"])

    def dry_run(self) -> Audit:
        plan, outputs = self._plan, len(self._sample)
        work = self._estimate()
        price = "at an unknown cost" if work.cost_usd is None else f"for about {figures.usd(work.cost_usd)}"
        ceiling = plan.settings.max_cost_usd
        limit = f"The ceiling is {figures.usd(ceiling)}." if ceiling else "There is no ceiling."
        words = f"The probes would make {counted(work.calls, 'call')}, {price}. {limit}"
        return self._audit(outputs=outputs, summary=words, estimate=work, length=self._length)

    def _estimate(self) -> Estimate:
        """A verdict costs what this judge's did in the run, or else what its length suggests."""
        plan, estimator = self._plan, Estimator(self._plan.settings)
        calls, costs = 0, []
        for variants, judge in itertools.product(variants_of(self._sample), plan.judges):
            for text in variants.texts.values():
                details = variants.sampled.trial.details
                answer = Shown(text, details.conversation, details.context)
                work = verdict(judge, variants.sampled.task, answer, plan.settings.judge_instructions)
                calls += work.calls
                costs.append(self._usd_per_verdict.get(judge, estimator.likely_usd(judge, work)))
        cost_usd = None if None in costs else round(sum(filter(None, costs)), 12)
        return Estimate(calls=calls, cost_usd=cost_usd, problems=readiness.problems(plan))

    def probe(self) -> Audit:
        with open_side_job(self._plan, self._home) as job:
            context = job.context
            context.progress.started(context.run_id)
            probing = Probing(context, variants_of(self._sample))
            job.run(probing.probe_all())
            cases = probing.cases
            results = probe_results(cases, self._pairs) if any(case.votes for case in cases) else []
            _store(context, results)
        audit = self._audit(
            outputs=len(cases),
            summary=summary(results) if results else "The judge could not be assessed, because no output was probed.",
            status=worst(result.status for result in results) if results else None,
            probes=results,
            length=self._length,
            cost_usd=job.cost_usd,
            stop_reason=context.stop.reason,
            warnings=[*_warnings(context, probing.problems, len(cases), len(self._sample)), *job.warnings],
        )
        return context.unless_interrupted(audit)


def _store(context: RunContext, results: Sequence[ProbeResult]) -> None:
    if results:
        context.write(audit_record(context.run_id, context.judging_id, results))
        with context.open_run() as store:
            ranked = rank(read_facts(store, context.run_id, context.judging_id))
        store_checklist(context, ranked)


def _warnings(context: RunContext, problems: Sequence[str], done: int, planned: int) -> Iterator[str]:
    if context.stop.reason:
        why = "The judge gave no valid verdict." if context.stop.reason == "judge" else context.stop.message
        yield f"Stopped early, after {done:,} of {counted(planned, 'output')}. {why}"
    if problems:
        yield f"The audit leaves out {counted(len(problems), 'text')} that got no valid verdict. {problems[0]}"
