"""Generated runs of every kind, whose reports must not contradict their decision or a verdict."""

import json
import re

import numpy as np
import pytest

from support.scored_runs import REJECTED, finished, scored_run, store_of
from worthit.flows.stored_report import conclusions
from worthit.report.build import build_report
from worthit.report.history.runs import read_runs
from worthit.stages.checklist import checklist
from worthit.stages.rank import rank
from worthit.warehouse.lines import insert
from worthit.warehouse.read_facts import read_facts

NAME = r"(base|alpha|beta|gamma)"
KINDS = ["sweep", "sweep", "sweep", "import", "study", "arena"]


def generated(seed):
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    kind = KINDS[seed % len(KINDS)]
    names = ["base", "alpha", "beta", "gamma"][: 2 if kind == "arena" else pick(2, 2, 3, 4)]
    tasks, runs = pick((6, 3), (12, 3), (40, 1), (40, 2), (160, 1), (160, 1), (300, 1))
    level, noise = pick(0.3, 0.6, 0.95), pick(0, 0.02, 0.02, 0.25)
    scores = {}
    for name in names:
        own = level + pick(0, 0, 0, 0.03, -0.03, 0.15, -0.15, 0.4, -0.4) + rng.normal(0, noise, (tasks, runs))
        own[::8] += pick(0, 0, 0, 0, -0.2, -0.9, 0.3)
        scores[name] = own.clip(0, 1).astype(object)
        if rng.random() < 0.1 and kind != "arena":
            scores[name][:: pick(4, 30)] = pick(None, REJECTED)
    run = scored_run(
        scores,
        kind=kind,
        baseline=None if kind in ("sweep", "import") and rng.random() < 0.1 else "base",
        categories=pick(["all"], ["rare", *["usual"] * 7]),
        costs={name: pick(0.001, 0.01, 0.01, 0.05, 0.05, 0, None) for name in names},
        controls=[("alpha", "beta")] * (kind == "sweep" and len(names) > 2 and rng.random() < 0.5),
        columns=[
            {"tier": "gold" if n % 8 == 0 else "free", "thread_id": n // 2 if seed % 5 else n} for n in range(tasks)
        ]
        * (rng.random() < 0.4),
        slices=["tier"],
        until_clear=kind in ("sweep", "study") and rng.random() < 0.25,
    )
    return run if rng.random() < 0.05 else finished(run)


def assert_consistent(seed):
    store = store_of(generated(seed))
    checked = checklist(rank(read_facts(store, "run", "run")))
    report = build_report(checked).at_volume(1000)
    decision, rows = report.decision, {row.subject: row for row in report.rankings["overall"]}
    text = " ".join(f"{report} {report._text(full=True)}".split())
    answer = " ".join(filter(None, [report.choice, report.headline]))

    def named(pattern, words=text):
        return set(re.findall(pattern.replace("NAME", NAME), words))

    def having(**values):
        return {name for name, row in rows.items() if all(getattr(row, key) == it for key, it in values.items())}

    chosen = {decision.subject} - {None}
    assert (decision.action == "undecided") == (not chosen)
    assert named("Use NAME") == (chosen if decision.action == "use" else set())
    assert named("Keep NAME") == (chosen if decision.action == "keep" else set())
    assert named("(?:A real gain|Worth it|and cheaper): NAME") | named("NAME saves") <= chosen
    assert not chosen & named("(?:Not worth it|Not good enough|but worse|Not shown to be worth it): NAME")
    assert named("NAME beat base") <= having(verdict="better")
    assert named("NAME was equivalent to base") <= having(verdict="equivalent")
    assert named("NAME was worse than base") | named("Cheaper but worse: NAME") <= having(verdict="worse")
    assert not named("As good and cheaper: NAME") & having(verdict="worse")
    assert not named("NAME was not shown to beat base") & having(verdict="better")
    assert not (re.search("no [a-z ]+ was shown to beat|every [a-z ]+ was", text) and having(verdict="better"))
    for direction, opposite in (("higher", "worse"), ("lower", "better")):
        assert named(f"NAME scores {direction} on") <= having(on_these_tasks=direction) - having(verdict=opposite)
    still_open = {it.subject for it in decision.still_open} | named("NAME (?:may be good enough|would save)")
    assert not still_open & {*decision.ruled_out, *chosen}
    assert not {*decision.good_enough} & {*decision.ruled_out}
    assert decision.action != "use" or decision.subject not in decision.ruled_out
    assert decision.action != "use" or "No decision yet" not in text
    assert not chosen or (report.checklist.publishable and report.status != "running")
    assert {it.subject for it in [report.cheapest_good_enough] if it} <= chosen
    assert all(-1 <= row.ci_low <= row.ci_high <= 1 for row in rows.values() if row.ci_low is not None)
    if re.search(r"× its cost(?! \()|(?:less|more|the) money", answer):
        assert rows[decision.challenger].cost_ratio is not None
    if report.kind != "arena":
        assert len(re.findall(r"\.(?: |$)", answer)) <= 3
    assert all(weak.slice in answer for weak in decision.weaknesses if weak.subject == decision.subject)

    insert(store.connection, conclusions(checked))
    stored, [listed] = store.row("from decisions"), read_runs(store)
    assert (stored["action"], stored["subject"]) == (
        decision.action,
        json.loads(report.to_json())["decision"]["subject"],
    )
    assert (listed.choice, listed.headline) == (report.choice, report.headline)
    verdicts = store.frame("select subject, verdict from verdicts where family = 'overall'").rows()
    assert all(rows[name].verdict == verdict for name, verdict in verdicts if name in rows)
    return decision.reason


@pytest.mark.parametrize("seed", range(12))
def test_no_sentence_contradicts_the_decision_or_a_verdict(seed):
    assert_consistent(seed)


@pytest.mark.slow
def test_nor_does_any_in_many_more_runs():
    assert len({assert_consistent(seed) for seed in range(12, 100)}) >= 10
