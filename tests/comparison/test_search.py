import pickle
import threading
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.metrics import r2_score, roc_auc_score

from encexplorer import EncexplorerError, Encoding, TableEncoder, recommend
from encexplorer.comparison.search import api, search_plan, strategy
from encexplorer.comparison.search.crosses import agreement, candidates
from encexplorer.comparison.search.evidence import Score, by_observation, row_terms
from encexplorer.comparison.search.trials import Trial
from encexplorer.core.observations import read_observations
from encexplorer.dataset.dataset import Dataset, Setup
from encexplorer.errors import EncexplorerWarning

TARGET = Encoding("target", folds=10)


def table(rows, levels, names="abcd", seed=0):
    """Random codes, and the same as text."""
    random = np.random.default_rng(seed)
    codes = pd.DataFrame({name: random.integers(levels, size=rows) for name in names})
    return codes, "level_" + codes.astype(str), random


def planted(codes, columns, classes=2):
    """A Latin square with shuffled labels: no smaller set of columns says anything about it."""
    random = np.random.default_rng(1)
    shuffled = [random.permutation(codes[name].max() + 1)[codes[name]] for name in columns]
    return np.sum(shuffled, axis=0) % classes


def blurred(y, random, share=0.3):
    return np.where(random.random(len(y)) < share, random.permutation(y), y)


def search(X, y, **arguments):
    return search_plan(Dataset.from_arrays(X, y, **arguments))


def crosses(plan):
    return [key for key in plan if isinstance(key, tuple)]


@pytest.fixture(scope="module")
def pair():
    codes, X, random = table(1200, 12, "abc")
    y = blurred(planted(codes, "ac"), random)
    return X, y, search(X, y)


def test_a_planted_pair_is_found_and_serves_new_rows(pair):
    X, y, found = pair
    assert ("a", "c") in crosses(found.plan)
    codes, new, _ = table(1000, 12, "abc", seed=5)
    encoder = TableEncoder(found.plan)
    model = LGBMClassifier(n_estimators=30, n_jobs=1, verbose=-1).fit(
        encoder.fit_transform(X, y), y
    )
    assert (
        roc_auc_score(planted(codes, "ac"), model.predict_proba(encoder.transform(new))[:, 1]) > 0.9
    )
    assert found.gain.interval.low > 0
    assert f"AUC {found.score:.3f} on 240 rows that the search never saw" in found.verdict


def test_the_kept_steps_gains_add_up_to_the_plan(pair):
    X, y, found = pair
    kept = found.steps[found.steps["outcome"] == "Kept"]
    assert kept["score"].iloc[0] + kept["gain"].sum() == pytest.approx(kept["score"].iloc[-1])
    assert kept["width"].iloc[-1] == TableEncoder(found.plan).fit_transform(X, y).shape[1]


def test_a_planted_triple_is_found():
    codes, X, random = table(2500, 6, "abcde")
    found = search(X, blurred(planted(codes, "bde"), random))
    assert ("b", "d", "e") in crosses(found.plan)
    assert found.score > 0.75


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_other_tasks(task):
    codes, X, random = table(900, 9, "abc")
    y = planted(codes, "ab", classes=3)
    y = blurred(y, random) if task == "multiclass" else 1e9 + y + random.normal(0, 0.4, len(y))
    found = search(X, y, task=task)
    assert ("a", "b") in crosses(found.plan)
    assert found.metric == ("AUC" if task == "multiclass" else "R²")
    assert found.score > 0.65


def test_noise_gets_the_plain_plan():
    _, X, random = table(800, 10, "abc")
    found = search(X, random.random(800) < 0.5)
    assert found.plan == {name: [TARGET] for name in "abc"}
    assert found.verdict.startswith("Nothing clearly beat plain target encoding")
    assert found.score == pytest.approx(0.5, abs=0.1)


def test_one_column_that_decides_alone_gets_one_output_for_each_column():
    codes, X, random = table(800, 10, "abc")
    found = search(X, random.random(800) < 0.5 + (codes["a"] - 4.5) / 12)
    assert {name: len(encodings) for name, encodings in found.plan.items()} == dict.fromkeys(X, 1)
    assert found.score > 0.6


def test_the_simplest_of_the_tied_is_chosen():
    def trial(value, width, error, source=("a",), encoding=TARGET):
        """Against the start, its lead has about this standard error."""
        score = Score(value, np.r_[error, np.zeros(999)])
        return Trial("", "", ((source, encoding),), None, score, width, {}, np.zeros(0))

    def chosen(*trials):
        return strategy.choose(trials, guessing=0.5)

    start, wide = trial(0.70, 3, 0), trial(0.80, 30, 0.01)
    tied, behind = trial(0.796, 10, 0.02), trial(0.76, 5, 0.02)
    assert chosen(start, wide, tied, behind) is tied
    assert chosen(start, trial(0.7005, 9, 0.00001)) is start  # sure, but negligible
    codes = trial(0.699, 3, 0.01, encoding=Encoding("label"))
    assert chosen(start, codes) is codes
    stack, cross = (trial(0.715, 9, 0.01, source) for source in (("a",), ("a", "b")))
    assert chosen(start, stack) is stack  # 1.5 standard errors are enough for a stack
    assert chosen(start, cross) is start
    blind = trial(0.5, 3, 0)
    assert chosen(blind, trial(0.515, 9, 0.01)) is blind


