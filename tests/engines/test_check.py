import pandas as pd

from encexplorer import TableEncoder, check
from tests.monitoring.test_check import loans


def test_a_lazy_table_gives_what_the_frame_gives(engine):
    encoder, (X, y) = TableEncoder("target").fit(*loans(4_000, 0)), loans(3_000, 1)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(X.index // 30, "D")
    X = X.replace("Pune", "Poona").drop(columns="debt").assign(late=1 - y, day=day)
    found = check(encoder, engine.lazy(X), times="day")
    expected = check(encoder, X, "late", times="day")
    assert not found.passed and found.findings == expected.findings
    pd.testing.assert_frame_equal(found.columns, expected.columns)
    pd.testing.assert_frame_equal(found.periods, expected.periods)
