"""Agreement with other libraries, on real samples."""

from pathlib import Path

import category_encoders as ce
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import decomposition, feature_extraction, preprocessing
from sklearn.model_selection import KFold

from encexplorer import Encoding
from tests.encoders.helpers import assert_close, served, table, trained

SAMPLES = Path(__file__).parents[2] / "sample_datasets"
CREDIT = pd.read_csv(SAMPLES / "german_credit.csv")
HOUSES = pd.read_csv(SAMPLES / "ames_housing.csv.gz")
RODENTS = pd.read_csv(SAMPLES / "portal_rodents.csv")

PURPOSE, BAD = CREDIT["purpose"], (CREDIT["credit"] == "bad").astype(int)
# Without single-row levels, for which category_encoders has rules of its own.
HOUSES = HOUSES[HOUSES.groupby("Neighborhood")["Neighborhood"].transform("size") > 1]
HOUSES = HOUSES.reset_index(drop=True)
AREA, PRICE = HOUSES["Neighborhood"], HOUSES["Sale_Price"] / 1000
PLOT, SPECIES = RODENTS["plot_type"], RODENTS["species_name"]
BINARY, REGRESSION, MULTICLASS = (PURPOSE, BAD), (AREA, PRICE), (PLOT, SPECIES)

# category_encoders numbers levels as they first appear, so it is given them sorted.
SORTED = pd.Series(sorted(PURPOSE))


@pytest.mark.parametrize(
    ("encoding", "peer"),
    [
        ("label", preprocessing.OrdinalEncoder()),
        ("ordinal", preprocessing.OrdinalEncoder()),
        ("one_hot", preprocessing.OneHotEncoder(sparse_output=False)),
        (
            Encoding("one_hot", drop_first=True),
            preprocessing.OneHotEncoder(sparse_output=False, drop="first"),
        ),
        (
            Encoding("one_hot", max_levels=4),
            preprocessing.OneHotEncoder(sparse_output=False, max_categories=4),
        ),
        ("thermometer", ce.RankHotEncoder()),
        ("binary", ce.BinaryEncoder()),
        ("base_n", ce.BaseNEncoder(base=3)),
        ("gray", ce.GrayEncoder()),
        ("hashing", ce.HashingEncoder(max_process=1)),
        ("count", ce.CountEncoder()),
        ("frequency", ce.CountEncoder(normalize=True)),
        ("helmert", ce.HelmertEncoder()),
        ("sum", ce.SumEncoder()),
        ("backward_difference", ce.BackwardDifferenceEncoder()),
        ("polynomial", ce.PolynomialEncoder()),
    ],
    ids=lambda value: str(value)[:24],
)
def test_without_the_target(encoding, peer):
    assert_close(trained(encoding, SORTED), peer.fit_transform(table(SORTED)))


def test_signed_hashing():
    cells = [*AREA.unique(), "西安", "é", ""]
    hasher = feature_extraction.FeatureHasher(8, input_type="string")
    assert_close(trained("signed_hashing", cells), hasher.transform([[c] for c in cells]).toarray())


def test_multi_hot():
    cells = CREDIT["housing"] + "|" + CREDIT["telephone"]
    theirs = preprocessing.MultiLabelBinarizer().fit_transform(cells.str.split("|"))
    assert_close(trained("multi_hot", cells), theirs)


def assert_same_axes(ours, theirs):
    assert_close(ours, theirs * np.sign((ours * theirs).sum(axis=0)))


def test_one_hot_pca():
    theirs = decomposition.PCA(4, svd_solver="full").fit_transform(pd.get_dummies(AREA) * 1.0)
    assert_same_axes(trained("one_hot_pca", AREA), theirs)


def test_string_svd():
    labels = sorted(PURPOSE.unique())
    tfidf = feature_extraction.text.TfidfVectorizer(analyzer="char", ngram_range=(3, 3))
    matrix = tfidf.fit_transform(f" {label} " for label in labels)
    theirs = decomposition.TruncatedSVD(2, algorithm="arpack").fit_transform(matrix)
    assert_same_axes(served(Encoding("string_svd", components=2), PURPOSE, None, labels), theirs)


def test_min_hashes_agree_as_often_as_labels_overlap():
    labels = ["senior police officer", "police officer"]
    first, second = trained(Encoding("minhash", components=256), labels)
    assert (first == second).mean() == pytest.approx(14 / 21, abs=0.1)


