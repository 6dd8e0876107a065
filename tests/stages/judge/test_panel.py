import pytest

from support.benchmarks import PRICE, stat, tasks, write_benchmark
from support.provider import verdict


def test_each_judge_votes_a_criterion_gets_the_mean_and_the_report_gives_their_agreement(cli, provider):
    votes = {"a": "0100000010", "b": "1110010000"}

    def script(request):
        if not request.schema:
            return "An answer."
        first = 5 * ("Question 1" in request.text)
        return verdict(*(mark == "1" for mark in votes[request.model][first : first + 5]))

    provider.script = script
    judges = ["openai/a", "openai/b"]
    models = {model: {"price": PRICE} for model in judges}
    report = cli.json("run", write_benchmark(judge_model=judges, models=models, tasks=tasks(2, criteria=5)))
    assert stat(report, "single-generator")["mean"] == pytest.approx(0.3)
    # The alpha is what the package krippendorff 0.9.0 gives.
    assert report["judgeAgreement"] == {"items": 10, "rate": 0.6, "alpha": pytest.approx(0.0952380952)}
    means = "select list(met order by task_id, criterion) from criterion_scores join trials using (trial_id)"
    assert cli.value(means) == [0.5, 1, 0.5, 0, 0, 0.5, 0, 0, 0.5, 0]
    assert "agree on 60% of 10 criteria. Krippendorff's alpha is 0.10." in cli("report", "--full").words
