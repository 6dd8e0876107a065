"""The audit against people: writes their sheet, stores their labels, and holds the judges against them."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from worthit.flows.audit.items import read_items, read_to_label, require_labellable, values_of
from worthit.flows.audit.sheet import write_sheet
from worthit.flows.stored_report import conclude_again
from worthit.readers.labels import Score, is_sheet, marks_in, read_label_rows, scores_in, unscored
from worthit.readers.tables import Row
from worthit.report.audit import Audit
from worthit.report.audit.build import audit_record
from worthit.report.audit.people import against_labels, rank_judgings, which_judge
from worthit.spec.errors import InputError
from worthit.spec.figures import counted
from worthit.spec.pairs import TIE
from worthit.warehouse.facts import Facts, PeopleFacts
from worthit.warehouse.judge_agreement import read_people
from worthit.warehouse.lookup import find_judging, find_whole_run
from worthit.warehouse.people_labels import (
    SUBJECT_OF_A_LABEL,
    drawn_tasks,
    item_id,
    label_of,
    read_finished_trials,
    read_labels,
    read_questions,
    stale_judgings,
    write_labels,
)
from worthit.warehouse.read_facts import read_facts
from worthit.warehouse.records import LabelRecord
from worthit.warehouse.store import Store, open_history
from worthit.warehouse.tasks import read_paired_tasks, task_ids
from worthit.warehouse.transfer import append

_AGREEMENT = {
    "pass": "The judge agrees with these marks.",
    "warn": "These marks don't show that the judge can be trusted.",
    "fail": "The judge differs from these marks too often. Fix the rubrics, or try another judge.",
}


class PeopleAudit:
    """None of it calls a model."""

    def __init__(self, home: Path, run: str, judging: str | None) -> None:
        self._home = home
        with open_history(home) as store:
            self._run_id, self._judging_id = ids = find_judging(store, judging, find_whole_run(store, run))
            self._facts = facts = read_facts(store, *ids)
        require_labellable(self._run_id, facts.run["kind"])
        if facts.judging["status"] == "running":
            raise InputError(f"Run {self._run_id} is still being judged. Wait for it, or stop it.")
        names: dict[str, Any] = {"name": facts.run["name"], "judge_model": facts.judging["judge_model"]}
        self._audit = functools.partial(Audit, run_id=self._run_id, judging_id=self._judging_id, **names)

    def sheet(self, path: Path, outputs: int) -> Audit:
        """Of the next tasks that lack a mark: as many whole ones as it takes to have this many outputs or pairs."""
        with open_history(self._home) as store:
            stored, questions = read_to_label(store, self._run_id, self._judging_id)
            sizes = questions.group_by("task_id").agg(size=pl.struct("looks", "baseline_looks").n_unique())
            tasks = drawn_tasks(questions).filter(~pl.col("is_answered")).join(sizes, on="task_id").sort("number")
            tasks = tasks.filter(pl.col("size").cum_sum() - pl.col("size") < outputs)
            if tasks.is_empty():
                raise InputError(f"Every task of run {self._run_id} is labelled already, so no sheet was written.")
            items = read_items(store, stored, questions, tasks["number"].to_list())
        return self._audit(outputs=tasks["size"].sum(), summary=write_sheet(path, items))

    def load(self, path: Path, encoding: str | None, is_random: bool) -> Audit:
        """Stores the file's labels that are new, or none if any row is wrong."""
        rows, warnings = read_label_rows(path, encoding), list[str]()
        with open_history(self._home) as store:
            standing = read_labels(store, self._run_id)
            if is_sheet(rows):
                labels = self._of_a_sheet(path, rows, read_questions(store, self._run_id, self._judging_id, standing))
            else:
                labels, warnings = self._of_scores(store, path, rows, is_random)
        new, overruled = _new(labels, standing)
        if overruled:
            warnings.append(
                f"{counted(overruled, 'label')} in the file differed from a mark made on the page, or from a random"
                " sample's. The earlier ones stand."
            )
        if new:
            write_labels(self._home, self._run_id, new)
        return self.agreement(warnings)

    def agreement(self, warnings: Sequence[str] = ()) -> Audit:
        """With all of the run's labels, wherever they were made. It is stored as the probe `labels`."""
        with open_history(self._home) as store:
            people = read_people(store, self._run_id, self._judging_id)  # A file may just have added labels.
            found, stale = agreement_fields(store, self._facts, people), stale_judgings(store)
        if not (people and found):
            sheet = self._facts.command("audit", "--sheet", "marks.csv")
            raise InputError(
                f"No output that judging {self._judging_id} scored has a label. Label some in the web app, or on the"
                f" sheet that `{sheet}` writes."
            )
        result, _ = against_labels(people.votes)
        append(self._home, self._run_id, [audit_record(self._run_id, self._judging_id, [result])])
        conclude_again(self._home, {*stale, (self._run_id, self._judging_id)})
        words = _AGREEMENT[result.status]
        own: dict[str, Any] = {"status": result.status, "probes": [result], "warnings": warnings}
        return self._audit(outputs=result.cases, summary=words, **own, **found)

    def _of_a_sheet(self, path: Path, rows: Sequence[Row], questions: pl.DataFrame) -> list[LabelRecord]:
        known = {item_id(row): row for row in questions.iter_rows(named=True)}
        values: dict[str, Any] = {item: values_of(row) for item, row in known.items()}
        marks = marks_in(path, rows, values)
        return [label_of(self._run_id, known[item], values[item][mark], "sheet") for item, mark in marks.items()]

    def _of_scores(
        self, store: Store, path: Path, rows: Sequence[Row], is_random: bool
    ) -> tuple[list[LabelRecord], list[str]]:
        facts, run_id = self._facts, self._run_id
        scores = scores_in(path, rows, facts.kinds, task_ids(store, run_id), facts.run["repetitions"])
        trials = read_finished_trials(store, run_id)
        paired = set(read_paired_tasks(store, run_id, self._judging_id))
        # If the baseline has scores of its own, the others are no preferences, and each pair's two are compared.
        if any(it.subject == facts.baseline and it.task_id in paired and it.score != TIE for it in scores):
            paired = set()
        label = functools.partial(LabelRecord, run_id=run_id, source="file", is_random=is_random)
        labels, unused, shared = [], 0, 0
        for score in scores:
            own = _trials_of(score, trials)
            unused, shared = unused + (not own), shared + (len(own) > 1)
            rivals = trials.get((str(facts.baseline), score.task_id), {})
            for repetition, trial_id in own.items():
                if score.task_id not in paired:
                    labels.append(label(trial_id=trial_id, kind="score", value=score.score))
                elif (rival := rivals.get(repetition, trial_id)) != trial_id:
                    labels.append(
                        label(trial_id=trial_id, kind="preference", baseline_trial_id=rival, value=score.score)
                    )
        if not labels:
            raise InputError(f"{path.name}: none of its scores is about an output that this run has.")
        return labels, list(_warnings(unscored(rows), unused, shared, is_random))


