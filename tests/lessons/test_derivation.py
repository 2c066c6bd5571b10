import numpy as np
import pandas as pd
import pytest

from encexplorer import Bins, DatePart, Difference, Encoding, Ratio
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations, read_observations
from encexplorer.lessons.derivation import derive_group_mean, derive_row
from encexplorer.lessons.explain import explain_row
from encexplorer.pipeline.features import Fit
from encexplorer.sources import Column, Cycle, as_source

TABLE = ColumnCache(
    pd.DataFrame(
        {
            "town": ["Cork", "cork", "Oslo"],
            "flown": pd.to_datetime(["2024-03-01 06:00", "2024-03-02 00:00", None]),
            "booked": pd.to_datetime(["2024-02-28"] * 3),
            "debt": [30, 10, -9999],
            "income": [60, 0, 5],
        }
    )
)
ROWS = Observations(3)


@pytest.mark.parametrize(
    ("source", "row", "last"),
    [
        (
            DatePart("flown", "weekday"),
            0,
            "weekday of flown is 4: Friday, counting from Monday as 0.",
        ),
        (DatePart("flown", "hour"), 2, "is missing, because a value that it needs is missing."),
        (Difference("flown", "booked"), 0, "flown − booked is 2.25 days."),
        (Difference("debt", "income"), 0, "debt − income is 30 − 60 = -30."),
        (Ratio("debt", "income"), 0, "debt ÷ income is 30 ÷ 60 = 0.5."),
        (Ratio("debt", "income"), 1, "is missing, because it is no finite number."),
        (Bins("debt", edges=[30, 40]), 0, "30 falls in the bin [30, 40)."),
        (Bins("debt", edges=[30], special=[-9999]), 2, "is a special code, with a bin of its own."),
        (Cycle(DatePart("flown", "hour"), 24, "sin"), 0, "is sin(2π × 6 / 24) = 1."),
        (as_source(("town", DatePart("flown", "hour"))), 0, "make the level Cork × 6."),
    ],
)
def test_each_kind_of_source_is_worked_out(source, row, last):
    assert derive_row([source.fit(TABLE, ROWS)], TABLE, row)[-1].endswith(last)


def test_a_group_mean_is_worked_out_over_the_merged_level():
    encoding = Encoding("group_mean", of="debt", distance=True, merge={"cork": "Cork"})
    fit = Fit(Column("town"), encoding, TABLE, ROWS)
    steps = derive_row([fit.feature.source], TABLE, 1)
    assert steps == ["town is cork.", "The label cork counts as Cork."]
    mean, distance = derive_group_mean(fit, TABLE, 1)
    assert mean.endswith("40 ÷ 2 = 20.") and distance.endswith("10 − 20 = -10.")


def test_bins_that_follow_the_target_are_explained_with_the_edges_of_the_rows_fold():
    random = np.random.default_rng(0)
    x = random.normal(size=300)
    observations = read_observations(300, x + random.normal(size=300) > 0)
    fit = Fit(Bins("x"), Encoding("woe"), ColumnCache(pd.DataFrame({"x": x})), observations)
    values = fit.training_values()[:, 0]
    found = [explain_row(fit, row, values[row]) for row in range(0, 300, 50)]
    assert all(one.reproduced and not one.remark for one in found)
    assert any(one.fit.feature.source != fit.feature.source for one in found)


def test_a_label_that_no_other_row_has_is_explained_by_its_pieces():
    jobs = ["senior clerk", "junior clerk", "senior judge", "junior judge"] * 5 + ["clerk of court"]
    observations = read_observations(21, [10.5, 12, 50, 40] * 5 + [11])
    table = ColumnCache(pd.DataFrame({"job": jobs}))
    fit = Fit(Column("job"), Encoding("ngram_target"), table, observations)
    found = explain_row(fit, 20, fit.training_values()[20, 0])
    assert found.fed_by == 0 and found.reproduced and not found.remark
    assert r"\sqrt" in found.lines[-1].numbers
