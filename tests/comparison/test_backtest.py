import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from encexplorer import Encoding, TableEncoder, compare

ROWS, DAY = 240, pd.Timedelta("1D")
RATE = Encoding("recent_target", at="at", half_life="5D", smoothing=0)
COUNT = Encoding("recent_count", at="at", half_life="5D")


class Echo(RegressorMixin, BaseEstimator):
    """Predicts its input, and so shows the value that each scored row was given."""

    def fit(self, X, y):
        self.rows_ = X.index
        return self

    def predict(self, X):
        return X.iloc[:, 0]


def events(shuffled=True):
    random = np.random.default_rng(0)
    days = np.sort(random.integers(60, size=ROWS))
    days = random.permutation(days) if shuffled else days
    X = pd.DataFrame({"shop": random.choice(list("abc"), ROWS)})
    X["at"] = pd.Timestamp("2024-01-01") + days * DAY
    X["known"] = X["at"] + random.integers(4, size=ROWS) * DAY
    return X, pd.Series(random.normal(size=ROWS))


def by_hand(X, y, encoding, rows, lag=DAY):
    for row in rows:
        now, since = X["at"][row], X["known" if encoding is RATE else "at"]
        seen = (X["shop"] == X["shop"][row]) & (since + lag < now)
        weights = 0.5 ** ((now - X["at"][seen]) / (5 * DAY))
        yield np.average(y[seen], weights=weights) if encoding is RATE else weights.sum()


@pytest.mark.parametrize("encoding", [RATE, COUNT])
@pytest.mark.parametrize("more", [{}, {"max_rows": 120}])
def test_a_scored_row_sees_all_that_service_would_even_in_a_sample(encoding, more):
    X, y = events()
    result = compare(X, y, [encoding], model=Echo(), known_at=X["known"], lag="1D", **more)
    values = result.out_of_fold().dropna()
    assert result.settings["split"] == "forward"
    assert len(values) > 90
    np.testing.assert_allclose(values, list(by_hand(X, y, encoding, values.index)))


def test_an_encoder_with_a_history_is_kept_up_to_date_under_its_own_lag():
    X, y = events()
    encoder = TableEncoder({"shop": COUNT}, lag="3D", remainder="drop")
    contenders = {"alone": encoder, "within": make_pipeline(encoder, StandardScaler())}
    result = compare(X, y, contenders, model=Echo())
    values = result.out_of_fold("alone").dropna()
    np.testing.assert_allclose(values, list(by_hand(X, y, COUNT, values.index, 3 * DAY)))
    assert "cannot be kept up to date" in result.table.loc["within", "status"]


@pytest.mark.parametrize("says_when", [True, False])
def test_a_test_row_sees_the_earlier_test_outcomes_that_are_known_in_time(says_when):
    X, y = events(shuffled=False)
    later = X["at"] > "2024-02-15"
    test = X[later] if says_when else X[later].drop(columns="known")
    about = {"known_at": X["known"][~later], "lag": "1D", "test": (test, y[later])}
    result = compare(X[~later], y[~later], [RATE], model=Echo(), metric="mae", **about)
    if not says_when:
        X.loc[later, "known"] = pd.Timestamp("2030-01-01")
    errors = y[later] - list(by_hand(X, y, RATE, X.index[later]))
    assert result.table["test_score"].iloc[0] == pytest.approx(errors.abs().mean())


@pytest.mark.parametrize("cv", [None, TimeSeriesSplit(3)])
def test_a_forward_fold_trains_on_just_the_outcomes_known_at_its_start(cv):
    X, y = events(shuffled=False)
    folds = []

    def scorer(pipeline, rows, _):
        folds.append((pipeline[-1].rows_, rows["at"].min()))
        return 0

    about = {"times": X["at"], "known_at": X["known"], "lag": "1D"}
    compare(X, y, ["label"], model=Echo(), cv=cv, scoring=scorer, **about)
    scored = [fold for fold in folds if fold[1] > X["at"].min()]  # The others are training scores.
    assert len(scored) == (3 if cv else 5)
    for trained, start in scored:
        assert list(trained) == list(X.index[X["known"] + DAY < start])


def test_a_history_is_not_scored_on_shuffled_folds():
    X, y = events()
    status = compare(X, y, [COUNT, "label"], model=Echo(), cv=KFold(3)).table["status"]
    assert status["label"] == "ok"
    assert "only on later rows" in status[str(COUNT)]


def test_with_times_the_usual_contenders_hold_no_count():
    X, y = events()
    names = compare(X, y, model="linear", times=X["at"], folds=2).table.index
    assert "frequency" in names
    assert "count" not in names
