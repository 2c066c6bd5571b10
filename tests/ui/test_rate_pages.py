"""The pages with a count and its exposure."""

import duckdb
import numpy as np
import pytest

from encexplorer import Encoding
from encexplorer.dataset.training import fit_dataset
from encexplorer.export.formats.sql import sql_files
from encexplorer.pipeline.rating import Tariff, rating_table
from encexplorer.pipeline.setup import Setup
from encexplorer.sources import Column
from encexplorer.workspace.cards import cards
from encexplorer.workspace.edits import Merge, PoolRare
from encexplorer.workspace.exporting import card_bundle
from encexplorer.workspace.restoring import differences, restore_plan
from encexplorer.workspace.scorecards import rating_job, review_of, step_to_edit
from tests.models.helpers import policies
from tests.ui.harness import find, finish_jobs, go, open_page, space_of, text_of
from tests.ui.level_editor import lines
from tests.workspace.helpers import of_frame

X, CLAIMS, _, YEARS = policies(600)
FRAME = X.assign(years=YEARS, claims=CLAIMS)
AREAS = FRAME.fillna({"area": "(missing)"}).groupby("area")[["years", "claims"]].sum()
AREA = Column("area")


def insured():
    return of_frame(FRAME, Setup("claims", exposure="years", roles={"age": "numeric"}))


def viewing(app, **view):
    space_of(app).change_view({name.replace("__", "."): value for name, value in view.items()})
    return finish_jobs(app)


def assert_rates_of_areas(table, level, exposure, rate):
    shown = table.set_index(level).loc[AREAS.index]
    np.testing.assert_allclose(shown[exposure], AREAS["years"])
    np.testing.assert_allclose(shown[rate], AREAS["claims"] / AREAS["years"])


def test_encode_and_diagnose_give_each_level_its_exposure_and_rate():
    app = finish_jobs(open_page("encode", space=insured()))
    assert Encoding("relativity") in cards(space_of(app), AREA).values()
    assert_rates_of_areas(app.dataframe[0].value, "Level", "Exposure", "Rate")

    row = int(np.argmax(CLAIMS))
    viewing(app, encode__explain_open=True, encode__explain_row=row + 1)
    assert f"and target {CLAIMS[row]}." in text_of(app)

    app = finish_jobs(go(app, "diagnose"))
    assert "d2_held_out" in app.dataframe[0].value
    viewing(app, diagnose__tab="Rates")
    find(app.selectbox, "Column").select("area").run()
    assert_rates_of_areas(app.dataframe[0].value, "level", "exposure", "rate")
    assert "auc_alone" in viewing(app, diagnose__tab="Leakage").dataframe[0].value


def test_a_restored_pipeline_keeps_its_power():
    space = of_frame(FRAME, Setup("claims", task="tweedie(power=1.3)", exposure="years"))
    saved, other = fit_dataset(space.dataset, space.plan).pipeline, of_frame(FRAME, Setup("claims"))
    restore_plan(other, saved)
    assert other.dataset.target.power == 1.3 and not differences(other, saved)


def test_the_editors_show_the_bins_of_the_table_and_its_sql_gives_the_same_rates():
    space = insured()
    app = viewing(open_page("scorecard", space=space), scorecard__tab="Bins")
    edge = find(app.number_input, "Edge 1").value
    find(app.number_input, "Edge 1").set_value(edge - 0.5).run()
    space.apply(Merge(AREA, ["north", "east"], "top"))
    find(app.multiselect, "Leave out of the table").select("fuel").run()
    space.apply(PoolRare((AREA,), 400))
    viewing(app, scorecard__column="area")
    assert {one.level for one in lines(app) if one.is_pooled} == {"top", "south"}
    space.undo()

    built = rating_job(space_of(finish_jobs(app))).result
    pipeline = built.training.pipeline
    table = rating_table(pipeline)
    assert set(table["column"]) == {"area", "age"} and space.plan["fuel"]
    ages = table[table["column"] == "age"]
    review = review_of(space, step_to_edit(space, Column("age")))
    assert review.edges[0] == edge - 0.5 and list(review.table["level"]) == list(ages["level"])
    np.testing.assert_allclose(review.table["exposure"], ages["exposure"])

    viewing(app, scorecard__tab="Relativities")
    by_area = app.dataframe[0].value.set_index("level")["relativity"]
    assert f"base rate is {Tariff.of(pipeline).base_rate:.6g}" in text_of(app)
    by_age = viewing(app, scorecard__column="age").dataframe[0].value["relativity"].to_numpy()
    place = np.where(X["age"].isna(), -1, np.searchsorted(review.edges, X["age"], "right"))
    area = X["area"].replace({"north": "top", "east": "top"}).fillna("(missing)")
    on_page = Tariff.of(pipeline).base_rate * by_area[area].to_numpy() * by_age[place]
    [query] = sql_files(pipeline, card_bundle(space, built).sql, "rates").values()
    with duckdb.connect() as database:
        database.register("source", X)
        np.testing.assert_allclose(database.sql(query.decode()).df()["prediction"], on_page)
    assert on_page @ YEARS == pytest.approx(CLAIMS.sum())

    tenths = viewing(app, scorecard__tab="Actual against expected").dataframe[0].value
    assert tenths["observed"].sum() == CLAIMS.sum()
