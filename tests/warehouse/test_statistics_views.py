"""The statistics that live in SQL, against numpy."""

import numpy as np
import pytest

from support.scored_runs import MISSING, scored_run, store_of


def row_of(store, view, subject="mine", bucket="overall"):
    return store.row(f"from {view} where subject = $subject and bucket = $bucket", subject=subject, bucket=bucket)


@pytest.mark.parametrize("seed", range(3))
def test_means_spreads_and_deltas_are_numpys_over_the_scored_trials(seed):
    rng = np.random.default_rng(seed)
    scores = {name: np.where(rng.random((9, 3)) < 0.15, np.nan, rng.random((9, 3))) for name in ("mine", "base")}
    stored = {name: np.where(np.isnan(it), None, it) for name, it in scores.items()}
    store = store_of(scored_run(stored, categories=["a", "b"]))
    for bucket, tasks in {"overall": slice(None), "a": slice(0, None, 2), "b": slice(1, None, 2)}.items():
        mine, base = scores["mine"][tasks], scores["base"][tasks]
        stats = row_of(store, "bucket_stats", bucket=bucket)
        assert stats["mean"] == pytest.approx(np.nanmean(mine))
        assert stats["stddev"] == pytest.approx(np.nanstd(mine, ddof=1))
        assert stats["repetition_stddev"] == pytest.approx(np.nanmean(mine, axis=0).std(ddof=1))
        assert stats["pass_rate"] == pytest.approx((mine[~np.isnan(mine)] >= 0.5).mean())
        delta = row_of(store, "rankings", bucket=bucket)["delta_vs_baseline"]
        assert delta == pytest.approx(np.nanmean(mine) - np.nanmean(base))


@pytest.mark.parametrize(("factor", "is_credible"), [(1.001, True), (-1.001, True), (0.999, False), (1, False)])
def test_credible_starts_beyond_two_standard_errors(factor, is_credible):
    mine, base = np.array([[0.4, 0.6], [0.5, 0.5]]), np.array([[0.3, 0.7], [0.55, 0.45]])
    threshold = 2 * np.sqrt(mine.var(ddof=1) / 4 + base.var(ddof=1) / 4)
    store = store_of(scored_run({"mine": mine + factor * threshold, "base": base}))
    assert row_of(store, "rankings")["credible"] is is_credible


def test_one_repetition_is_never_credible_and_has_no_spread_between_repetitions():
    store = store_of(scored_run({"mine": [[1]] * 20, "base": [[0]] * 20}))
    assert row_of(store, "rankings")["credible"] is False
    assert row_of(store, "bucket_stats")["repetition_stddev"] is None


def test_rounding_noise_is_no_delta_and_not_credible():
    row = row_of(store_of(scored_run({"mine": [[0.1 + 0.2] * 2] * 2, "base": [[0.3] * 2] * 2})), "rankings")
    assert (row["delta_vs_baseline"], row["credible"]) == (0, False)


def test_there_is_no_delta_without_a_baseline():
    row = row_of(store_of(scored_run({"mine": [[1, 1]], "other": [[0, 0]]})), "rankings")
    assert (row["mean"], row["delta_vs_baseline"], row["credible"]) == (1, None, False)


def test_a_missing_trial_drops_its_block_for_all_but_a_null_score_only_itself():
    store = store_of(scored_run({"mine": [[1, 0], [0.5, 0.6]], "base": [[1, MISSING], [None, 1]]}))
    assert row_of(store, "bucket_stats")["mean"] == pytest.approx(0.7)
    assert [row_of(store, "bucket_stats", "base")[it] for it in ("trials", "scored_trials")] == [3, 2]
