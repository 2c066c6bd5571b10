import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import read_observations
from encexplorer.encoders import ENCODERS
from encexplorer.encoders.catalogue import schemes_for
from encexplorer.encoders.registry import Coding
from encexplorer.lessons.explain import FEEDS, describe_feeding, explain_row
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.features import Fit
from encexplorer.sources import Column
from tests.lessons import oracle

SIZE = 90
_random = np.random.default_rng(3)
LEVEL = np.r_[0, 5, _random.choice(6, SIZE - 2, p=[0.3, 0.25, 0.2, 0.12, 0.09, 0.04])]
_signal = np.array([-1.2, 1.0, 0.1, -0.5, 1.4, 0.5])[LEVEL] + _random.normal(size=SIZE)
TARGETS = {
    "binary": (_signal > 0).astype(int),
    "multiclass": np.digitize(_signal, [-0.7, 0.7]),
    "regression": np.round(50 + 10 * _signal, 2),
}
WEIGHTS = _random.integers(1, 4, SIZE).astype(float)
PARAMETERS = {
    "beta": {"stats": ["mean", "mode", "median", "variance", "skewness", "kurtosis"]},
    "bayesian": {"stats": ["mean", "variance", "skewness", "kurtosis"]},
    "quantile": {"quantiles": [0.25, 0.5]},
    "woe_binned": {"bins": 3, "min_share": 0},
    "nested": {"folds": 3, "inner_folds": 2},
    "ordered": {"permutations": 2},
}
CASES = [
    (name, scheme, task)
    for name, encoder in ENCODERS.items()
    for scheme in schemes_for(encoder)
    for task in encoder.tasks
    if task in TARGETS
]


def fitted(encoding, level, y, **extras):
    return Fit(
        Column("x"),
        encoding,
        ColumnCache(pd.DataFrame({"x": level})),
        read_observations(len(y), y, **extras),
    )


def explained(fit, row, output=0, table=0):
    return explain_row(fit, row, fit.training_values()[row, output], output, table)


def calculate(latex):
    """Read the displayed LaTeX as a person with a calculator would."""
    text = re.sub(r"\\left|\\right|\\,|\\", "", latex).replace("times", "*")
    text = text.replace("text{median of Beta}", "median").replace("^", "**")
    text = text.replace("frac{", "divide(").replace("}{", ",").replace("{", "(").replace("}", ")")
    functions = {"ln": np.log, "exp": np.exp, "sqrt": np.sqrt, "median": stats.beta.median}
    return eval(text, functions | {"divide": np.divide})


def assert_arithmetic_holds(found):
    lines = found.lines + found.closing_lines
    for line in lines:
        if line.numbers:
            assert calculate(line.numbers) == pytest.approx(
                calculate(line.result), rel=5e-5, abs=2e-6
            ), line
    assert calculate(lines[-1].result) == pytest.approx(found.value, rel=5e-6, abs=1e-9)
    assert found.reproduced


def restated(task, weights, feeding):
    """The target and weights that give the feeding rows the mean or class shares of all rows."""
    y, everyone = TARGETS[task], np.ones(SIZE, dtype=bool)
    if task == "regression":
        whole, own = (np.average(y[rows], weights=weights[rows]) for rows in (everyone, feeding))
        return y + whole - own, weights
    whole, own = (np.bincount(y, weights * r) / (weights * r).sum() for r in (everyone, feeding))
    lifts = (whole / own)[y]
    return y, weights * lifts / np.average(lifts[feeding] ** 2, weights=weights[feeding])


def by_definition(name, scheme, task, weights, feeding, row):
    """Every output of one table, from the named rows alone. None where the level has no row."""

    def as_tables(y, weights):
        columns = [y == label for label in range(3)] if task == "multiclass" else [y]
        tables = [np.rec.fromarrays([LEVEL, c * 1.0, weights], names="level,y,w") for c in columns]
        return tables, [rows if scheme in ("loo", "ordered") else rows[feeding] for rows in tables]

    tables, pools = as_tables(TARGETS[task], weights)
    own = feeding & (LEVEL[row] == LEVEL)
    if not own.any():
        return None
    case = SimpleNamespace(task=task, pools=pools)
    if scheme in ("kfold", "nested") and weights is WEIGHTS:
        # These also read the whole table, or repeat rows by whole weights.
        numeric = task == "regression"
        if name in (("beta", "histogram") if numeric else ("bin_count", "quantile")):
            return None
        tables, pools = as_tables(*restated(task, weights, feeding))
    each = [
        oracle.of(name)(rows[own], pool, case) for rows, pool in zip(tables, pools, strict=True)
    ]
    return np.transpose(each).ravel()


