import gc
import io
import pickle
import re
import weakref
import zipfile

import pandas as pd
import pytest

from encexplorer import Encoding, TableEncoder
from encexplorer.export.formats import format_named, py
from encexplorer.export.formats.json import to_json
from encexplorer.export.report import to_report
from encexplorer.graphs import graph
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.setup import Setup
from encexplorer.sources import Column
from encexplorer.workspace.comparing import comparison_job
from encexplorer.workspace.edits import ChangeSetup, Drop, SetPlan, SetRole
from encexplorer.workspace.exporting import bundle_of, pipeline_job
from encexplorer.workspace.opening import open_for_all
from encexplorer.workspace.searching import search_job
from tests.ui.harness import find, finish_jobs, open_page, space_of, text_of
from tests.workspace.helpers import adopt, choose, of_frame

FRAME = pd.DataFrame({"shop": list("aabc") * 15, "code": [1, 2, 3] * 20, "y": [0, 1] * 30})


@pytest.fixture
def app():
    return finish_jobs(open_page("export", frame=FRAME, target="y"))


def upload(app, label, name, content):
    space_of(app).change_view({"export.tab": "Use it here"})
    finish_jobs(app)
    find(app.file_uploader, label).set_value((name, content, "application/octet-stream"))
    return finish_jobs(app)


def test_every_format_has_a_panel(app):
    said = {
        ("export.format", "JSON"): "runs no code",
        ("export.format", "Python"): "only NumPy and pandas",
        ("export.format", "SQL"): "A fitted encoding for DuckDB",
        ("export.format", "ONNX"): "onnxruntime.InferenceSession",
        ("export.tab", "Plan as code"): "paste into a notebook",
        ("export.tab", "Encoded data"): "on the training rows will not give it",
        ("export.tab", "Documents"): "Excel workbook",
        ("export.tab", "Check"): "loaded again",
    }
    for (name, choice), words in said.items():
        space_of(app).change_view({name: choice})
        shown = text_of(finish_jobs(app)) + "".join(code.value for code in app.code)
        assert words in shown and not app.error


def test_a_model_shows_its_score_and_is_checked_in_every_format():
    rows = pd.DataFrame({"shop": list("ab") * 100, "y": [0, 1] * 80 + [1, 0] * 20})
    app = finish_jobs(open_page("export", frame=rows, target="y"))
    finish_jobs(find(app.toggle, "Include a model").set_value(True).run())
    score = float(re.search(r"Held-out AUC \W*([\d.]+)", text_of(app))[1])
    assert score == pytest.approx(0.8, abs=0.05)  # The shop is right in four rows of five.
    assert "Pickle, JSON, Python, SQL and ONNX gave the same" in text_of(app)
    assert "predict_proba" in app.code[0].value
    space_of(app).change_view({"export.format": "JSON"})
    assert "--predict" in finish_jobs(app).code[1].value


def test_wrong_predictions_are_denounced(monkeypatch):
    monkeypatch.setattr(graph, "predicted", lambda model, inputs: inputs * 0)
    space = of_frame(FRAME[["shop", "y"]], Setup("y"))
    choose(space, with_model=True)
    assert "Do not use the ONNX export" in text_of(finish_jobs(open_page("export", space=space)))


def test_an_export_that_gives_other_numbers_is_denounced(monkeypatch):
    to_python = py.to_python
    monkeypatch.setattr(py, "to_python", lambda f: to_python(f).replace(b"[0.5]", b"[0.6]"))
    app = finish_jobs(open_page("export", frame=FRAME, target="y"))
    assert "Do not use the Python export" in text_of(app)


def test_an_order_that_fits_no_level_is_not_green(app):
    assert app.main.success
    space_of(app).apply(SetPlan({"shop": Encoding("ordinal", order=["low", "high"])}))
    assert not finish_jobs(app).main.success
    assert "order" in app.main.warning[0].value


