"""Each takeaway is asserted at the defaults, and its general claims wherever the controls go."""

import hashlib
import math
import re
from collections import Counter
from itertools import product

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from encexplorer.lessons.course import LESSONS, delays


def everywhere(name):
    """Both controls' values and the result, at every setting."""
    lesson = LESSONS[name]
    names = [control.name for control in lesson.controls]
    for values in product(*(control.options for control in lesson.controls)):
        yield *values, lesson.run(**dict(zip(names, values, strict=True)))


def by_hand(text):
    for shown, python in {"−": "-", "×": "*", "√20": "20**0.5", "ln": "math.log"}.items():
        text = text.replace(shown, python)
    return eval(text, {"math": math})


@pytest.mark.parametrize("name", LESSONS)
def test_a_finding_holds_few_numbers_and_a_takeaway_none(name):
    assert not re.search(r"\d", LESSONS[name].takeaway)
    for *_, result in everywhere(name):
        assert len(re.findall(r"\d[\d.,]*(?![\d ]*mg)", result.finding)) <= 4


def test_label_codes_mislead_a_line_but_not_a_tree_with_enough_splits():
    result = LESSONS["order"].run()
    label, order, one_hot = result.table["Linear model R²"]
    # The days' means vary by 400 and the noise by 36; Fri = 0 … Wed = 6 correlate by −3/14.
    assert (order, one_hot) == pytest.approx((400 / 436,) * 2, abs=0.01)
    assert label == pytest.approx((3 / 14) ** 2 * 400 / 436, abs=0.01)
    assert "no difference" in result.finding
    for shape, splits, result in everywhere("order"):
        label, order, one_hot = result.table["Linear model R²"]
        assert label < 0.1 and one_hot > 0.9
        assert order > 0.9 if shape == "rising" else order < 0.01
        gap = np.ptp(result.table["Tree R²"])
        assert gap < 1e-9 or splits < 6
        assert gap < 0.01 or "no difference" not in result.finding


def test_one_hot_fails_trees_as_levels_grow():
    result = LESSONS["one-hot"].run()
    table = result.table.set_index("Levels")
    assert table.at[4, "Trees, one-hot"] == pytest.approx(0.8, abs=0.02)
    assert table.at[300, "Trees, one-hot"] < 0.05 < 0.7 < table.at[300, "Linear, one-hot"]
    assert (
        f"**{table.at[300, 'Trees, target encoding']:.2f}** on one target-encoded" in result.finding
    )
    for _, trees, result in everywhere("one-hot"):
        table = result.table.set_index("Levels")
        assert (table["Levels told apart"] <= table.index - table["Levels too small"]).all()
        assert (table["Levels told apart"] <= 7 * trees).all()
        assert table.at[300, "Trees, one-hot"] < 0.05 < 0.7 < table["Trees, target encoding"].min()


def test_binary_codes_never_collide_and_hashes_often_do():
    assert "**7 columns**" in LESSONS["hashing"].run().finding
    assert LESSONS["hashing"].run().table["Levels that collide"][2] > 50  # of 100, in 128 buckets
    for levels, buckets, result in everywhere("hashing"):
        _, binary, hashed = result.table.to_dict("records")
        assert (binary["Columns"], binary["Levels that collide"]) == (levels.bit_length(), 0)
        digests = (hashlib.md5(f"product {n + 1}".encode()).hexdigest() for n in range(levels))
        loads = Counter(int(digest, 16) % buckets for digest in digests).values()
        assert hashed["Levels that collide"] == sum(load for load in loads if load > 1)


def test_contrasts_change_the_coefficients_and_not_the_predictions():
    assert list(LESSONS["contrasts"].run().table["Fitted"]) == [20, 4, 10, 8]
    for _, top, result in everywhere("contrasts"):
        assert result.drawn["predicted"] == pytest.approx([10, 14, 24, top])
        worked = [by_hand(text) for text in result.table["By hand"]]
        assert list(result.table["Fitted"]) == pytest.approx(worked, abs=1e-8)


def test_shrinkage_fades_as_a_level_grows():
    prior = (3 + 31 * 40) / (4 + 31 * 200)
    smallest = LESSONS["shrinkage"].run().table.iloc[0]
    assert smallest["M-estimate"] == pytest.approx((3 + 10 * prior) / 14)
    assert smallest["Beta mean"] == pytest.approx((3 + 6 * prior) / 10)
    assert "The m-estimate says **36%**" in LESSONS["shrinkage"].run().finding
    for rows, _, result in everywhere("shrinkage"):
        table = result.table
        assert list(table["Raw mean"]) == pytest.approx([0.75] * len(table))
        for name in ("M-estimate", "Sigmoid", "James-Stein", "Beta mean"):
            assert prior < table[name].iloc[0] < table[name].iloc[-1] - 0.1 < 0.6501
            assert (np.diff(table[name]) > -1e-12).all()
        assert table["Beta spread"].iloc[-1] == pytest.approx((0.75 * 0.25 / 201) ** 0.5)
        assert table["Beta spread"].iloc[-1] < table["Beta spread"].iloc[0]
        rates, density = result.drawn["rates"], result.drawn["densities"][rows]
        mean = table.set_index("Rows").at[rows, "Beta mean"]
        assert np.average(rates, weights=density) == pytest.approx(mean, abs=0.005)


