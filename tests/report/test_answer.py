"""Effects, the advice and costs at a volume, from stored rows to words."""

import dataclasses
import json
import re

import numpy as np
import pytest

from support.grids import BASELINE, large_grid
from support.scored_runs import finished, scored_run, store_of
from worthit.flows.stored_report import read_report
from worthit.report.plan.build import build_plan
from worthit.report.render.terminal import to_text
from worthit.spec.errors import InputError
from worthit.stages.rank import rank
from worthit.warehouse import records
from worthit.warehouse.lines import insert
from worthit.warehouse.read_facts import read_facts

FACTORS = {"model": ["small", "big"], "effort": ["low", "high"]}


def stored(means, costs=None, tasks=100, **options):
    """Each subject's scores wobble around its mean in a way of their own."""
    rng = np.random.default_rng(0)
    scores = {name: mean + rng.permutation(np.resize([0.02, -0.02], tasks))[:, None] for name, mean in means.items()}
    return finished(scored_run(scores, costs=costs, **options))


def report_of(*arguments, **options):
    return read_report(store_of(stored(*arguments, **options)), "run", "run")


def test_an_effect_is_averaged_over_the_other_factors_and_is_in_the_view():
    means = {"small+low": 0.5, "small+high": 0.5, "big+low": 0.7, "big+high": 0.72, "base": 0.1}
    costs = {"small+low": 0.01, "small+high": 0.04, "big+low": 0.09, "big+high": 0.27, "base": 5}
    store = store_of(stored(means, costs, factors=FACTORS))
    model, effort = read_report(store, "run", "run").effects
    assert (model.paired_delta, model.cost_ratio, model.latency_ratio) == pytest.approx((0.21, 7.2, 7.2))
    assert (model.combinations, model.tasks, model.reversals) == (2, 100, [])
    assert model.p_adjusted == pytest.approx(2 * model.p_value, abs=0)
    assert effort.sentence.startswith("Changing effort from low to high adds 0.01 (-0.02 to +0.04) and costs 3.10× as")

    rows = records.to_json(rank(read_facts(store, "run", "run")).effects)
    insert(store.connection, [records.ConclusionRecord(run_id="run", judging_id="run", kind="effects", rows=rows)])
    expected = model.model_dump(by_alias=False, exclude={"sentence", "missing_tasks"})
    assert store.row("from effects where factor = 'model'").items() >= expected.items()


def test_an_excluded_combination_does_not_confound_an_effect():
    means, costs = (
        {"small+low": 0.4, "small+high": 0.4, "big+low": 0.9},
        {"small+low": 1, "small+high": 2, "big+low": 50},
    )
    effort = report_of(means, costs, factors=FACTORS).effects[1]
    assert (effort.paired_delta, effort.verdict, effort.cost_ratio, effort.combinations) == (0, "equivalent", 2, 1)


def test_levels_that_share_no_combination_are_not_compared():
    effects = report_of({"small+low": 0.4, "big+high": 0.9}, factors=FACTORS).effects
    assert [(it.verdict, it.combinations) for it in effects] == [(None, 0)] * 2
    assert effects[0].sentence.endswith("can't be measured: they have no combination of the other factors in common.")


def test_a_clear_change_of_direction_is_a_warning():
    report = report_of({"small+low": 0.4, "small+high": 0.5, "big+low": 0.9, "big+high": 0.8}, factors=FACTORS)
    assert [len(it.reversals) for it in report.effects] == [0, 1]
    assert "effort from low to high raises the score with model small, but lowers it with big." in report.warnings[-1]


def test_a_plan_prices_what_is_still_open():
    store = store_of(stored({"base": 0.7, "mine": 0.7}, {"base": 0.01, "mine": 0.004}, tasks=40))
    data = json.loads(read_report(store, "run", "run").to_json())
    assert (data["cheapestGoodEnough"], [it["subject"] for it in data["stillOpen"]]) == (None, ["mine", "base"])
    found = build_plan(store, "run", "run", 0.05, 0.8).good_enough
    assert found.subject == "mine" and 72 <= found.needed.tasks <= 90
    assert found.needed.cost_usd == pytest.approx(0.014 * found.needed.tasks)


def test_a_volume_states_the_saving():
    report = report_of({"base": 0.7, "mine": 0.7}, {"base": 0.0231, "mine": 0.004})
    assert report.at_volume(100_000).volume_sentence == (
        "mine saves about $1,900 per 100,000 tasks compared with base. It costs about $400."
    )
    assert "$2,310.00" in str(report.at_volume(100_000)) and report.volume is None
    for bad in (0, 1.5, True, "many"):
        with pytest.raises(InputError, match="whole number of tasks"):
            report.at_volume(bad)


def test_a_cascades_escalations_are_counted_also_from_another_runs_calls():
    run = stored({"base": 0.7, "steps": 0.7}, tasks=4)
    attempts = [it for it in run if isinstance(it, records.AttemptRecord) and it.subject == "steps"]
    run = [
        dataclasses.replace(it, definition='{"pattern": "cascade"}')
        if isinstance(it, records.SubjectRecord) and it.subject == "steps"
        else it
        for it in run
    ]
    for number, (place, role) in enumerate(
        [(0, "sample"), (0, "escalate"), (1, "sample"), (2, "sample"), (3, "sample")]
    ):
        ids = {"call_id": str(number), "attempt_id": attempts[place].attempt_id, "trial_id": "of-the-source"}
        when = {"started_at": records.now(), "duration_ms": 1}
        run.append(records.CallRecord(run_id="source", **ids, kind="subject", role=role, **when))
    report = read_report(store_of(run), "run", "run")
    assert {it.subject: it.escalated_share for it in report.stats} == {"base": None, "steps": 0.25}
    assert "steps escalated 25% of its trials." in " ".join(str(report).split())


@pytest.mark.parametrize("width", [80, 100])
def test_24_long_names_leave_each_table_in_one_piece(width):
    report = read_report(store_of(large_grid()), "run", "run").at_volume(100_000)
    text = to_text(report._document(), width)
    assert max(map(len, text.splitlines())) <= width and "…" not in text
    assert len(re.findall("^subject ", text, re.MULTILINE)) == 5
    assert f"{BASELINE} " in text and len(report.effects) == 6