@pytest.mark.parametrize(("name", "scheme", "task"), CASES)
def test_the_named_rows_and_the_shown_arithmetic_give_the_engines_value(name, scheme, task):
    encoding = Encoding(name, scheme, **PARAMETERS.get(name, {}), **PARAMETERS.get(scheme, {}))
    # A common level unweighted, and a rare one weighted.
    for row, weights in ((0, None), (1, WEIGHTS)):
        fit = fitted(encoding, LEVEL, TARGETS[task], sample_weight=weights)
        engine = fit.training_values()[row]
        count = len(explain_row(fit, row, engine[0]).table_values)
        assert count == (2 if scheme in PARAMETERS else 1)
        tables = []
        for table in range(count):
            outputs = [explain_row(fit, row, v, at, table) for at, v in enumerate(engine)]
            feeding = outputs[0].feeding
            assert feeding[row] == (scheme == "in_sample")
            shown = [found.table_values[table] for found in outputs]
            for found in outputs:
                assert_arithmetic_holds(found)
                assert calculate(found.lines[-1].result) == pytest.approx(
                    shown[found.output], rel=5e-6, abs=1e-9
                )
            # An encoder added without a definition in the oracle is still checked above.
            w = np.ones(SIZE) if weights is None else weights
            expected = (
                by_definition(name, scheme, task, w, feeding, row) if oracle.of(name) else None
            )
            if expected is not None:
                assert not any(found.remark for found in outputs)
                assert shown == pytest.approx(expected, abs=2e-3 if name == "glmm" else 1e-8)
            tables.append(shown)
        assert np.mean(tables, axis=0) == pytest.approx(engine, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "scheme"),
    [(n, s) for n, e in ENCODERS.items() for s in schemes_for(e) if "poisson" in e.tasks],
)
def test_the_arithmetic_of_a_rate_holds(name, scheme):
    days = np.linspace(20, 700, SIZE)
    claims = np.random.default_rng(0).poisson(days / 365 * np.exp(_signal / 2))
    fit = fitted(Encoding(name, scheme, **PARAMETERS.get(scheme, {})), LEVEL, claims, exposure=days)
    found = explained(fit, 10)
    assert_arithmetic_holds(found)
    assert not found.remark


COLOURS, Y = ["red"] * 6 + ["black"] * 2, [1, 0, 1, 1, 0, 1, 1, 0]


def test_a_row_by_hand():
    found = explained(fitted(Encoding("catboost", shuffle=False), COLOURS, Y), 3)
    rows = found.rows(200)
    assert list(rows["Row"][rows["Part"] == FEEDS]) == [1, 2, 3]
    assert found.lines[-1].numbers == r"\frac{3 \times 0.666667 + 1 \times 0.625}{3 + 1}"
    assert found.lines[-1].result == "0.65625"


def test_the_listed_folds_and_turns_agree_with_the_feeding():
    rows = explained(fitted(Encoding("target"), LEVEL, TARGETS["binary"]), 0).rows(200)
    assert ((rows["Fold"] == rows["Fold"][0]) == (rows["Part"] == "Left out")).all()
    fit = fitted(Encoding("catboost", permutations=2), LEVEL, TARGETS["binary"])
    rows = explained(fit, 0, table=1).rows(200)
    earlier = (rows["Turn"] < rows["Turn"][0]) & (rows["Level"] == rows["Level"][0])
    assert earlier.any()
    assert (earlier == (rows["Part"] == FEEDS)).all()


def test_a_first_row_is_said_to_get_the_neutral_value():
    found = explained(fitted(Encoding("catboost", shuffle=False), COLOURS, Y), 0)
    assert (found.fed_by, found.lines[-1].result) == (0, "0.625")
    assert "neutral value (the prior)" in found.remark


@pytest.mark.parametrize("scheme", ["kfold", "nested", "ordered", "loo"])
def test_groups_times_and_zero_weights_are_honoured(scheme):
    groups, times, weights = np.arange(SIZE) % 7, np.arange(SIZE) // 10, WEIGHTS - 1
    extras = {"groups": groups, "times": times, "sample_weight": weights}
    fit = fitted(Encoding("target", scheme), LEVEL, TARGETS["binary"], **extras)
    for row in range(0, SIZE, 11):
        found = explained(fit, row)
        assert (times[found.feeding] < times[row]).all()
        assert (groups[found.feeding] != groups[row]).all()
        assert_arithmetic_holds(found)
    assert "neutral value" in explained(fit, 0).remark
    assert re.search("earlier.*never by its own group", describe_feeding(fit))


