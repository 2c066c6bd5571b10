"""Seeded random tables in random dialects, and seeded damage."""

import contextlib
import csv
import gzip
import io
import os
import random
import zipfile

import pandas as pd
import pytest

from encexplorer import EncexplorerError, read_table
from encexplorer.reading.streaming import Chunks

EFFORT = int(os.environ.get("ENCEXPLORER_TEST_EFFORT", "1"))  # multiplies the number of seeds
WORDS = ["NA", "None", "São Paulo", "a, b", "c;d", 'say "hi"', "two\nlines", "<b>", "x|y", "東京"]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d %H:%M"]


def random_column(rng, rows, decimal, date_format):
    """A column's values and their spellings. Its first cell leaves no doubt about its kind."""
    marks = str.maketrans(",.", ".," if decimal == "," else ",.")
    grouping = rng.choice(["", ","])
    first, draw, spell = rng.choice(
        [
            ("plain", lambda: rng.choice(WORDS), str),
            ("007", lambda: f"{rng.randrange(200):03}", str),
            (-3, lambda: rng.randrange(-999, 99_999), str),
            (True, lambda: rng.random() < 0.5, lambda flag: str(flag).upper()),
            (
                0.25,
                lambda: round(rng.uniform(-1e5, 1e5), 2),
                lambda number: format(number, f"{grouping}.2f").translate(marks),
            ),
            (
                pd.Timestamp(2020, 1, 31),
                lambda: pd.Timestamp(2020, 1, 1) + pd.Timedelta(days=rng.randrange(2000)),
                lambda day: day.strftime(date_format),
            ),
        ]
    )
    values = [first, *(None if rng.random() < 0.1 else draw() for _ in range(rows - 1))]
    return values, ["" if value is None else spell(value) for value in values]


def random_file(rng):
    rows, decimal, date_format = rng.randint(1, 40), rng.choice(".,"), rng.choice(DATE_FORMATS)
    y = rng.choices(["yes", "no"], k=rows)
    columns = {
        f"feature {at}": random_column(rng, rows, decimal, date_format)
        for at in range(rng.randint(1, 5))
    } | {"y": (y, y)}
    separator, end = rng.choice(",;\t|"), rng.choice(["\n", "\r\n", "\r"])
    text = io.StringIO(newline="")
    text.write(rng.choice(["", "", f"sep={separator}{end}", f"Monthly report{end}{end}"]))
    # Left to itself, the writer does not quote a line feed in a file of carriage returns.
    quoting = csv.QUOTE_ALL if end == "\r" else rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    pad, trailing = rng.choice(["", " "]), rng.choice([[], [""]])
    for row in [columns, *zip(*(cells for _, cells in columns.values()), strict=True)]:
        writer.writerow([cell + pad for cell in row] + trailing)
        text.write(end * (rng.random() < 0.05))
    raw = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    expected = {name: values for name, (values, _) in columns.items()}
    return gzip.compress(raw) if rng.random() < 0.2 else raw, expected


@pytest.mark.parametrize("seed", range(60 * EFFORT))
def test_a_random_table_comes_back(seed):
    raw, expected = random_file(random.Random(seed))
    frame = read_table(raw).frame
    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == expected


@pytest.fixture(scope="module")
def intact():
    frame = pd.DataFrame({"a": ["x", "é, y", "007"] * 4, "n": [1.5, None, 3] * 4})
    frame["day"] = pd.Timestamp("2024-01-31")
    text = frame.to_csv(index=False)
    frame.to_excel(excel := io.BytesIO(), index=False)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", text)
    return {
        "csv": text.encode(),
        "utf-16": text.encode("utf-16"),
        "gzip": gzip.compress(text.encode()),
        "zip": packed.getvalue(),
        "excel": excel.getvalue(),
        "parquet": frame.to_parquet(),
        "json": frame.to_json(orient="records", lines=True, date_format="iso").encode(),
    }


def assert_table_or_clear_error(raw):
    with contextlib.suppress(EncexplorerError):
        frame = read_table(raw).frame
        assert frame.size and frame.columns.is_unique
        assert sum(len(chunk.copies) for chunk in Chunks(raw, {}, copy=None)) >= len(frame)


@pytest.mark.parametrize("kind", ["csv", "utf-16", "gzip", "zip", "excel", "parquet", "json"])
def test_truncated_and_corrupted_files(intact, kind):
    rng, raw = random.Random(kind), intact[kind]
    for _ in range(8 * EFFORT):
        at = rng.randrange(len(raw))
        assert_table_or_clear_error(raw[:at])
        assert_table_or_clear_error(raw[:at] + rng.randbytes(1) + raw[at + 1 :])


@pytest.mark.parametrize("seed", range(30 * EFFORT))
def test_random_bytes_and_random_punctuation(seed):
    rng = random.Random(seed)
    assert_table_or_clear_error(rng.randbytes(rng.randrange(300)))
    pieces = [*',,,;\t\n\n\n\r" .-/:e0011239a$%()\0é５', "NA", "true", "inf", "2024-", "Total"]
    assert_table_or_clear_error("".join(rng.choices(pieces, k=rng.randrange(40))).encode())
