"""A training value must not carry the overall rate of its fold or its period."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from encexplorer import Encoding, TableEncoder
from encexplorer.core.ranking import auc
from encexplorer.core.target import RATE_TASKS
from encexplorer.encoders import ENCODERS
from encexplorer.encoders.catalogue import SCHEMES, schemes_for
from tests.encoders.helpers import assert_close, digits, raw_mean, served, trained

ROWS = 1500
SETTINGS = {
    "nested": {"folds": 4, "inner_folds": 2},
    "quantile": {"quantiles": [0.75]},
    "beta": {"stats": ["mean", "median"]},
}
SAFE = [
    (name, scheme, task)
    for name, encoder in ENCODERS.items()
    for scheme in schemes_for(encoder)
    for task in encoder.tasks
    if not SCHEMES[scheme].leaks and task not in RATE_TASKS  # test_rates.py has those
]
# These set a level against the others, or follow single rows, so a few rare ones move them.
AGAINST_THE_RARE_LEVEL = (
    "target_rank",
    "james_stein",
    "bin_count",
    "glmm",
    "quantile",
    "adjusted_target",
)
CONTEXTS = [
    (),
    ("groups",),
    ("times",),
    ("sample_weight",),
    ("groups", "times", "sample_weight"),
]


def four_groups(effect):
    """1,000 rows each at the rates 0.1 to 0.4, exactly; level 1 adds `effect` and 0 takes it."""
    groups, level = np.arange(4).repeat(1000), np.tile(np.arange(2).repeat(500), 4)
    events = np.round(500 * (0.1 + 0.1 * groups + effect * (2 * level - 1)))
    return groups, level, 1 * (np.arange(4000) % 500 < events)


def test_a_constant_column_says_nothing_when_the_groups_differ():
    groups, _, y = four_groups(0)
    assert_close(trained("target", "a" * 4000, y, groups=groups), [0.25] * 4000, 0)


@pytest.mark.parametrize("role", ["groups", "times"])
def test_a_small_effect_is_not_drowned_by_the_groups(role):
    groups, level, y = four_groups(0.02)
    # By hand, the level alone has an AUC of 0.5 + 0.02 / (4 × 0.25 × 0.75) = 0.527.
    values = trained("target", level, y, **{role: groups})[:, 0]
    assert ((values >= 0.25) == (level == 1))[groups > 0].all()
    assert roc_auc_score(y, values) == pytest.approx(0.527, abs=0.035)


def test_classes_are_weighted_back_to_the_whole_tables_rate():
    cells, y, groups = "aabb" * 2, digits("1000" + "1110"), [0] * 4 + [1] * 4
    # The second group feeds the first. Its rate is 3/4 and the table's 1/2, so an event weighs
    # 2/3 and a non-event 2, which gives b (2/3) / (2/3 + 2). The other way round, a gets
    # 2 / (2 + 2/3).
    expected = [1, 1, 0.25, 0.25, 0.75, 0.75, 0, 0]
    assert_close(trained("kfold_target", cells, y, groups=groups), expected)
    assert_close(served("kfold_target", cells, y, "ab", groups=groups), [0.75, 0.25])
    # Uneven weights cost a factor of (1/4) / (3/4) + (1/4) / (1/4), so b counts as two rows and
    # a as one.
    smoothed = trained("m_estimate", cells, y, groups=groups)
    assert_close(smoothed[[0, 2]], [(1 + 0.5) / (1 + 1), (0.5 + 0.5) / (2 + 1)])


@pytest.mark.parametrize("scheme", ["kfold", "ordered"])
def test_a_numeric_target_is_shifted_back_to_the_whole_tables_mean(scheme):
    y, times = [10.5, 20.5, 112.5, 118.5, 200.5, 230.5], [0, 0, 1, 1, 2, 2]
    # The mean is 115.5. Before the second period a is 5 below its time's, before the third 4.
    expected = [115.5, 115.5, 110.5, 120.5, 111.5, 119.5]
    assert_close(trained(raw_mean(scheme), "ababab", y, times=times), expected)


def test_rows_that_lack_a_class_say_nothing_of_it():
    cells, y, groups = "abab", digits("1000"), [0, 0, 1, 1]
    assert_close(trained("kfold_target", cells, y, groups=groups)[:2], [0.25, 0.25])


@pytest.mark.parametrize(("name", "expected"), [("bin_count", 2000), ("target_rank", 49.5)])
def test_counts_and_ranks_do_not_grow_with_time(name, expected):
    times, _, y = four_groups(0)
    # Each period has 25 levels more than the last; the commonest level has half of its rows.
    generator = np.random.default_rng(0)
    level = generator.integers(25 * (times + 1))
    if name == "bin_count":
        level[::2] = -1
    values = trained(name, level, generator.permutation(y), times=times)
    known = (times > 0) & (level < (0 if name == "bin_count" else 25 * times))
    sizes = pd.Series(values[:, :2].sum(axis=1))[known].groupby(times[known]).mean()
    assert list(sizes) == pytest.approx([expected] * 3, rel=0.06)


def draw(task, context, seed):
    """Five parts whose rates differ far more than the two levels of the column `real` do."""
    generator = np.random.default_rng(seed)
    part, real = np.sort(generator.integers(5, size=ROWS)), generator.integers(2, size=ROWS)
    signal = 0.5 * (part - 2) + 0.7 * real + generator.normal(size=ROWS)
    edges = {"binary": [0.9], "multiclass": [0, 0.9]}.get(task)
    y = np.digitize(signal, edges) if edges else signal
    given = {
        "groups": generator.integers(6, size=ROWS) + 6 * (part // 3)
        if "times" in context
        else part,
        "times": np.arange(ROWS) // 20,
        "sample_weight": generator.lognormal(size=ROWS),
    }
    X = pd.DataFrame({"constant": "a", "nearly_constant": "a", "real": real})
    X.loc[::400, "nearly_constant"] = "b"
    X["unique"] = np.arange(ROWS)
    return X, y, {role: given[role] for role in context}


@pytest.mark.parametrize(("name", "scheme", "task"), SAFE)
def test_a_useless_column_says_nothing_and_a_real_effect_is_never_inverted(name, scheme, task):
    encoding = Encoding(name, scheme, **SETTINGS.get(name, {}), **SETTINGS.get(scheme, {}))
    for seed, context in enumerate(CONTEXTS):
        X, y, given = draw(task, context, seed)
        # Folds that are dealt by class differ by a row, and spellings say something of each other.
        useless = ["constant"] + ["unique"] * (bool(context) and name != "ngram_target")
        plan = dict.fromkeys([*useless, "nearly_constant", "real"], encoding)
        encoder = TableEncoder(plan, remainder="drop")
        values = encoder.fit_transform(X, y, **given)
        for column in useless:
            assert (values.filter(regex=f"^{column}").nunique() == 1).all(), context

        # The served values tell which way each output runs, and how far apart the levels are.
        book, high = encoder.codebook("real"), y > (0.9 if task == "regression" else y.max() - 1)
        gaps = book.loc["1"] - book.loc["0"]
        gaps = gaps[[bool(gap) and follows_the_signal(task, one) for one, gap in gaps.items()]]
        # The first block of time is neutral, which for a count or a vote is one of the extremes.
        is_extreme = name == "bin_count" or (name == "quantile" and task != "regression")
        fed = X.index >= (ROWS // 3 if is_extreme and "times" in context else 0)
        for output, gap in gaps.items():
            rising, level = values[output].to_numpy()[fed] / gap, X["real"].to_numpy()[fed]
            assert rising[level == 1].mean() - rising[level == 0].mean() > 0.3, (context, output)
            assert auc(rising, 1.0 * high[fed], 1.0 * ~high[fed]) > 0.5, (context, output)

            if context in (("groups",), ("times",)) and name not in AGAINST_THE_RARE_LEVEL:
                own = output.replace("real", "nearly_constant")
                usual = values[own][(X["nearly_constant"] == "a") & (X.index >= ROWS // 3)]
                assert np.ptp(usual) < 0.1 * abs(gap), (context, output)


def follows_the_signal(task, output):
    """The middle class and the target's spread are nearly the same in both levels."""
    middle = ("_1",) if task == "multiclass" else ("bin2", "bin3")
    return not output.endswith(middle) and "variance" not in output