@pytest.fixture
def watched(monkeypatch):
    """The row numbers, carried by the column `row`, of each fold. The last is the final one."""
    folds = []

    class Watched(api.Fold):
        def __init__(self, rows, split):
            super().__init__(rows, split)
            folds.append([part.numbers["row"].astype(int) for part in (self.train, self.valid)])

    monkeypatch.setattr(api, "Fold", Watched)
    return folds


def test_the_rows_set_aside_change_the_final_score_and_nothing_else(watched):
    codes, X, random = table(500, 6, "ab")
    X["row"], y = np.arange(500), planted(codes, "ab") + random.normal(0, 0.3, 500)
    before = search(X, y)
    aside = watched[-1][1]
    assert len(aside) == 100
    y[aside] = 1 - y[aside]
    after = search(X, y)
    assert after.plan == before.plan
    pd.testing.assert_frame_equal(after.steps, before.steps)
    assert after.score < 0 < 0.5 < before.score


def test_groups_are_never_split_and_a_groups_own_label_earns_nothing(watched):
    customer = np.repeat(np.arange(150), 4)
    _, X, random = table(600, 3, "a")
    X["customer"], X["row"] = [f"c{n}" for n in random.permutation(150)[customer]], customer
    found = search(X, random.integers(2, size=150)[customer], groups=customer)
    assert all(not set(train) & set(valid) for train, valid in watched)
    assert found.steps["score"].max() < 0.65


def test_with_times_every_score_comes_from_later_rows(watched):
    _, X, random = table(400, 5, "a")
    X["row"] = random.permutation(400) // 4
    search(X, random.integers(2, size=400), times=X["row"])
    *inner, (_, aside) = watched
    assert all(train.max() < valid.min() for train, valid in watched)
    assert max(valid.max() for _, valid in inner) < aside.min()
    assert aside.max() == 99


def test_weights_decide_which_rows_the_plan_is_for():
    codes, X, random = table(1600, 8, "abc")
    counted = np.arange(1600) % 2 == 0
    y = np.where(counted, blurred(planted(codes, "ab"), random, 0.1), 1 - planted(codes, "ab"))
    found = search(X, y, sample_weight=counted * 1.0)
    assert found.score > 0.85  # Unweighted, the two halves cancel.
    assert (
        found.steps["details"][found.steps["step"].str.startswith("Cross")].iloc[0][:5] == "a × b"
    )


class Elsewhere(Executor):
    """Pickles every task and result, as another process would."""

    def submit(self, function, *arguments):
        function, arguments = pickle.loads(pickle.dumps((function, arguments)))
        future = Future()
        future.set_result(pickle.loads(pickle.dumps(function(*arguments))))
        return future


def test_any_executor_gives_the_same_answer(pair):
    X, y, found = pair
    stages = []
    again = search_plan(
        Dataset.from_arrays(X, y), executor=Elsewhere(), progress=lambda *at: stages.append(at[:2])
    )
    pd.testing.assert_frame_equal(again.steps, found.steps, check_exact=True)
    assert (again.plan, again.verdict) == (found.plan, found.verdict)
    assert stages == sorted(stages)
    assert stages[-1][0] == stages[-1][1]


def test_cancel_stops_the_search(pair):
    cancel = threading.Event()
    with pytest.raises(CancelledError):
        search_plan(Dataset.from_arrays(*pair[:2]), cancel=cancel, progress=lambda *_: cancel.set())


def test_a_plan_for_an_array_names_its_categorical_columns():
    codes, _, random = table(150, 3, "abc")
    X, y = codes.to_numpy() + 100, random.normal(size=150)
    with ThreadPoolExecutor(1) as executor:
        plan = recommend(X, y, columns=[0, 2], executor=executor)
    encoded = TableEncoder(plan).fit_transform(X, y)
    assert len(plan) == 2
    assert (encoded[:, 1] == X[:, 1]).all()
    assert (encoded[:, [0, 2]] < 100).all()