def test_the_report_holds_no_score_of_an_older_project():
    space = of_frame(FRAME.assign(leak=FRAME["y"].map(["no", "yes"].__getitem__)), Setup("y"))
    choose(space, contenders=["count", "target"])

    def report():
        pipeline_job(space).start().wait()
        return to_report(bundle_of(space, pipeline_job(space).result.training), []).decode()

    comparison_job(space).start().wait()
    assert "Settings of the comparison" in report()
    space.apply(Drop([Column("leak")]))
    assert "Settings of the comparison" not in report() and "No encodings were compared" in report()
    space.undo()
    assert "Settings of the comparison" in report()


def test_a_history_is_checked_and_restored_though_it_refuses_the_training_rows():
    rows = FRAME.drop(columns="code").assign(day=pd.date_range("2024-01-01", periods=60))
    space = of_frame(rows, Setup("y", time="day", lag="1D"), test=rows[:5])
    space.apply(SetPlan(Plan.of({"shop": Encoding("recent_count", at="day", half_life="7D")})))
    app = finish_jobs(open_page("export", space=space))
    assert "SQL and ONNX gave the same numbers" in text_of(app)
    saved = to_json(TableEncoder.of(pipeline_job(space).result.training.pipeline))
    assert "This is the plan in use" in text_of(
        upload(app, "A saved pipeline (JSON)", "p.json", saved)
    )
    space.change_view({"export.tab": "Encoded data"})
    assert "The history runs until 2024-02-29" in text_of(finish_jobs(app))


def test_a_saved_plan_is_restored_and_encodes_a_new_file(app):
    plan = {"shop": "count", "code": "one_hot"}
    saved = TableEncoder(plan, random_state=4).fit(FRAME[["shop", "code"]])
    upload(app, "A saved pipeline (JSON)", "saved.json", to_json(saved))
    assert "does not give its values" in text_of(app)
    finish_jobs(find(app.button, "Restore this plan").click().run())
    assert space_of(app).plan.spelled() == {"shop": Encoding("count"), "code": Encoding("one_hot")}
    assert space_of(app).setup.seed == 4 and "This is the plan in use" in text_of(app)
    upload(app, "A new file to encode", "new.csv", b"code,shop\n1,a\n2,z\n")
    assert "Encoded 2 rows, of which 1 (50.0%) had an unseen level" in text_of(app)
    assert list(app.dataframe[-1].value["shop"]) == [30, 0]


def test_a_new_file_can_be_read_another_way(app):
    upload(app, "A new file to encode", "new.csv", b"shop;code\na;1,500\nb;2,250\n")
    assert "holds '1,500' on line 2" in text_of(app)
    finish_jobs(find(app.selectbox, "Decimal mark").select("Comma: 1,5").run())
    assert list(app.dataframe[-1].value["code"]) == [1.5, 2.25]
    finish_jobs(find(app.selectbox, "Decimal mark").select("Point: 1.5").run())
    assert list(app.dataframe[-1].value["code"]) == [1500, 2250]


@pytest.mark.parametrize("label", ["A saved pipeline (JSON)", "A new file to encode"])
def test_a_pickle_is_never_opened(app, label, monkeypatch):
    content = pickle.dumps(TableEncoder("count").fit(FRAME[["shop"]]))
    monkeypatch.setattr(TableEncoder, "__setstate__", lambda *_: pytest.fail("It was unpickled."))
    upload(app, label, "disguised.json", content)
    assert "pickle" in app.error[0].value
    assert "Your pipeline is ready" in text_of(app)


def test_a_folder_is_fitted_on_all_its_rows_and_not_on_the_sample(tmp_path, monkeypatch):
    monkeypatch.setenv("ENCEXPLORER_SAMPLE_ROWS", "90")
    for part in range(3):
        FRAME.to_parquet(tmp_path / f"{part}.parquet")
    space = open_for_all(tmp_path, "y")
    space.apply(SetPlan({"shop": "count"}))
    space.change_view({"export.tab": "Encoded data"})
    app = finish_jobs(open_page("export", space=space))
    assert "fitted on all 180 rows" in app.main.success[0].value
    assert "--engine duckdb" in app.code[-1].value
    bundle = bundle_of(space, pipeline_job(space).result.training)
    assert bundle.estimator.transform_one({"shop": "a", "code": 1})["shop"] == 90
    names = zipfile.ZipFile(io.BytesIO(format_named(".zip").write(bundle))).namelist()
    assert "report.html" in names and "encoded_train.csv" not in names