def test_in_sample_and_leave_one_out_leak_and_the_other_schemes_do_not():
    scores = LESSONS["leakage"].run().table.set_index(["Levels", "Scheme"])
    without = scores.loc[10, "No tags"]
    for leak in ((1000, "In-sample"), (10, "Leave-one-out")):
        assert scores.at[leak, "Training AUC"] > without["Training AUC"] + 0.1
        assert scores.at[leak, "Test AUC"] < without["Test AUC"] - 0.1
    in_sample = {}
    for many, few, result in everywhere("leakage"):
        test = result.table.set_index(["Scheme", "Levels"])["Test AUC"]
        assert test[["K-fold", "Nested", "Ordered"]].min() > without["Test AUC"] - 0.02
        assert test["Leave-one-out", few] < without["Test AUC"] - 0.1
        in_sample[many] = test["In-sample", many]
        values = result.drawn["left_out"].pivot(index="level", columns="y", values="value")
        assert (values[1] < values[0]).all()
    assert in_sample[1000] < in_sample[300] < in_sample[100]


def test_woe_by_hand_and_iv_growing_on_noise():
    result = LESSONS["woe"].run()
    assert result.table["WOE"][1] == pytest.approx(math.log((90 / 180) / (210 / 820)))
    assert result.drawn["noise"].at[100, "textbook"] > 0.5 > result.table["IV part"].sum() > 0.3
    assert "“suspicious”" in result.finding and "“none”" in result.finding
    for _, _, result in everywhere("woe"):
        table, noise = result.table, result.drawn["noise"]
        for name in ("WOE", "IV part"):
            worked = [by_hand(text) for text in table[f"{name} by hand"]]
            assert list(table[name]) == pytest.approx(worked, abs=1e-3)
        rate = table["Defaults"] / (table["Defaults"] + table["Repaid"])
        assert ((table["WOE"] > 0) == (rate > table["Defaults"].sum() / 1000)).all()
        assert (table["IV part"] >= 0).all()
        assert noise["noise"].is_monotonic_increasing
        assert noise.at[200, "textbook"] > 0.5 > 0.02 > noise.at[2, "textbook"]


def test_unseen_levels_are_neutral_and_psi_sees_only_the_mix():
    lesson = LESSONS["drift"]
    assert "severe drift" in lesson.run().finding
    assert "no drift" in lesson.run(new=0, risks="reversed").finding
    for new, risks, result in everywhere("drift"):
        assert list(result.table["Encoded as"][5:]) == pytest.approx([0.3, 0.3])
        auc = result.drawn["auc"]
        assert (np.diff(abs(auc - 0.5)) < 0).all()
        assert (auc > 0.5).all() if risks == "same" else (auc < 0.5).all()
        assert result.drawn["psi"] == pytest.approx(lesson.run(new=new).drawn["psi"])


def test_lightgbm_cuts_the_sorted_levels_once_and_ordered_values_settle():
    table = LESSONS["boosters"].run().table.set_index("City")
    assert table.at["Kiel", "Sort key"] == pytest.approx(
        (15 * 0.318 - 12) / (15 * 0.318 * 0.682 + 10)
    )
    for _, city, result in everywhere("boosters"):
        table = result.table
        sides = table["LightGBM's split"]
        split_off = (sides[sides != "Too small to sort"] == "Split off").to_numpy()
        assert np.count_nonzero(np.diff(split_off)) == 1
        assert split_off.sum() > 1
        rate = table.set_index("City").at[city, "Event rate"]
        for path in result.drawn["paths"]:
            assert path[0] == pytest.approx(0.318)
            assert abs(path[-1] - rate) < 1.5 / len(path) < abs(path[:5] - rate).max()


def test_a_linear_model_needs_a_circle_or_one_hot_and_no_model_can_use_a_timestamp():
    # The wave varies by 40² / 2 = 800 and the noise by 144.
    _, hour, circle, one_hot = LESSONS["cycles"].run(days=30).table["Linear model R²"]
    assert (hour, circle, one_hot) == pytest.approx((0, 800 / 944, 800 / 944), abs=0.02)
    for pattern, days, result in everywhere("cycles"):
        stamp, hour, circle, one_hot = result.table["Linear model R²"]
        assert stamp < 0.01 and hour < 0.1 and one_hot > 0.6
        if pattern == "rush":
            assert one_hot > circle + 0.3
        elif days <= 2:
            assert circle > one_hot + 0.03
        assert result.table["Tree R²"][0] < 0.01 and result.table["Tree R²"][1] > 0.6


def test_service_falls_away_from_a_backtest_as_the_delay_grows():
    rows = delays.payments("days")
    frauds = rows.pivot_table("fraud", "day", "shop", "sum").to_numpy()
    age = np.subtract.outer(np.arange(delays.DAYS), np.arange(delays.DAYS))
    weights = np.where(age > 7, 0.5 ** (age / 2), 0)
    sizes = delays.PAYMENTS_A_DAY * weights.sum(axis=1, keepdims=True)
    values = weights @ frauds / np.where(sizes, sizes, 1)
    scored = rows[rows["day"] >= delays.FIRST_SCORED_DAY]
    auc = roc_auc_score(scored["fraud"], values[scored["day"], scored["shop"]])
    assert f"gets **{auc:.2f}**" in LESSONS["delays"].run().finding
    gaps = {
        pace: result.table[delays.BACKTEST] - result.table[delays.SERVICE]
        for _, pace, result in everywhere("delays")
    }
    assert all(gap[0] == 0 and (np.diff(gap) > 0).all() for gap in gaps.values())
    assert (gaps["days"][1:] > 2 * gaps["months"][1:]).all()
