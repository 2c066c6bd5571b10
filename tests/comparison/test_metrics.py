import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as oracle

from encexplorer import EncexplorerError
from encexplorer.comparison.intervals import corrected_interval, paired_interval
from encexplorer.comparison.metrics import METRICS, find_metric
from encexplorer.core.observations import read_observations

RANDOM = np.random.default_rng(0)
ROWS = 300
WEIGHTS = pytest.mark.parametrize("weights", [None, RANDOM.integers(0, 4, ROWS) / 2])


def score(name, y, predictions, weights=None):
    return METRICS[name].score(read_observations(len(y), y, sample_weight=weights), predictions)


@WEIGHTS
def test_binary_metrics_match_scikit_learn_with_tied_predictions(weights):
    y = RANDOM.integers(2, size=ROWS)
    p = (0.1 + 0.2 * y + 0.6 * RANDOM.random(ROWS)).round(1)
    given = {"sample_weight": weights}
    false_rate, true_rate, _ = oracle.roc_curve(y, p, **given)
    expected = {
        "auc": oracle.roc_auc_score(y, p, **given),
        "log_loss": oracle.log_loss(y, p, **given),
        "average_precision": oracle.average_precision_score(y, p, **given),
        "ks": (true_rate - false_rate).max(),
        "accuracy": oracle.accuracy_score(y, p > 0.5, **given),
    }
    assert {name: score(name, y, p, weights) for name in expected} == pytest.approx(expected)


@WEIGHTS
def test_multiclass_metrics_match_scikit_learn(weights):
    y = RANDOM.choice(3, ROWS, p=[0.6, 0.3, 0.1])
    p = RANDOM.random((ROWS, 3)) + 0.3 * np.eye(3)[y]
    p /= p.sum(axis=1, keepdims=True)
    given = {"sample_weight": weights}
    expected = {
        "auc": oracle.roc_auc_score(y, p, multi_class="ovr", **given),
        "log_loss": oracle.log_loss(y, p, **given),
        "average_precision": oracle.average_precision_score(np.eye(3)[y], p, **given),
        "accuracy": oracle.accuracy_score(y, p.argmax(axis=1), **given),
    }
    assert {name: score(name, y, p, weights) for name in expected} == pytest.approx(expected)


@WEIGHTS
def test_regression_metrics_match_scikit_learn(weights):
    y = RANDOM.normal(size=ROWS)
    p = y + RANDOM.normal(0.3, 0.5, ROWS)
    expected = {
        "r2": oracle.r2_score(y, p, sample_weight=weights),
        "rmse": oracle.root_mean_squared_error(y, p, sample_weight=weights),
        "mae": oracle.mean_absolute_error(y, p, sample_weight=weights),
    }
    assert {name: score(name, y, p, weights) for name in expected} == pytest.approx(expected)


def test_ks_is_scipys_statistic_and_gives_no_credit_for_a_backward_ranking():
    y = RANDOM.integers(2, size=ROWS)
    p = RANDOM.random(ROWS) + y / 2
    assert score("ks", y, p) == pytest.approx(stats.ks_2samp(p[y == 1], p[y == 0]).statistic)
    assert score("ks", y, 1.0 - y) == 0


def test_auc_refuses_rows_whose_events_weigh_nothing():
    with pytest.raises(EncexplorerError, match=r"AUC is undefined.*one class"):
        score("auc", [0, 0, 1], np.array([0.1, 0.2, 0.3]), [1, 1, 0])


def test_a_metric_must_suit_the_task():
    assert [find_metric(None, task).name for task in ("binary", "regression")] == ["auc", "r2"]
    with pytest.raises(EncexplorerError, match=r"RMSE does not score a binary target\. Use 'auc'"):
        find_metric("rmse", "binary")


def test_the_corrected_interval_by_hand():
    # Variance 2.5; √((1/5 + 1/4) × 2.5) = 1.06066; t(0.975, 4) = 2.77645.
    interval = corrected_interval([1, 2, 3, 4, 5], held_out_ratio=1 / 4)
    assert (interval.low, interval.high) == pytest.approx((3 - 2.94487, 3 + 2.94487), abs=1e-4)


def test_the_correction_ties_what_a_plain_paired_test_would_separate():
    first, second = np.array([0.81, 0.72, 0.93, 0.64, 0.76]), np.array([0.8, 0.7, 0.9, 0.6, 0.7])
    assert stats.ttest_rel(first, second).pvalue < 0.05
    assert paired_interval(first, second, 1 / 4).holds_zero
    assert not paired_interval(second + 0.01, second, 1 / 4).holds_zero
    assert paired_interval(second + 1e-15, second, 1 / 4).holds_zero
