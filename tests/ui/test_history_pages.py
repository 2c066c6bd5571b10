"""The pages with a time column, and a plan that encodes a level's own history."""

import re

import numpy as np
import pandas as pd
import pytest

from encexplorer import Encoding
from encexplorer.dataset.training import fit_dataset
from encexplorer.pipeline.setup import Setup
from encexplorer.sources import Column, as_source
from encexplorer.workspace.cards import cards
from encexplorer.workspace.comparing import before_split_job, comparison_job, earlier_comparison
from encexplorer.workspace.edits import ChangeSetup, SetPlan
from encexplorer.workspace.encoded_rows import first_rows_job
from encexplorer.workspace.exploring import histories, preview_job
from encexplorer.workspace.findings import open_findings
from encexplorer.workspace.level_history import level_history
from encexplorer.workspace.restoring import differences, restore_plan
from encexplorer.workspace.saving import read_project, write_project
from tests.history.events import HOUR, assert_close, by_loops, make_events, three
from tests.ui.harness import find, finish_jobs, go, named, open_page, space_of, text_of
from tests.workspace.helpers import choose, of_frame

EVENTS = make_events(200).drop(columns="weight").assign(till=np.tile(["x", "y"], 100))
SHOP = Column("shop")


def timed(plan=None):
    space = of_frame(EVENTS, Setup("y", time="at", known_at="known", lag="1h"))
    if plan:
        space.apply(SetPlan(plan))
    return space


def test_a_history_is_chosen_tuned_and_used_and_needs_the_time_column():
    app = finish_jobs(open_page("encode", space=timed()))
    space = space_of(app)
    named(app.selectbox, "card-0-encoder").select("recent_count").run()
    usual = cards(space, SHOP)[0].parameters
    assert usual["at"] == "at" and HOUR <= pd.Timedelta(usual["half_life"]) <= 30 * HOUR
    named(app.text_input, "card-0-half_life").set_value("soon").run()
    assert "a duration" in text_of(app)
    named(app.text_input, "card-0-half_life").set_value("2 days").run()
    finish_jobs(app)
    named(app.button, "card-0-Use").click().run()
    used = (Encoding("recent_count", at="at", half_life="2 days"),)
    assert space.plan[SHOP] == used
    saved = write_project(space.project, space.view)
    assert read_project(saved, space.files)[0] == space.project

    space.apply(ChangeSetup(time=None, known_at=None, lag=None))
    assert space.plan[SHOP] == (Encoding("target"),) and not histories(space)
    offered = {title for box in finish_jobs(app).selectbox for title in box.options}
    assert "Count" in offered and "Recent count" not in offered
    space.undo()
    assert space.plan[SHOP] == used


@pytest.mark.parametrize("which", range(3))
def test_the_line_is_what_a_row_would_have_got_at_each_time(which):
    space = timed()
    job = preview_job(space, "test", SHOP, three()[which]).start()
    assert job.wait(30)
    line = level_history(space.dataset, job.result, 1)
    rows = pd.DataFrame({"shop": job.result.summary.keys[1], "at": line.times[::9]})
    assert_close(line.values[::9, 0], by_loops(rows, EVENTS, lag="1h")[:, which])
    assert sorted(line.rows[line.rows >= 0]) == list(EVENTS.index[EVENTS["shop"] == "b"])


def test_the_tables_and_the_explanation_agree_with_a_double_loop():
    space = timed({"shop": three(), "till": "drop", "amount": "drop"})
    expected = by_loops(EVENTS, EVENTS, lag="1h")
    job = first_rows_job(space).start()
    assert job.wait(30)
    assert_close(job.result.training, expected)
    at_the_end = EVENTS.assign(at=EVENTS["at"].max() + HOUR + pd.Timedelta(microseconds=1))
    np.testing.assert_allclose(job.result.served, by_loops(at_the_end, EVENTS, lag="1h"), 1e-6)

    row = int(EVENTS["at"].idxmax())
    space.change_view({"encode.explain_open": True, "encode.explain_row": row + 1})
    app = finish_jobs(open_page("encode", space=space))
    for at, title in enumerate(find(app.selectbox, "Encoding to explain").options[:3]):
        words = text_of(find(app.selectbox, "Encoding to explain").select(title).run())
        shown = float(re.search(r"It is encoded as ([\d.]+),", words)[1])
        assert shown == pytest.approx(expected[row, at], rel=1e-5)


def test_no_page_is_green_while_a_history_has_no_lag():
    space = timed({"shop": three()})
    assert not open_findings(space).open
    space.apply(ChangeSetup(lag=None))
    [finding] = open_findings(space).open
    assert finding.severity == "caution" and "no pace of updates" in finding.headline


def test_with_times_a_count_is_shown_as_training_gets_it():
    space = timed({"shop": "count", "till": "drop", "amount": "drop"})
    expected = by_loops(EVENTS, EVENTS, half_life=None, lag="1h")[:, 1]
    space.change_view({"encode.explain_open": True})
    words = text_of(finish_jobs(open_page("encode", space=space)))
    assert f"Row 1 is encoded as {expected[0]:g}. It comes from earlier rows" in words
    job = first_rows_job(space).start()
    assert job.wait(30)
    assert_close(job.result.training["shop"], expected)


def test_the_other_pages_take_the_history_of_a_column_and_of_a_cross():
    cross = as_source(("shop", "till"))
    space = timed({"shop": three(), cross: three()})
    choose(space, contenders=["label"], model_parameters={("lightgbm", "trees"): 5}, folds=2)
    space.change_view({"encode.column": cross, "diagnose.tab": "Drift"})
    app = finish_jobs(open_page("encode", space=space))
    assert len(named(app.selectbox, "card-0-level").options) == 10 and not app.error
    assert not finish_jobs(go(app, "diagnose")).error
    finish_jobs(find(go(app, "compare").button, "Run comparison").click().run())
    assert "plan" in [one.contender.name for one in comparison_job(space).result.ranked]
    saved, other = fit_dataset(space.dataset, space.plan).pipeline, of_frame(EVENTS, Setup("y"))
    restore_plan(other, saved)
    assert not differences(other, saved)
    assert earlier_comparison(space)  # which the first run recommends from
    mistake = before_split_job(space).start()
    assert mistake.wait(60) and mistake.result.invalid