def test_the_weighting_of_the_feeding_rows_is_shown():
    groups, y = [0] * 4 + [1] * 4, [1, 0, 0, 0, 1, 1, 1, 0]
    fit = fitted(Encoding("kfold_target"), list("aabb" * 2), y, groups=groups)
    found = explained(fit, 2)
    # The rates, the cost of uneven weights, the two weights; then n, Σy, ȳ.
    expected = [0.5, 0.75, 4 / 3, 0.5, 1.5, 2, 0.5, 0.25]
    assert [calculate(line.result) for line in found.lines[:8]] == pytest.approx(expected, 1e-5)
    assert "weighted by class" in describe_feeding(fit)
    assert_arithmetic_holds(found)


def test_a_lone_level_is_said_to_get_the_served_value():
    fit = fitted(Encoding("target"), ["a"] * SIZE, TARGETS["binary"], groups=np.arange(SIZE) % 4)
    assert "only one level" in describe_feeding(fit)
    assert_arithmetic_holds(explained(fit, 0))


@pytest.mark.parametrize("scheme", ["kfold", "nested", "ordered"])
def test_a_counted_row_is_explained_by_the_part_that_stands_for_it(scheme):
    counts = [30, 10, 12, 25]
    fit = fitted(Encoding("target", scheme), list("aabb"), [0, 1, 0, 1], sample_weight=counts)
    found = explained(fit, 3)
    assert (found.row_number, found.level, found.target) == (4, "b", "1")
    assert list(found.rows(200).groupby("Row")["Weight"].sum()) == counts
    assert_arithmetic_holds(found)


def test_noise_is_a_step_of_its_own():
    found = explained(fitted(Encoding("leave_one_out", noise=0.1), COLOURS, Y), 0)
    assert found.lines[-1].result == "0.6"
    assert found.value != 0.6
    assert "noise" in found.closing_lines[-1].meaning
    assert_arithmetic_holds(found)


@pytest.mark.parametrize("name", ["target", "gradient", "bayesian", "james_stein", "glmm", "beta"])
def test_targets_near_a_billion_get_enough_digits(name):
    fit = fitted(Encoding(name), LEVEL, TARGETS["regression"] + 1e9)
    found = explained(fit, 0, len(fit.feature.suffixes) - 1)
    assert not found.remark
    assert_arithmetic_holds(found)


def test_an_empty_cell_shows_the_half_that_is_added():
    found = explained(fitted(Encoding("woe", "loo", regularization=0), COLOURS, Y), 7)
    assert found.value == pytest.approx(np.log((1.5 / 5) / (0.5 / 3)))
    assert found.lines[-2].numbers == r"\frac{0 + 0.5}{3}"
    assert_arithmetic_holds(found)


def test_a_formula_that_a_safeguard_overrules_is_not_shown():
    fed_by_one_class = fitted(Encoding("log_odds", folds=2, shuffle=False), ["a"] * 4, [0, 0, 0, 1])
    found = explained(fed_by_one_class, 3)
    assert "safeguard" in found.remark
    assert (found.lines[-1].formula, found.lines[-1].result) == (None, "0")


def test_a_rule_without_a_working_gets_its_inputs_and_its_formula(monkeypatch):
    def rule(stats):
        return Coding(2 * stats.mean)

    doubled = replace(ENCODERS["target"], name="doubled", formula="2·ȳ", rule=rule, parameters=())
    monkeypatch.setitem(ENCODERS, "doubled", doubled)
    found = explained(fitted(Encoding("doubled", "loo"), COLOURS, Y), 0)
    assert [line.result for line in found.lines] == ["5", "3", "0.6", "8", "5", "0.625", "1.2"]
    assert "2·ȳ" in found.remark


def test_a_large_table_lists_only_nearby_rows_of_the_level():
    rows = np.arange(5000)
    found = explained(fitted(Encoding("target"), rows % 2, rows % 3 == 0), 4000)
    listed = found.rows(200)
    assert (len(listed), set(listed["Level"])) == (200, {"0"})
    assert 4001 in set(listed["Row"])
