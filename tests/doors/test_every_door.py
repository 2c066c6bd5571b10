"""A raw row gives the same numbers through every door, or every door refuses it.

Set ENCEXPLORER_TEST_SEEDS to try more cases than the usual few.
"""

import os
import random
import re
from itertools import product

import duckdb
import numpy as np
import polars as pl
import pytest

from encexplorer.export.format import RunnableFormat
from encexplorer.export.formats import all_formats
from encexplorer.sources import Source
from encexplorer.workspace import Workspace
from tests.doors.cases import BATCH_ROWS, drawn_case
from tests.doors.doors import AS_TEXT, DOCUMENTS, GUESSING, Doors, lost_by_reader, names_cell
from tests.doors.histories import history_case

SEEDS = range(int(os.environ.get("ENCEXPLORER_TEST_SEEDS", 4)))

pytestmark = pytest.mark.filterwarnings("ignore::encexplorer.errors.EncexplorerWarning")


def arrangements(case):
    """The whole batch for every reader; for some, the same shuffled and rows of it alone."""
    draw, rows = random.Random(case.seed), list(range(BATCH_ROWS))
    yield rows, AS_TEXT + GUESSING
    yield draw.sample(rows, len(rows)), [draw.choice(AS_TEXT), draw.choice(GUESSING)]
    for row in (draw.choice(rows), case.bad[0] if case.bad else draw.choice(rows)):
        yield [row], [draw.choice(AS_TEXT), *draw.sample(GUESSING, 2)]


def fault_of(door, case, rows):
    """What the door did wrong with these rows, if anything."""
    row, column, text = case.bad or (None, "", "")
    try:
        found = door.run()
    except AssertionError:
        raise
    except Exception as error:  # Each database has errors of its own.
        message = str(error)
        if row not in rows:
            return f"refused good rows: {error!r:.300}"
        if not names_cell(message, column, text):
            return f"did not name {column!r} and {text!r}: {error!r:.300}"
        if door.names_line and f"line {rows.index(row) + 2}" not in message:
            return f"did not name the line: {message}"
        if door.names_row and not re.search(rf"in row {rows.index(row)}[.,]", message):
            return f"did not name the row: {message}"
        return None
    if row in rows and door.refuses_cells:
        return f"took the unreadable cell {text!r} of {column!r}"
    if found is None:
        return None
    found = found.to_pandas() if isinstance(found, pl.DataFrame) else found
    found, expected = found.to_numpy(dtype=float, na_value=np.nan), case.expected[rows]
    if door.name == "points":
        expected = expected[:, -1:]
    if not door.refuses_cells:
        gave_up = np.isnan(found).all(axis=1) & [case.is_odd(at) for at in rows]
        expected = np.where((gave_up | np.equal(rows, row))[:, None], np.nan, expected)
    if not door.keeps_order:
        found, expected = (one[np.lexsort(one.round(6).T)] for one in (found, expected))
    if found.shape != expected.shape:
        return f"gave the shape {found.shape}, not {expected.shape}"
    same = np.isclose(found, expected, rtol=1e-9, atol=1e-9, equal_nan=True)
    for at, output in np.argwhere(~same)[:1]:
        return (
            f"gave {found[at, output]}, not {expected[at, output]}, as output {output} of row {at}"
        )
    return None


@pytest.fixture(scope="module")
def space():
    return Workspace.of_sample()


@pytest.mark.parametrize(
    ("draw", "seed"),
    [*product([drawn_case], SEEDS), *product([history_case], SEEDS[: len(SEEDS) // 2])],
)
def test_all_doors_agree(draw, seed, tmp_path, cli, space, postgres_url):
    case = draw(seed)
    doors, faults = Doors(case, tmp_path), []
    with duckdb.connect(config={"threads": 1}) as duck:
        for rows, readers in arrangements(case):
            doors.path.write_bytes(case.file(rows))
            ways = [("the file", door) for door in doors.for_file(cli, space, postgres_url)]
            for reader in readers:
                frame = doors.read(reader, duck)
                if reader in GUESSING and lost_by_reader(case, frame, rows):
                    continue
                ways += [(reader, door) for door in doors.for_frame(frame)]
                ways += [(reader, door) for door in doors.for_lazy(reader, frame, duck)]
            faults += [
                f"Rows {rows} from {reader}: {door.name} {fault}"
                for reader, door in ways
                if (fault := fault_of(door, case, rows))
            ]
    assert not faults, "\n".join([*faults[:8], case.file(list(range(BATCH_ROWS))).decode()])


@pytest.mark.xdist_group("spark")
@pytest.mark.parametrize("seed", SEEDS[: max(len(SEEDS) // 5, 3)])
def test_spark_agrees(seed, tmp_path, spark):
    case, rows = drawn_case(seed), list(range(BATCH_ROWS))
    doors = Doors(case, tmp_path)
    doors.path.write_bytes(case.file(rows))
    assert not any(faults := [fault_of(door, case, rows) for door in doors.for_spark(spark)]), (
        faults
    )


def test_every_format_is_run_unless_it_is_a_document():
    unrun = {one.suffixes[0] for one in all_formats() if not isinstance(one, RunnableFormat)}
    assert unrun == DOCUMENTS


def test_every_kind_of_source_is_drawn():
    """A new kind needs a line in `possible_steps`."""

    def leaves(kind):
        return {leaf for one in kind.__subclasses__() for leaf in leaves(one)} or {kind}

    offered = {k for k in leaves(Source) if re.match(r"encexplorer($|\.sources)", k.__module__)}
    pipelines = [drawn_case(seed).bundle.pipeline for seed in SEEDS[:4]]
    sources = [feature.source for one in pipelines for feature in one.features]
    sources += [block.number for one in pipelines for block in one.blocks if block.number]
    assert {type(node) for one in sources for node in one.walk()} == offered