@pytest.mark.parametrize(
    ("encoding", "peer", "data"),
    [
        (Encoding("m_estimate", m=5), ce.MEstimateEncoder(m=5), BINARY),
        (Encoding("m_estimate", m=5), ce.MEstimateEncoder(m=5), REGRESSION),
        (Encoding("mean", k=20, f=10), ce.TargetEncoder(), BINARY),
        (Encoding("mean", k=20, f=10), ce.TargetEncoder(), REGRESSION),
        (Encoding("target", smoothing=7), preprocessing.TargetEncoder(smooth=7), BINARY),
        (Encoding("target", smoothing=7), preprocessing.TargetEncoder(smooth=7), REGRESSION),
        (Encoding("target", smoothing=7), preprocessing.TargetEncoder(smooth=7), MULTICLASS),
        ("woe", ce.WOEEncoder(), BINARY),
        ("log_odds", ce.CountTargetEncoder(), BINARY),
        ("james_stein", ce.JamesSteinEncoder(model="binary"), BINARY),
        ("quantile", ce.QuantileEncoder(), REGRESSION),
        (
            Encoding("quantile", quantiles=[0.25, 0.9], m=3),
            ce.SummaryEncoder(quantiles=[0.25, 0.9], m=3),
            REGRESSION,
        ),
        ("catboost", ce.CatBoostEncoder(), BINARY),
        ("leave_one_out", ce.LeaveOneOutEncoder(), REGRESSION),
    ],
    ids=lambda value: str(value)[:24] if not isinstance(value, tuple) else value[1].name,
)
def test_served_values(encoding, peer, data):
    cells, y = data
    levels = cells.unique()
    theirs = peer.fit(table(cells), y).transform(table(levels))
    assert_close(served(encoding, cells, y, levels), theirs)


@pytest.mark.parametrize("data", [BINARY, REGRESSION], ids=["binary", "regression"])
@pytest.mark.parametrize(
    ("encoding", "peer"),
    [
        (Encoding("leave_one_out"), ce.LeaveOneOutEncoder()),
        (Encoding("catboost", shuffle=False), ce.CatBoostEncoder()),
        (
            Encoding("m_estimate", m=7, shuffle=False),
            preprocessing.TargetEncoder(smooth=7, cv=KFold(5)),
        ),
    ],
    ids=["loo", "ordered", "kfold"],
)
def test_training_values(encoding, peer, data):
    cells, y = data
    assert_close(trained(encoding, cells, y), peer.fit_transform(table(cells), y))


def test_beta_statistics():
    counts = BAD.groupby(PURPOSE).agg(["sum", "size"])
    top_up = np.maximum(20 - counts["size"], 0)
    a, b = counts["sum"] + 0.3 * top_up, counts["size"] - counts["sum"] + 0.7 * top_up
    theirs = np.column_stack([*stats.beta.stats(a, b, moments="mvsk"), stats.beta.median(a, b)])
    names = ["mean", "variance", "skewness", "kurtosis", "median"]
    assert_close(served(Encoding("beta", n_min=20, stats=names), *BINARY, counts.index), theirs)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_moments_keep_their_precision_far_from_zero(offset):
    theirs = PRICE.groupby(AREA).agg([lambda y: np.var(y), stats.skew, stats.kurtosis])
    encoding = Encoding("bayesian", m=0, stats=["variance", "skewness", "kurtosis"])
    assert_close(served(encoding, AREA, PRICE + offset, theirs.index), theirs, 1e-5)


def test_histogram():
    shares = pd.crosstab(PLOT, SPECIES, normalize="index")
    assert_close(served("histogram", *MULTICLASS, shares.index), shares)
    shares = pd.crosstab(AREA, pd.qcut(PRICE, 4), normalize="index")
    assert_close(served("histogram", *REGRESSION, shares.index), shares)


def test_linear_mixed_model():
    from statsmodels.regression.mixed_linear_model import MixedLM

    fitted = MixedLM(PRICE, np.ones(len(PRICE)), AREA).fit(reml=True)
    effects = {level: effect.iloc[0] for level, effect in fitted.random_effects.items()}
    assert_close(served("glmm", *REGRESSION, effects), list(effects.values()), 0.01)


def test_logistic_mixed_model():
    from statsmodels.genmod.bayes_mixed_glm import BinomialBayesMixedGLM

    # statsmodels fits variationally with a prior on the variance, so it agrees only roughly.
    plots, y = RODENTS["plot_id"], (SPECIES == "Dipodomys merriami").astype(int)
    indicators = pd.get_dummies(plots) * 1.0
    same_variance = np.zeros(indicators.shape[1], dtype=int)
    model = BinomialBayesMixedGLM(y, np.ones((len(y), 1)), indicators, same_variance, vcp_p=3)
    theirs = model.fit_vb(mean=np.zeros(26), sd=np.full(26, 0.3)).vc_mean
    assert theirs.std() > 0.5
    assert_close(served("glmm", plots, y, indicators.columns), theirs, 0.1)
