"""`Chunks` gives the rows of a whole read."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from encexplorer import EncexplorerError, read_table
from encexplorer.reading.options import Options
from encexplorer.reading.streaming import Chunks

ROWS = 60
LIKE = {"code": "text", "amount": "number", "day": "date", "paid": "boolean"}
# The first chunks mislead: the codes look like numbers, and the amounts are whole.
FRAME = pd.DataFrame(
    {
        "code": ["7"] * (ROWS - 2) + ["007", "NA"],
        "amount": [*range(ROWS - 2), 2.5, np.nan],
        "day": pd.date_range("2024-01-13", periods=ROWS, unit="us"),
        "paid": [True, False] * (ROWS // 2),
    }
)


def excel():
    FRAME.to_excel(saved := io.BytesIO(), index=False)
    return saved.getvalue()


def european():
    text = FRAME.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    return f"Loans\n\n{text.replace(',0;', ';')}".encode("utf-16")


SAVERS = {
    "csv": lambda: FRAME.rename(columns=str.upper).to_csv(index=False).encode(),
    "european": european,
    "gzip": lambda: gzip.compress(FRAME.to_csv(index=False).encode()),
    "excel": excel,
    "parquet": FRAME.to_parquet,
    "json": lambda: FRAME.to_json(orient="records", lines=True, date_format="iso").encode(),
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("encexplorer.reading.streaming.SETTLING_CELLS", 40)
    monkeypatch.setattr("encexplorer.reading.layout.BATCH_CELLS", 30)
    monkeypatch.setattr("encexplorer.reading.delimited.BLOCK_CHARACTERS", 50)
    monkeypatch.setattr("encexplorer.reading.records.BATCH_ROWS", 9)


def joined(raw, like, **options):
    return pd.concat(chunk.frame for chunk in Chunks(raw, like, Options(**options), rows=7))


@pytest.mark.parametrize("how", SAVERS)
def test_chunks_equal_a_whole_read(how):
    raw = SAVERS[how]()
    chunks = Chunks(raw, LIKE, rows=25)
    frames, _, done = zip(*chunks, strict=True)
    whole = read_table(raw, like=LIKE)
    assert max(map(len, frames)) == 25
    assert_frame_equal(pd.concat(frames), FRAME)
    assert_frame_equal(whole.frame, FRAME)
    assert chunks.notices == whole.notices
    assert list(done) == sorted(done) and 0.9 < done[-1] <= 1


def test_columns_that_training_lacked_can_be_copied():
    chunks = Chunks(b"id,n,\n" + b"1.50,1,\n" * 40, {"n": "number"}, copy=None)
    assert pd.concat(chunk.copies for chunk in chunks).to_dict("list") == {"id": ["1.50"] * 40}


@pytest.mark.parametrize(("separator", "late"), [(";", "1.5"), ("\t", "1,5")])
def test_the_decimal_mark_waits_for_the_first_decimal(separator, late):
    text = "n|w\n" + "1|x\n" * 100 + f"{late}|x\n"
    assert joined(text.replace("|", separator).encode(), {"n": "number"})["n"].iloc[-1] == 1.5


def test_a_guess_that_later_rows_disprove_stops_the_read():
    raw = b"day,w\n" + b"01/02/2024,x\n" * 100 + b"13/02/2024,x\n"
    with pytest.raises(EncexplorerError, match=r"'13/02/2024'.*Set the date order"):
        joined(raw, {"day": "date"})
    assert joined(raw, {"day": "date"}, day_first=True)["day"].dt.month.eq(2).all()


@pytest.mark.parametrize(
    ("kind", "cell"), [("number", "1,5"), ("date", "31.1.2024"), ("boolean", "y")]
)
def test_a_column_may_be_blank_for_whole_chunks(kind, cell):
    values = joined(("v;w\n" + ";x\n" * 150 + f"{cell};x\n" + ";x\n" * 150).encode(), {"v": kind})[
        "v"
    ]
    assert values.dropna().to_dict() == {
        150: {"number": 1.5, "date": pd.Timestamp(2024, 1, 31), "boolean": True}[kind]
    }


def test_slips_are_counted_over_all_chunks():
    chunks = Chunks(b"n,w\n" + (b"1,x\n" * 30 + b"oops,x\n") * 3, {"n": "number"}, rows=7)
    assert sum(chunk.frame["n"].isna().sum() for chunk in chunks) == 3
    assert "3 other cells were read as missing: 'oops'" in chunks.notices[0]
