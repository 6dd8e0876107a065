"""Each check's pass, warning and failure, at its threshold."""

import dataclasses

import pytest

from support.people import judged_run
from support.scored_runs import MISSING, scored_run, store_of
from worthit.stages.checklist.audit import audit
from worthit.stages.checklist.finding import run_checks
from worthit.stages.checklist.sweep import SWEEP_CHECKS
from worthit.stages.rank import rank
from worthit.warehouse import records
from worthit.warehouse.read_facts import read_facts


def flat(score=0.5, tasks=10, runs=3):
    return [[score] * runs for _ in range(tasks)]


def with_first(count, value):
    """Of 30 trials, and so of the run's 60."""
    return [[value if 3 * task + run < count else 0.5 for run in range(3)] for task in range(10)]


def changed(run, kind, count, /, **fields):
    chosen = [id(it) for it in run if isinstance(it, kind)][:count]
    return [dataclasses.replace(it, **fields) if id(it) in chosen else it for it in run]


def usual(mine=None, base=None, **options):
    return scored_run({"mine": mine or flat(), "base": base or flat()}, **options)


def sized(tasks, runs):
    return usual(flat(tasks=tasks, runs=runs), flat(tasks=tasks, runs=runs))


def limited(count, limiter):
    return changed(usual(), records.AttemptRecord, count, limiter=limiter)


def judged_by(judge):
    run = changed(usual(), records.SubjectRecord, 1, model="openai/worker")
    return changed(run, records.JudgingRecord, 1, judge_models=[judge])


def by_position(count):
    """Of 40 pairs."""
    outputs = {"base": [["Old"]] * 40, "mine": [["New"]] * 40}
    run = changed(
        judged_run(outputs, lambda mine, theirs: 0.5, is_pairwise=True), records.JudgingRecord, 1, is_pairwise=True
    )
    judged = [it for it in run if isinstance(it, records.GradingRecord) and it.votes[0].judge_model]
    for grading in judged[:count]:
        grading.votes = [dataclasses.replace(vote, value=float(vote.criterion == "p1")) for vote in grading.votes]
    return run


def paid(cost_usd):
    call = {"kind": "subject", "role": "answer", "started_at": records.now(), "duration_ms": 1}
    return [*usual(), records.CallRecord(run_id="run", cost_usd=cost_usd, **call)]


def concluded(kind, *rows):
    return [*usual(), records.ConclusionRecord(run_id="run", judging_id="run", kind=kind, rows=records.to_json(rows))]


def controlled(cost):
    scores = dict.fromkeys(["mine", "control", "base"], flat())
    return scored_run(scores, controls=[("mine", "control")], costs={"mine": 1, "control": cost, "base": 1})


def audited(*statuses):
    return concluded("audits", *({"probe": f"p{n}", "status": it} for n, it in enumerate(statuses)))


def unread(mine, base):
    """So many of each subject's 100 outputs."""
    run = sized(100, 1)
    gradings = [it for it in run if isinstance(it, records.GradingRecord)]
    for number, grading in enumerate(gradings):
        grading.votes = [records.Vote("k1", None, False, "", number % 100 >= (mine, base)[number // 100])]
    return [dataclasses.replace(it, output="Hm.") if isinstance(it, records.AttemptRecord) else it for it in run]


CASES = [
    ("repetitions", "pass", usual()),
    ("repetitions", "warn", sized(10, 2)),
    ("repetitions", "warn", sized(30, 1)),
    ("repetitions", "fail", sized(29, 1)),
    ("repetitions", "fail", usual([[1, MISSING, MISSING]] * 10)),
    ("complete", "pass", usual()),
    ("complete", "warn", usual(with_first(1, MISSING))),
    ("complete", "fail", usual(flat(MISSING))),
    ("judged", "pass", usual()),
    ("judged", "warn", usual(with_first(3, None))),
    ("judged", "fail", usual(with_first(4, None))),
    ("limiter", "pass", usual()),
    ("limiter", "warn", limited(3, "cut_off")),
    ("limiter", "fail", limited(4, "timeout")),
    ("errors", "pass", changed(limited(1, "timeout"), records.AttemptRecord, 1, status="failed")),
    ("errors", "warn", changed(usual(), records.AttemptRecord, 30, status="failed")),
    ("baseline", "pass", usual()),
    ("baseline", "warn", usual(baseline=None)),
    ("distinct-judge", "pass", judged_by("openai/judge")),
    ("distinct-judge", "warn", judged_by("openai/worker")),
    ("distinct-judge", "warn", judged_by("openrouter/openai/worker")),
    ("priced", "pass", paid(0)),
    ("priced", "warn", paid(None)),
    ("readable", None, usual()),
    ("readable", "pass", unread(0, 0)),
    ("readable", "pass", unread(5, 5)),
    ("readable", "pass", unread(2, 0)),
    ("readable", "warn", unread(6, 5)),
    ("readable", "warn", unread(0, 3)),
    ("headroom", "pass", usual(flat(1), flat(0.94))),
    ("headroom", "pass", usual(flat(0.06), flat(0))),
    ("headroom", "warn", usual(base=flat(0.95))),
    ("headroom", "warn", usual(flat(0.05), flat(0))),
    ("data-quality", "pass", concluded("validations", {"expectation": "a", "success": True})),
    ("data-quality", "warn", usual()),
    ("data-quality", "fail", concluded("validations", {"expectation": "a", "success": False})),
    ("model-size", None, judged_by("openai/judge")),
    ("model-size", "warn", judged_by("local/google/flan-t5-base")),
    ("model-size", "warn", changed(usual(), records.SubjectRecord, 1, model="local/tiny")),
    ("metered", None, usual()),
    ("metered", "pass", changed(usual(), records.SubjectRecord, 1, kind="command")),
    ("equal-cost", None, usual()),
    ("equal-cost", "pass", controlled(0.8)),
    ("equal-cost", "pass", controlled(1.25)),
    ("equal-cost", "warn", controlled(0.79)),
    ("equal-cost", "warn", controlled(1.26)),
    ("equal-cost", "warn", controlled(None)),
    ("orders", None, usual()),
    ("orders", "pass", by_position(12)),
    ("orders", "warn", by_position(13)),
    ("orders", "warn", by_position(35)),
    ("orders", "fail", by_position(36)),
    ("audit", None, usual()),
    ("audit", "pass", audited("pass", "pass")),
    ("audit", "warn", audited("pass", "warn")),
    ("audit", "fail", audited("fail", "warn")),
]


@pytest.fixture(scope="module")
def store():
    """All cases at once, each as the run of its number."""

    def renamed(record, run):
        return dataclasses.replace(record, **{it: run for it in ("run_id", "judging_id") if getattr(record, it, None)})

    return store_of(*([renamed(it, str(n)) for it in run] for n, (*_, run) in enumerate(CASES)))


@pytest.mark.parametrize("number", range(len(CASES)), ids=[f"{id}-{status}" for id, status, _ in CASES])
def test_a_check_has_its_status(store, number):
    id, status, _ = CASES[number]
    facts = read_facts(store, str(number), str(number))
    finding = audit(rank(facts)) if id == "audit" else run_checks(SWEEP_CHECKS, facts).get(id)
    assert (finding and finding.status) == status
    assert status not in ("warn", "fail") or finding.remedy


def test_no_check_lacks_a_case():
    assert {id for id, *_ in CASES} == {*SWEEP_CHECKS, "audit"}
