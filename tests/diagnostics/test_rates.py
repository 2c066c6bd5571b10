"""`diagnose`, `check` and `refresh` on a count or an amount over an exposure."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2
from sklearn.metrics import d2_tweedie_score

from encexplorer import TableEncoder, check, diagnose, load, refresh, save
from encexplorer.export.lookup_sheets import lookup_sheets
from encexplorer.export.workbook import workbook_of

RATES = {"north": 0.2, "south": 0.4, "west": 0.3}


def policies(rows=6_000, longest=1.0, factor=1.0, rates=RATES, seed=0):
    generator = np.random.default_rng(seed)
    table = pd.DataFrame({"area": generator.choice(list(RATES), rows)})
    table["noise"] = generator.integers(300, size=rows).astype(str)
    table["years"] = generator.uniform(0.01, longest, rows)
    table["claims"] = generator.poisson(factor * table["area"].map(rates) * table["years"])
    return table.assign(cost=generator.gamma(table["claims"], 1_000))


def diagnosed(table, columns=("area", "noise"), target="claims", **more):
    return diagnose(table[list(columns)], table[target], exposure=table["years"], **more)


def kinds(result):
    return {finding.kind: finding.severity for finding in result.findings}


@pytest.mark.parametrize(
    ("target", "task", "power"), [("claims", None, 1), ("cost", "tweedie", 1.5)]
)
def test_strength_is_the_share_of_deviance_explained_in_any_unit(target, task, power):
    table = policies()
    found = diagnosed(table, target=target, task=task)
    sums = table.groupby("area")[[target, "years"]].transform("sum")
    own, fitted = table[target] / table["years"], sums[target] / sums["years"]
    explained = d2_tweedie_score(own, fitted, sample_weight=table["years"], power=power)
    area, noise = found.columns.loc["area"], found.columns.loc["noise"]
    assert area["d2"] == pytest.approx(explained)
    assert 0.6 * explained < area["d2_held_out"] < explained
    assert area["strength"] in ("weak", "medium")
    assert (noise["strength"], noise["d2"] > area["d2"]) == ("none", True)
    assert "Held-out deviance explained" in found._repr_html_()
    in_days = diagnosed(table.assign(years=table["years"] * 365), target=target, task=task)
    pd.testing.assert_frame_equal(in_days.columns, found.columns)


def test_a_levels_interval_is_poissons_unless_its_rows_scatter_more():
    table = pd.DataFrame({"area": list("aabb"), "claims": [15, 15, 5, 5], "years": 50})
    row = diagnosed(table, ["area"]).woe("area").iloc[0]
    assert list(row[["rows", "exposure", "observed", "rate", "relativity"]]) == [
        2,
        100,
        30,
        0.3,
        1.5,
    ]
    assert list(row[["low", "high"]]) == pytest.approx(chi2.ppf([0.025, 0.975], [60, 62]) / 200)

    generator = np.random.default_rng(0)
    table = pd.DataFrame({"area": np.arange(60_000).astype(str)[np.arange(60_000) % 200]})
    table["years"] = generator.uniform(0.1, 2, len(table))
    table["claims"] = generator.poisson(table["years"] * generator.gamma(0.2, 5, len(table)))
    levels = diagnosed(table, ["area"]).woe("area")
    assert 0.92 < ((levels["low"] < 1) & (levels["high"] > 1)).mean() < 0.995


@pytest.mark.parametrize("factor", [1, 10])
@pytest.mark.parametrize(("target", "other"), [("claims", "cost"), ("cost", "claims")])
def test_what_tells_of_a_claim_leaks_and_the_exposure_does_not(target, other, factor):
    table = policies(2_000, factor=factor)
    days = np.ceil(table["years"] * 365)  # An exact multiple would be no feature at all.
    table = table.assign(claimed=np.sign(table["claims"]), days=days)
    found = diagnosed(table, ["area", "days", "claimed", other], target, task="tweedie")
    assert list(found.columns["leakage"]) == ["ok", "ok", "leak", "leak"]


def test_a_count_without_a_task_is_told_of_poisson():
    table = policies(2_000)
    assert "task='poisson'" in diagnose(table[["area"]], table["claims"]).notices[-1]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"longest": 0.2}, {}),
        ({"longest": 5}, {}),
        ({"longest": 2, "factor": 1.3}, {"target_drift": "caution"}),
        ({"longest": 0.5, "factor": 2}, {"target_drift": "bad"}),
        ({"rates": RATES | {"north": 0.4, "south": 0.2}}, {"rate_drift": "caution"}),
    ],
)
def test_drift_compares_rates_whatever_the_exposures(later, expected, tmp_path):
    table, new = policies(), policies(seed=1, **later)
    fitted = TableEncoder("relativity").fit(
        table[["area"]], table["claims"], exposure=table["years"]
    )
    save(fitted, tmp_path / "rates.json")
    checked = check(load(tmp_path / "rates.json"), new, new["claims"], exposure=new["years"])
    assert kinds(checked) == kinds(diagnosed(table, ["area"], test=new)) == expected
    if "target_drift" in expected:
        assert f"to {new['claims'].sum() / new['years'].sum():.4g}." in str(checked.findings[0])


def test_over_time_the_rate_counts_and_not_the_number_of_claims():
    def findings(**later):
        table = pd.concat([policies(), policies(seed=1, **later)], ignore_index=True)
        return kinds(diagnosed(table, ["area"], times=2020 + table.index // 6_000))

    assert findings(longest=3) == {}
    assert "target_range" in findings(factor=1.5)


def test_a_refresh_learns_the_new_rates():
    table, new = policies(), policies(longest=3, factor=2, seed=1)
    old = TableEncoder("target(smoothing=0)", task="tweedie(power=1.2)")
    old.fit(table[["area"]], table["cost"], exposure=table["years"])
    fresh = refresh(old, new, new["cost"], exposure=new["years"])
    sums = new.groupby("area")[["cost", "years"]].sum()
    assert list(fresh.codebook("area")["area"]) == pytest.approx(list(sums["cost"] / sums["years"]))
    assert not check(fresh, new, new["cost"], exposure=new["years"]).findings


def test_the_commands_suggest_poisson_and_report_the_rates(cli, tmp_path):
    table, file = policies(600)[["area", "years", "claims"]], tmp_path / "policies.csv"
    table.to_csv(file, index=False)
    assert "use --task poisson" in cli("diagnose", file, "--target", "claims").err
    cli("fit", file, "--target", "claims", "--exposure", "years", "--out", tmp_path / "report.html")
    assert "Rates by level" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_workbook_holds_each_levels_rate():
    table = policies(600)
    fitted, found = TableEncoder("count").fit(table[["area"]]), diagnosed(table, ["area"])
    content = workbook_of(lookup_sheets(fitted.pipeline_, found.woe_tables()))
    sheet = pd.read_excel(io.BytesIO(content), "Rates by level", engine="openpyxl")
    assert list(sheet["observed"]) == list(table.groupby("area")["claims"].sum())