def agreement_fields(store: Store, facts: Facts, people: PeopleFacts | None) -> dict[str, Any]:
    """What every audit shows of a run that has labels."""
    if not people or people.votes.is_empty():
        return {}
    judgings = rank_judgings(store, facts, people.votes, people.labels)
    return {"labels": against_labels(people.votes)[1], "judgings": judgings, "which_judge": which_judge(judgings)}


def _trials_of(score: Score, trials: dict[tuple[str, str], dict[int, str]]) -> dict[int, str]:
    own = trials.get((score.subject, score.task_id), {})
    return {repetition: id for repetition, id in own.items() if score.repetition in (None, repetition)}


def _new(labels: Sequence[LabelRecord], standing: pl.DataFrame) -> tuple[list[LabelRecord], int]:
    """Those to store, and how many differ from a label that they may not replace.

    Chosen labels would take just their own tasks out of a random sample, so they replace it whole or not at all.
    """
    known = standing.rows_by_key(SUBJECT_OF_A_LABEL, named=True, unique=True)
    given = {tuple(getattr(label, name) for name in SUBJECT_OF_A_LABEL): label for label in labels}
    is_whole = all(key in given for key, old in known.items() if old["source"] == "file" and old["is_random"])
    new, overruled = [], 0
    for key, label in given.items():
        old = known.get(key)
        if old and (old["source"] == "page" or _is_protected(old, label, is_whole=is_whole)):
            overruled += old["value"] != label.value
        elif not old or (old["value"], old["is_random"]) != (label.value, label.is_random):
            new.append(label)
    return new, overruled


def _is_protected(old: dict[str, Any], label: LabelRecord, *, is_whole: bool) -> bool:
    return old["is_random"] and not label.is_random and not (old["source"] == "file" and is_whole)


def _warnings(blank: int, unused: int, shared: int, is_random: bool) -> Iterator[str]:
    if blank and is_random:
        yield f"The file has {counted(blank, 'row')} without a score. Leaving out hard ones would bias the report."
    if unused:
        yield f"The run has no output for {counted(unused, 'score')} in the file. Those were left out."
    if shared:
        yield f"The file names no repetition for {counted(shared, 'score')}. Each was given to all of its repetitions."
    if not is_random:
        yield "These scores correct no figure of the report. If their tasks were drawn at random, add --random-sample."
