import numpy as np

import worthit
from support.scored_runs import finished, scored_run
from worthit.warehouse.transfer import append


def test_an_inconclusive_report_points_to_a_plan_that_follows_its_options(cli, home):
    rng = np.random.default_rng(0)
    scores = {name: rng.binomial(5, 0.6, (12, 3)) / 5 for name in ("mine", "base")}
    append(home, "abc", finished(scored_run(scores, run="abc", costs={"mine": 0.05, "base": 0.01})))
    assert "worthit plan abc" in cli("report", "latest").words
    usual, finer = cli.json("plan", "abc"), cli.json("plan", "abc", "--detect", 0.02, "--power", 0.9)
    assert (usual["detect"], usual["power"], usual["isEnough"]) == (0.05, 0.8, False)
    assert finer["needed"]["tasks"] > 6 * usual["needed"]["tasks"] > 6 * 12
    text = cli("plan", "abc")
    assert worthit.plan().advice in text.words
    assert max(map(len, text.out.splitlines())) <= 80
    assert "power is 80, but must be a probability" in cli("plan", "abc", "--power", 80, code=2).err
