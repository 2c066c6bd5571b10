"""What was saved in format 3 keeps its values. The files in its folder are never made again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from encexplorer import EncexplorerError, load
from tests.history.events import by_loops, later_rows

FORMAT_3 = Path(__file__).with_name("format_3")
EXPECTED = json.loads((FORMAT_3 / "expected.json").read_bytes())
pytestmark = pytest.mark.parametrize("suffix", ["json", "pkl"])


def test_a_model_reads_cells_as_its_training_file_spelled_them(suffix):
    model, rows = load(FORMAT_3 / f"model.{suffix}"), pd.DataFrame(EXPECTED["rows"], dtype=object)
    outputs = model.transform(rows)
    assert outputs["income"].tolist()[:3] == [3500, 1234.5, 7000]
    assert outputs["flown_minus_booked"].tolist()[:3] == [1, 12, 29]
    expected = pd.DataFrame(**EXPECTED["outputs"], dtype=float)
    pd.testing.assert_frame_equal(outputs, expected, check_dtype=False, rtol=0, atol=1e-12)
    assert model.predict_proba(rows)[:, 1] == pytest.approx(EXPECTED["probabilities"], abs=1e-12)


def test_a_history_knows_its_rows_and_takes_the_outcomes_that_it_waits_for(suffix):
    """It was given every event, but not the outcomes of the last three."""
    encoder = load(FORMAT_3 / f"history.{suffix}")
    events = pd.read_csv(FORMAT_3 / "events.csv", parse_dates=["at", "known"])
    with pytest.raises(EncexplorerError, match="already"):
        encoder.update(events[20:35], events["y"][20:35])
    encoder.update(events[-3:], events["y"][-3:])
    rows = later_rows(events)
    np.testing.assert_allclose(encoder.transform(rows), by_loops(rows, events, lag="2h"), atol=1e-9)


def test_a_rating_table_keeps_its_rates_and_its_experience(suffix):
    """North had 30 claims in 100 years, and south 10."""
    rates = load(FORMAT_3 / f"rating.{suffix}")
    assert rates.predict(pd.DataFrame({"area": ["north", "south"]})) == pytest.approx([0.3, 0.1])
    assert rates.table_[["exposure", "observed"]][:2].to_numpy().tolist() == [[100, 30], [100, 10]]


def test_a_card_keeps_its_points(suffix):
    rows = pd.DataFrame(EXPECTED["applicants"])
    assert list(load(FORMAT_3 / f"card.{suffix}").points(rows)) == EXPECTED["points"]