def test_a_folder_is_fitted_with_its_exposure_and_its_times(tmp_path, monkeypatch):
    monkeypatch.setenv("ENCEXPLORER_SAMPLE_ROWS", "50")
    rows = pd.DataFrame(
        {"shop": ["a", "b"] * 60, "y": [3, 1, 0, 1] * 30, "years": [1, 1, 2, 0] * 30}
    )
    rows.assign(day=pd.date_range("2024-01-01", periods=120)).to_parquet(tmp_path / "0.parquet")
    space = open_for_all(tmp_path, "y")
    space.apply(ChangeSetup(exposure="years", time="day", known_at="2D", lag="1D"))
    space.apply(SetPlan({"shop": "recent_target(at=day, smoothing=0)"}))
    app = finish_jobs(open_page("export", space=space))
    pipeline = pipeline_job(space).result.training.pipeline
    assert (pipeline.rows, pipeline.setup.known_at, pipeline.setup.lag) == (90, "2D", "1D")
    served = TableEncoder.of(pipeline).transform_one({"shop": "a", "day": "2025-01-01"})
    assert served["shop"] == pytest.approx(1) and not app.exception


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_the_export_of_a_folder_has_the_levels_that_were_explored(tmp_path, monkeypatch, suffix):
    monkeypatch.setenv("ENCEXPLORER_SAMPLE_ROWS", "50")
    for part, shops in enumerate([["a", "b", "c", None], ["a ", " b", "c\u00a0", " "]]):
        rows = FRAME.assign(shop=shops * 15, code=["1 kg", "2 kg", "3 kg"] * 20)
        write = rows.to_csv if suffix == ".csv" else rows.to_parquet
        write(tmp_path / f"{part}{suffix}", index=False)
    space = open_for_all(tmp_path, "y")
    space.apply(SetRole(["code"], "numeric"))
    space.apply(SetPlan("one_hot"))
    app = finish_jobs(open_page("export", space=space))
    assert "fitted on all 120 rows" in text_of(app) and "ONNX gave the same" in text_of(app)
    encoder = TableEncoder.of(pipeline_job(space).result.training.pipeline)
    encoded = encoder.transform_one({"shop": "a ", "code": "2 kg"})
    assert encoded == {"shop_a": 1, "shop_b": 0, "shop_c": 0, "shop_missing": 0, "code": 2}


def test_the_preview_holds_the_encoded_rows(app):
    space_of(app).apply(SetPlan({"shop": "count"}))
    space_of(app).change_view({"export.tab": "Preview"})
    assert finish_jobs(app).dataframe[1].value["shop"].tolist()[:4] == [30, 30, 15, 15]


def test_the_fits_of_plans_long_since_replaced_are_let_go(app):
    space = space_of(app)
    first = weakref.ref(pipeline_job(space).result.training)
    for name in ("count", "one_hot", "woe"):
        space.apply(SetPlan({"shop": name}))
        finish_jobs(app)
    gc.collect()
    assert first() is None


def test_the_report_says_whether_the_search_was_followed(app):
    def report():
        training = pipeline_job(space_of(finish_jobs(app))).result.training
        return to_report(bundle_of(space, training), []).decode()

    space, other = space_of(app), "not the one that the search recommended"
    assert search_job(space).start().wait(60)
    found = search_job(space).result
    space.apply(SetPlan({"shop": "helmert"}))
    assert other in report()
    adopt(space, found.plan)
    assert "Search for a plan" in report() and other not in report()