@pytest.mark.parametrize(
    ("y", "reason"),
    [([0, 1, 0, 1, 1], "at least 100 rows"), ([1] + [0] * 199, "two classes in each fold")],
)
def test_a_table_that_cannot_be_searched_gets_the_plain_plan_and_a_warning(y, reason):
    X = pd.DataFrame({"a": np.resize(list("xyz"), len(y)), "two": np.resize(list("pq"), len(y))})
    with pytest.warns(EncexplorerWarning, match=reason):
        assert recommend(X, y) == {"a": [TARGET], "two": [Encoding("label")]}


def test_awkward_columns_are_searched():
    _, X, random = table(200, 3, "a")
    X = X.assign(blank=None, same="x", id=[f"row {n}" for n in range(200)], far=np.inf)
    found = search(X, random.integers(2, size=200), columns=["a", "blank", "same", "id"])
    assert list(found.plan)[:4] == ["a", "blank", "same", "id"]
    assert "Add the spelling of labels" in set(found.steps["step"])
    assert found.steps["score"].between(0.3, 0.7).all()


def test_no_categorical_column_is_refused():
    with pytest.raises(EncexplorerError, match="no categorical columns"):
        recommend(pd.DataFrame({"x": range(200)}), [0, 1] * 100)


def test_a_leak_is_warned_of_before_the_search(monkeypatch):
    _, X, random = table(300, 3, "a")
    y = random.integers(2, size=300)
    X["outcome"] = np.where(y, "closed", "open")
    assert "'outcome' looks like a leak" in search(X, y).notices[0]
    monkeypatch.setattr(api, "search_plan", lambda *_, **__: 1 / 0)
    with pytest.warns(EncexplorerWarning, match="looks like"), pytest.raises(ZeroDivisionError):
        recommend(X, y)


def test_merged_spellings_stay_merged_in_the_plan():
    frame = pd.DataFrame({"a": ["x", "X ", "y", "z"] * 5, "y": [0, 1] * 10})
    setup = Setup("y", roles={"a": "categorical"}, normalize=("a",))
    plan = search_plan(Dataset.from_table(frame, setup)).plan
    assert plan == {"a": [Encoding("target", folds=10, normalize=True)]}


def test_a_spent_budget_samples_rows_skips_steps_and_says_so(monkeypatch):
    monkeypatch.setattr(strategy, "BUDGET", 10)
    _, X, random = table(5000, 4, "ab")
    found = search(X, random.integers(2, size=5000))
    assert list(found.steps["step"]) == ["Label codes"]
    assert "3,000 of the 5,000 rows" in found.notices[0]
    assert "budget did not reach" in found.notices[1]


def test_a_wide_table_screens_only_its_leading_columns():
    screened = candidates([f"c{n}" for n in range(1000)], 3, cells=1000)
    assert 1000 < len(screened) <= 2000
    assert screened[0] == ("c0", "c1", "c2")


@pytest.mark.parametrize("grouped", [False, True])
def test_agreement_is_the_sum_over_pairs_of_rows(grouped):
    random = np.random.default_rng(0)
    codes, errors = random.integers(3, size=30), random.normal(size=30)
    groups = np.arange(30) // 3 if grouped else np.arange(30)
    cells = pd.Series(errors).groupby([codes, groups]).sum()
    products = np.array(
        [
            first * second / (len(cells[level]) + 5)
            for (level, group), first in cells.items()
            for other, second in cells[level].items()
            if other > group
        ]
    )
    found = agreement(codes, errors[None], groups if grouped else None)
    assert found == pytest.approx(products.sum() / np.linalg.norm(products))


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_a_rows_term_is_its_pull_on_scikit_learns_score(task):
    random = np.random.default_rng(0)
    weights, y = random.uniform(0.5, 2, 24), np.arange(24) % (2 if task == "binary" else 3)
    predictions = random.random(24).round(1)  # with ties
    if task == "multiclass":
        predictions = random.dirichlet([1, 1, 1], 24)

    def score(weights):
        if task == "regression":
            return r2_score(y, predictions, sample_weight=weights)
        return roc_auc_score(y, predictions, sample_weight=weights, multi_class="ovr")

    pulls = [(score(weights * (1 + 1e-6 * row)) - score(weights)) / 1e-6 for row in np.eye(24)]
    sample = read_observations(24, y, task=task, sample_weight=weights)
    assert row_terms(sample, predictions) == pytest.approx(pulls, abs=1e-6)


def test_copies_of_a_row_in_one_group_add_no_certainty():
    random = np.random.default_rng(0)
    y, first, second = np.arange(60) % 2, random.random(60), random.random(60)

    def error(rows):
        sample = replace(read_observations(len(rows), y[rows]), groups=rows)
        terms = [row_terms(sample, predictions[rows]) for predictions in (first, second)]
        one, other = (Score(0, by_observation(sample, np.arange(len(rows)), t)) for t in terms)
        return one.over(other).error

    assert error(np.repeat(np.arange(60), 5)) == pytest.approx(error(np.arange(60)))
