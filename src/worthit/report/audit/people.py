"""How far a judge agrees with people's labels, and which of a run's judgings agrees best."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from worthit.report.audit import Disagreement, JudgingAgreement, Labels, ProbeResult
from worthit.report.audit.build import probe_result
from worthit.report.run.scorecard import alpha_in_words
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.stages.rank.table import group_numbers
from worthit.stats.fixed import fixed_test
from worthit.stats.label_agreement import ERROR, LABELS, error_rate, label_alpha, label_status, mean_agreement
from worthit.stats.levels import EQUAL_WITHIN
from worthit.stats.sample import Sample
from worthit.warehouse.facts import Facts
from worthit.warehouse.judge_agreement import read_labelled_votes, read_usd_per_output
from worthit.warehouse.judgings import judging_rows
from worthit.warehouse.people_labels import SUBJECT_OF_A_LABEL, item_id
from worthit.warehouse.store import Store

_LEAST_OVERLAP = 0.5
"""A judging that has fewer of the labelled outputs would leave too few that all have."""


def against_labels(votes: pl.DataFrame) -> tuple[ProbeResult, Labels]:
    """`votes` are from `read_labelled_votes`. In a panel, each judge is held against the person."""
    rate, alpha, items = error_rate(votes), label_alpha(votes), votes.select(SUBJECT_OF_A_LABEL).n_unique()
    differing = votes.filter(ERROR > EQUAL_WITHIN).sort(ERROR, descending=True, maintain_order=True)
    disagreements = list(map(_disagreement, differing.iter_rows(named=True)))
    labels = Labels(items=items, agreement=mean_agreement(votes), alpha=alpha, disagreements=disagreements)
    finding = f"The judge agrees with {figures.percent(labels.agreement)} of {counted(items, 'mark')}."
    if (votes["kind"] != "preference").all():
        lenient = sum(disagreement.met for disagreement in disagreements)
        finding += (
            f" It was more lenient in {counted(lenient, 'vote')}, and stricter in {len(disagreements) - lenient:,}."
        )
    finding += f" Krippendorff's alpha is {alpha_in_words(alpha)}."
    status, reason = label_status(votes)
    return probe_result(LABELS, rate, " ".join(filter(None, [finding, reason])), status, "label more tasks"), labels


def _disagreement(row: dict[str, Any]) -> Disagreement:
    item = f"{row['subject']} on {row['task_id']}" if row["kind"] == "score" else item_id(row)
    about = {"score": "The whole score", "preference": "Is better than the baseline's"}.get(row["kind"], row["text"])
    return Disagreement(**(row | {"item": item, "criterion": about, "met": row["vote"] > row["mark"]}))


def rank_judgings(store: Store, facts: Facts, own: pl.DataFrame, labels: pl.DataFrame) -> list[JudgingAgreement]:
    """Those that decided what the audited one did, on the labels that all of them have. The best comes first."""
    run_id, common = facts.run["run_id"], own.select(SUBJECT_OF_A_LABEL).unique()
    judgings = {row["judging_id"]: row for row in judging_rows(store, run_id) if row["status"] != "running"}
    votes, wanted = {}, common.height * _LEAST_OVERLAP
    for id in judgings:
        found = read_labelled_votes(store, run_id, id, labels)
        if (shared := _among(common, found)).height >= wanted:
            votes[id], common = found, shared
    votes = {id: _among(found, common) for id, found in votes.items()}
    order = sorted(votes, key=lambda id: -mean_agreement(votes[id]))
    beaten, costs = _beaten(facts, {id: votes[id] for id in order}), read_usd_per_output(store, run_id)
    return [
        JudgingAgreement(
            **judgings[id],
            items=common.height,
            agreement=mean_agreement(votes[id]),
            alpha=label_alpha(votes[id]),
            usd_per_output=costs.get(id, None if judgings[id]["kind"] == "import" else 0),
            is_shown_worse=id in beaten,
        )
        for id in order
    ]


def _among(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return rows.join(others, on=SUBJECT_OF_A_LABEL, how="semi", nulls_equal=True)


def _beaten(facts: Facts, votes: Mapping[str, pl.DataFrame]) -> set[str]:
    """By the test that compares subjects. The best is picked by the same labels, so all pairs share the error rate."""
    by_task = {id: own.group_by("task_id").agg(1 - ERROR.mean()).sort("task_id") for id, own in votes.items()}
    pairs = list(itertools.combinations(by_task, 2))
    if not pairs:
        return set()
    task_ids = by_task[pairs[0][0]]["task_id"].to_list()
    groups = group_numbers(task_ids, {id: facts.groups.get(id, id) for id in task_ids}, None)
    means = {id: np.asarray(own.drop("task_id")) for id, own in by_task.items()}
    outcomes = fixed_test([Sample.of_scores(means[lower], means[higher], groups) for higher, lower in pairs], 0)
    return {lower for (_, lower), outcome in zip(pairs, outcomes, strict=True) if outcome.verdict == "worse"}


def which_judge(ranked: Sequence[JudgingAgreement]) -> str | None:
    if len(ranked) < 2:
        return None
    best, *rivals = [row for row in ranked if not row.is_shown_worse] or ranked
    if not rivals:
        return f"{best._name} agrees best with people, and that is not chance."
    names = figures.listed([row._name for row in (best, *rivals)])
    words = f"These labels don't show which of {names} agrees best with people."
    costs = sorted((row.usd_per_output, row._name) for row in (best, *rivals) if row.usd_per_output is not None)
    if len(costs) > len(rivals) and costs[0][0] < costs[1][0]:
        words += f" Of those, {costs[0][1]} costs least."
    return words
