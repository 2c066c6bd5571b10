"""Reading a count or an amount with its exposure."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_tweedie_deviance

from encexplorer.core.rates import suggested_rate_task
from encexplorer.core.target import exposed_weights, read_target
from encexplorer.errors import EncexplorerError, EncexplorerWarning


def test_an_exposure_implies_poisson_and_the_values_are_rates():
    target = read_target([0, 1, 1.5], exposure=[1, 49, 0.5])
    assert (target.task, target.power) == ("poisson", 1)
    assert target.values.tolist() == [0, 1 / 49, 3]
    assert target.take(np.array([2, 1])).totals.tolist() == [1.5, 1]


@pytest.mark.parametrize(
    ("task", "power"),
    [("poisson", 1), ("tweedie", 1.5), ("tweedie(power=1.2)", 1.2), ("tweedie(power=2)", 2)],
)
def test_the_deviance_is_scikit_learns(task, power):
    totals, exposure = np.array([0.5 * (power == 2), 1, 7]), np.array([0.3, 2, 1])
    target = read_target(totals, read_target(totals, task).full_task, exposure=exposure)
    expected = mean_tweedie_deviance(totals, 1.7 * exposure, power=power)
    assert target.deviance(1.7).mean() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("y", "task", "exposure", "message"),
    [
        ([0, -1, 2], "poisson", None, "negative.* 1 of 3 rows: in row 1"),
        ([0, 1, 2], None, [1, 1, -1], "exposure is negative.*in row 2"),
        ([0, 1, 2], None, [1, None, 1], "exposure is blank.*in row 1"),
        ([0, 1, 2], None, [0, 0, 0.5], "exposure of 0 in 1 of 3 rows: in row 1"),
        ([0, 1, 2], "tweedie(power=2)", None, "positive amounts.*in row 0"),
        ([0, 1, 2], "tweedie(power=1)", None, "above 1 and at most 2"),
        ([0, 1, 2], "regression", [1, 1, 1], "poisson or tweedie"),
        ([0, 0, 0], None, [1, 2, 3], "nothing to predict"),
    ],
)
def test_bad_input_is_refused_with_its_rows(y, task, exposure, message):
    with pytest.raises(EncexplorerError, match=message):
        read_target(y, task, exposure=exposure)


def test_rows_without_exposure_weigh_nothing_and_are_counted():
    target = read_target([0, 0, 2], exposure=[0, 1, 1])
    with pytest.warns(EncexplorerWarning, match="1 of 3 rows have no exposure"):
        assert exposed_weights(target, None).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([0] * 90 + [1] * 8 + [2, 4], "poisson"),
        ([0] * 90 + [200, 353.5, 1800] * 3, "tweedie"),
        ([0, 1, 2] * 30, None),
        ([0] * 90 + [1] * 10, None),
        (range(100), None),
    ],
)
def test_which_columns_look_like_counts_or_amounts(values, task):
    assert suggested_rate_task(pd.Series(values)) == task
