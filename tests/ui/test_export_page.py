import pandas as pd
import pytest

from encexplorer import Encoding, TableEncoder
from encexplorer.export import checks
from encexplorer.export.saved import to_json, to_pickle
from tests.ui.harness import find, finish_jobs, open_page, space_of, text_of

FRAME = pd.DataFrame({"shop": list("aabc") * 15, "code": [1, 2, 3] * 20, "y": [0, 1] * 30})


@pytest.fixture
def app():
    return finish_jobs(open_page("export", frame=FRAME, target="y"))


def upload(app, label, name, content):
    find(app.file_uploader, label).set_value((name, content, "application/octet-stream"))
    return finish_jobs(app)


def test_every_format_has_a_panel(app):
    said = {
        "JSON": "runs no code",
        "Python": "only NumPy and pandas",
        "SQL": "One query",
        "Encoded data": "Running the pipeline on the training rows will not give it",
        "Lookup tables": "Excel workbook",
        "Report": "opens offline",
    }
    for panel, words in said.items():
        app.session_state["export-format"] = panel
        assert words in text_of(finish_jobs(app))


def test_an_export_that_gives_other_numbers_is_denounced(monkeypatch):
    to_python = checks.to_python
    monkeypatch.setattr(checks, "to_python", lambda f: to_python(f).replace(b"[0.5]", b"[0.6]"))
    app = finish_jobs(open_page("export", frame=FRAME, target="y"))
    assert "Do not use the Python export" in text_of(app)


def test_a_saved_plan_is_restored_and_encodes_a_new_file(app):
    plan = {"shop": "count", "code": "one_hot"}
    saved = TableEncoder(plan, random_state=4).fit(FRAME[["shop", "code"]])
    upload(app, "A saved pipeline (JSON)", "saved.json", to_json(saved))
    finish_jobs(find(app.button, "Restore this plan").click().run())
    assert space_of(app).plan == {"shop": [Encoding("count")], "code": [Encoding("one_hot")]}
    assert space_of(app).setup.seed == 4
    upload(app, "A new file to encode", "new.csv", b"code,shop\n1,a\n2,z\n")
    assert "Encoded 2 rows, of which 1 (50.0%) had an unseen level" in text_of(app)
    assert list(app.dataframe[-1].value["shop"]) == [30, 0]


@pytest.mark.parametrize("label", ["A saved pipeline (JSON)", "A new file to encode"])
def test_a_pickle_is_never_opened(app, label, monkeypatch):
    content = to_pickle(TableEncoder("count").fit(FRAME[["shop"]]))
    monkeypatch.setattr(TableEncoder, "__setstate__", lambda *_: pytest.fail("It was unpickled."))
    upload(app, label, "disguised.json", content)
    assert "pickle" in app.error[0].value
    assert "Your pipeline is ready" in text_of(app)
